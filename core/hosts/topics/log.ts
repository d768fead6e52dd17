import pMap from 'p-map'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/group-by.ts'
import { type Key, keyPart, type Row } from '../../platform/store/item.ts'
import { chunks, FAN_OUT, getRow, getRows, queryPages } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { WATCH_KEPT_MS, wakeWatchers } from './watches.ts'

// A topic has a log only while hosts follow it: the first makes the head, and then reads the entries. A change that
// finds no head is therefore one that every later reader sees. Only the stream handler appends, a batch at a time, so
// no request that allocates touches a log.

export interface Head {
  /** Tells this log from an earlier one of the topic, which expired or was not restored. */
  readonly epoch: string
  readonly createdAt: number
  /** Records are numbered from 1 to this, without gaps. */
  readonly length: number
  /** The shards in which hosts have left watches, so that a topic with one follower costs one query. */
  readonly shards: readonly number[]
}

const IDS_PER_RECORD = 200
const RECORDS_PER_READ = 50

/** A host that is further behind than this reads the topic again. */
const RECORD_KEPT_MS = 6 * 3600_000

function headKey(topic: string): Key {
  return { pk: `topic#${keyPart(topic.replace('/', ':'))}`, sk: 'head' }
}

function recordKey(topic: string, epoch: string, number: number): Key {
  return { pk: headKey(topic).pk, sk: `${epoch}#${String(number).padStart(12, '0')}` }
}

export function readHeads(ctx: Context, topics: readonly string[]): Promise<(Row<Head> | undefined)[]> {
  return getRows<Head>(ctx, topics.map(headKey))
}

/** Makes sure of a head that outlasts a watch made now, and lists `shard`. `seen` is what was last read. */
export async function keepHead(
  ctx: Context,
  topic: string,
  seen: Row<Head> | undefined,
  shard?: number,
): Promise<Row<Head>> {
  const now = ctx.clock.now()
  const lists = ({ shards }: Head): boolean => shard === undefined || shards.includes(shard)
  return transact(ctx, async (tx) => {
    const row = tx.attempt === 1 ? seen : await getRow<Head>(ctx, headKey(topic))
    if (row && lists(row.data) && (row.expiresAt ?? 0) > now + WATCH_KEPT_MS) return row
    const head = row?.data ?? { epoch: tx.stamp.slice(-10), createdAt: now, length: 0, shards: [] }
    const shards = shard === undefined || lists(head) ? head.shards : [...head.shards, shard]
    return tx.save<Head>(headKey(topic), row, { ...head, shards }, { expiresAt: now + 2 * WATCH_KEPT_MS })
  })
}

/** Appends to the logs of those topics that have one, and wakes their watchers. Doing it twice is harmless. */
export async function logChanges(ctx: Context, changed: readonly { topic: string; id?: string }[]): Promise<void> {
  const byTopic = [...groupBy(changed, ({ topic }) => topic)]
  const heads = await readHeads(
    ctx,
    byTopic.map(([topic]) => topic),
  )
  const log = async ([topic, touches]: (typeof byTopic)[number], n: number): Promise<void> => {
    const ids = [...new Set(touches.flatMap(({ id }) => id ?? []))]
    let head = heads[n]
    for (const some of ids.length > 0 ? chunks(ids, IDS_PER_RECORD) : [[]])
      head &&= await append(ctx, topic, head, some)
    if (head) await wakeWatchers(ctx, topic, head.data.shards)
  }
  await pMap(byTopic, log, { concurrency: FAN_OUT })
}

function append(ctx: Context, topic: string, seen: Row<Head>, ids: string[]): Promise<Row<Head> | undefined> {
  return transact(ctx, async (tx) => {
    const row = tx.attempt === 1 ? seen : await getRow<Head>(ctx, seen)
    if (!row) return undefined
    const length = row.data.length + 1
    // A signal needs no record: a host that finds none reads the topic again, which is nothing.
    if (ids.length > 0) {
      tx.overwrite(recordKey(topic, row.data.epoch, length), ids, { expiresAt: ctx.clock.now() + RECORD_KEPT_MS })
    }
    return tx.replace(row, { ...row.data, length }, { expiresAt: row.expiresAt })
  })
}

/**
 * The ids in the records after `from`, and the last record read. It stops once it has `enough`. Undefined if a record
 * is no longer kept.
 */
export async function readLog(
  ctx: Context,
  topic: string,
  { epoch, length }: Head,
  from: number,
  enough: number,
): Promise<{ ids: string[]; position: number } | undefined> {
  const ids = new Set<string>()
  const { pk, sk: after } = recordKey(topic, epoch, from)
  const pageSize = Math.min(RECORDS_PER_READ, length - from)
  const pages = queryPages<string[]>(ctx, pk, { prefix: `${epoch}#`, after, pageSize })
  let ahead: Row<string[]>[] = []
  let position = from
  for (; position < length && ids.size < enough && position - from < enough; position++) {
    if (ahead.length === 0) ahead = (await pages.next()).value ?? []
    const key = recordKey(topic, epoch, position + 1)
    // A plain read can miss a record that the head already counts.
    const record = ahead[0]?.sk === key.sk ? ahead.shift() : await transactGetRow<string[]>(ctx, key)
    if (!record) return undefined
    for (const id of record.data) ids.add(id)
  }
  return { ids: [...ids], position }
}
