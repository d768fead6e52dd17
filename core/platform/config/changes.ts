import type { Context } from '../context.ts'
import type { Key } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { type Transaction, transact } from '../store/transaction.ts'

/**
 * For a sweep that follows a setting: plans `work` once each time `value` differs from what it was. `initial` is the
 * value of a new deployment.
 */
export async function whenChanged(
  ctx: Context,
  name: string,
  { value, initial }: Record<'value' | 'initial', string>,
  work: (tx: Transaction) => unknown,
): Promise<void> {
  const key: Key = { pk: 'applied', sk: name }
  await transact(ctx, async (tx) => {
    const row = await getRow<string>(ctx, key)
    if ((row?.data ?? initial) === value) return
    tx.save(key, row, value)
    work(tx)
  })
}
