import pMap from 'p-map'
import type { Context } from '../context.ts'
import type { Change } from '../domain.ts'
import { isRefusal } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { chunks, FAN_OUT } from '../store/read.ts'
import { NOTICE, subjectOf } from './changes.ts'

export interface Failure {
  readonly change: Change
  readonly error: unknown
}

/** A receiver of changes: the feed, the bus or a reaction. It must be idempotent, because changes can be repeated. */
export interface Consumer {
  /** Stored with dead letters, so never renamed. */
  readonly name: string
  /** Whether it is also offered notices, which are no events. */
  readonly takesNotices?: boolean
  /** The changes that concern it, in batches that may be consumed at the same time. */
  batches(changes: readonly Change[]): Change[][]
  /** Returns the changes that failed, or throws if it cannot tell which. */
  consume(ctx: Context, batch: readonly Change[]): Promise<Failure[]>
}

/** Batches that each hold all the changes of up to `count` resources, in their order. */
export function byResource(changes: readonly Change[], count: number): Change[][] {
  const groups = [...groupBy(changes, (change) => subjectOf(change).id).values()]
  return chunks(groups, count).map((batch) => batch.flat())
}

/** What a consumer did not take: what failed, and what it had not finished when its time was up. */
export interface Remainder {
  readonly changes: Change[]
  readonly failures: Failure[]
}

/** Once `signal` aborts, nothing more is started and nothing is waited for. */
export async function offer(
  ctx: Context,
  consumer: Consumer,
  changes: readonly Change[],
  signal?: AbortSignal,
): Promise<Remainder> {
  const failures: Failure[] = []
  const offered = consumer.takesNotices ? changes : changes.filter(({ kind }) => kind !== NOTICE)
  const batches = batchesOf(consumer, offered, failures).filter((batch) => batch.length > 0)
  const unfinished = new Set(batches)
  const take = async (batch: Change[]): Promise<void> => {
    failures.push(...(await isolating(ctx, consumer, batch)))
    unfinished.delete(batch)
  }
  try {
    await pMap(batches, take, { concurrency: FAN_OUT, signal })
  } catch (error) {
    if (!signal?.aborted) throw error
  }
  const left = new Set([...failures.map(({ change }) => change), ...[...unfinished].flat()])
  return { changes: changes.filter((change) => left.has(change)), failures: [...failures] }
}

function batchesOf(consumer: Consumer, changes: readonly Change[], failures: Failure[]): Change[][] {
  try {
    return consumer.batches(changes)
  } catch (error) {
    if (changes.length > 1) return changes.flatMap((change) => batchesOf(consumer, [change], failures))
    failures.push(...changes.map((change) => ({ change, error })))
    return []
  }
}

/** Halves a batch that throws, until the failing changes are isolated. */
async function isolating(ctx: Context, consumer: Consumer, batch: readonly Change[]): Promise<Failure[]> {
  try {
    return await consumer.consume(ctx, batch)
  } catch (error) {
    if (batch.length === 1 || isRefusal(error, 'overloaded', 'lease_lost'))
      return batch.map((change) => ({ change, error }))
    const half = batch.length >> 1
    const first = await isolating(ctx, consumer, batch.slice(0, half))
    return first.concat(await isolating(ctx, consumer, batch.slice(half)))
  }
}
