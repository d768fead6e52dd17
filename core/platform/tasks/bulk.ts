import type { Context } from '../context.ts'
import { isRefusal, refusal } from '../errors.ts'
import { firstAnswer, recordResult, replaying, type Upgrading } from '../store/idempotency.ts'
import type { Key, Row } from '../store/item.ts'
import { chunks, getRow, snapshotRows } from '../store/read.ts'
import { type BulkRecord, bulkKey } from '../store/staging.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { runLeased } from './run.ts'
import { enqueue, type TaskType } from './task.ts'

export interface BulkSpec<Input, Result, Stored> extends Upgrading<Result> {
  readonly collection: { readonly kind: string; key(id: string): Key }
  /** The most that one request may create. */
  readonly limit: number
  /** How many usually fit in one transaction that creates or erases them, and in one that reveals them. */
  readonly groupSize: number
  readonly revealSize: number
  /** Creates a group in one transaction, whose plan ends by calling `finish`. */
  commit(
    ctx: Context,
    group: readonly Identified<Input>[],
    finish: (tx: Transaction, results: Result[]) => void,
  ): Promise<Result[]>
  /** Both must skip a resource that is no longer staged. */
  reveal(ctx: Context, staged: readonly Row<Stored>[]): Promise<void>
  erase(ctx: Context, staged: readonly Row<Stored>[]): Promise<void>
}

export type Identified<Input> = Input & { readonly id: string }

export interface Creator<Input, Result> {
  one(ctx: Context, input: Input): Promise<Result>
  /** All or nothing, with the results in the order of the inputs. */
  many(ctx: Context, inputs: readonly Input[]): Promise<Result[]>
  /** Finishes or undoes a request that was cut short. */
  readonly task: TaskType<string[]>
}

/** Time to undo a request that ran into its deadline. What is left then is the sweeper's. */
const CLEAN_UP_MS = 4000

/**
 * Creates resources all or nothing, however many transactions that takes. What does not fit in one is staged: it holds
 * its addresses and names, but readers and the stream ignore it until a single write commits the bulk request's record.
 */
export function defineCreator<Input extends { readonly id?: string }, Result, Stored>(
  spec: BulkSpec<Input, Result, Stored>,
): Creator<Input, Result> {
  const { collection, limit, groupSize } = spec

  const task: TaskType<string[]> = {
    type: `${collection.kind}.bulk`,
    async run(ctx, { subject: bulkId, input: ids }) {
      // Every staging step checks the record, so deleting an uncommitted record stops further staging.
      const committed = await transact(ctx, async (tx) => {
        const record = await transactGetRow<BulkRecord>(ctx, bulkKey(bulkId))
        if (record && !record.data.committed) tx.remove(record)
        return record?.data.committed
      })
      const finish = (rows: readonly Row<Stored>[]): Promise<unknown> =>
        (committed ? spec.reveal : spec.erase)(ctx, rows)
      let progressed = false
      for (const batch of chunks([...new Set(ids)], 90)) {
        const keys = batch.map((id) => collection.key(id))
        const staged = (await snapshotRows<Stored>(ctx, keys)).flatMap((row) => (row?.bulkId === bulkId ? row : []))
        for (const group of chunks(staged, committed ? spec.revealSize : groupSize)) {
          if (progressed && ctx.clock.now() >= ctx.deadline) return 'more'
          await inParts(group, finish)
          progressed = true
        }
      }
      if (committed) await transact(ctx, (tx) => tx.discard(bulkKey(bulkId)))
      return undefined
    },
  }

  async function staged(ctx: Context, inputs: readonly Identified<Input>[]): Promise<Result[]> {
    const repeat = await firstAnswer<Result[]>(ctx)
    if (repeat) return repeat.result.map(spec.upgrade)
    const bulkId = ctx.random.uuid()
    const { record, lease } = await transact(ctx, (tx) => ({
      record: tx.create<BulkRecord>(bulkKey(bulkId), { committed: false }),
      lease: enqueue(tx, task, { subject: bulkId, input: inputs.map(({ id }) => id), leased: true }),
    }))
    try {
      const staging = { ...ctx, bulkId, fence: record, idempotency: undefined }
      const results: Result[] = []
      for (const group of chunks(inputs, groupSize)) {
        if (ctx.clock.now() >= ctx.deadline) throw tooSlow()
        results.push(...(await inParts(group, (part) => spec.commit(staging, part, () => {}))).flat())
      }
      return await transact(ctx, async (tx) => {
        if (tx.attempt > 1 && (await getRow(ctx, record))?.stamp !== record.stamp) throw tooSlow()
        tx.replace<BulkRecord>(record, { committed: true })
        recordResult(tx, results)
        return results
      })
    } catch (error) {
      // The sweeper assumed that the request had crashed, and removed its record.
      throw isRefusal(error, 'lease_lost') ? tooSlow() : error
    } finally {
      await runLeased({ ...ctx, deadline: Math.max(ctx.deadline, ctx.clock.now() + CLEAN_UP_MS) }, task, lease)
    }
  }

  function many(ctx: Context, inputs: readonly Input[]): Promise<Result[]> {
    const identified = inputs.map((input) => ({ ...input, id: input.id ?? ctx.random.uuid() }))
    return replaying<Result[]>(ctx, { upgrade: (results) => results.map(spec.upgrade) }, async () => {
      if (inputs.length > limit) {
        const message = `One request may create up to ${limit} ${collection.kind}s, not ${inputs.length}. Split it.`
        throw refusal('too_large', message)
      }
      if (inputs.length > groupSize) return staged(ctx, identified)
      try {
        return await spec.commit(ctx, identified, recordResult)
      } catch (error) {
        if (isRefusal(error, 'too_large') && inputs.length > 1) return staged(ctx, identified)
        throw error
      }
    })
  }

  return { task, many, one: async (ctx, input) => (await many(ctx, [input]))[0] as Result }
}

/** Does `step` on all of the items, or on halves of them while that is too much for one transaction. */
async function inParts<Item, T>(items: readonly Item[], step: (part: readonly Item[]) => Promise<T>): Promise<T[]> {
  try {
    return [await step(items)]
  } catch (error) {
    if (!isRefusal(error, 'too_large') || items.length === 1) throw error
    const half = items.length >> 1
    return [...(await inParts(items.slice(0, half), step)), ...(await inParts(items.slice(half), step))]
  }
}

function tooSlow(): Error {
  return refusal('overloaded', 'This bulk request ran out of time, and was undone. Send it again, or in smaller parts.')
}
