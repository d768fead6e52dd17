import pMap from 'p-map'
import type { Context } from '../context.ts'
import type { Key, Row } from './item.ts'
import { chunks, FAN_OUT, snapshotRows } from './read.ts'
import { Retry } from './retry.ts'

// DynamoDB applies, unlocks and streams a transaction's items one by one. So a task, an event or a count can be seen
// while another item of the same transaction still has its old value. That is harmless if the plan is conditional on
// that item. But code that concludes from it that there is nothing to do, or nothing to refuse, must use a
// transactional read, which returns only after any transaction that has begun to write the item.

/** A transactional read takes 4 MB and 100 items, and an item may have 400 KB. */
const PER_CALL = { any: 10, small: 100 }

/** It costs twice a plain read. */
export async function transactGetRow<T>(ctx: Context, key: Key): Promise<Row<T> | undefined> {
  return (await snapshotRows<T>(ctx, [key]))[0]
}

/** Reads distinct items transactionally, but not all at one instant. `small` ones are under 40 KB. */
export async function transactGetRows<T>(
  ctx: Context,
  keys: readonly Key[],
  size: keyof typeof PER_CALL = 'any',
): Promise<(Row<T> | undefined)[]> {
  const read = (some: Key[]): Promise<(Row<T> | undefined)[]> => snapshotRows<T>(ctx, some)
  return (await pMap(chunks(keys, PER_CALL[size]), read, { concurrency: FAN_OUT })).flat()
}

/** Retries the plan unless a transactional read finds these rows unchanged. */
export async function confirmRows(ctx: Context, rows: readonly Row[]): Promise<void> {
  const now = await transactGetRows(ctx, rows)
  if (rows.some(({ stamp }, n) => now[n]?.stamp !== stamp)) throw new Retry('what the request rests on has changed')
}
