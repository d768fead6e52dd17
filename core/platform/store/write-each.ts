import pMap from 'p-map'
import type { Context } from '../context.ts'
import { FAN_OUT } from './read.ts'
import { type Transaction, transact } from './transaction.ts'

/**
 * Writes to each of up to 99 busy items, not atomically. One transaction is tried first. Under load it would never find
 * them all idle at once, so if it loses, each item gets its own. `plan` must be safe to apply twice.
 */
export async function writeEach<T>(
  ctx: Context,
  items: readonly T[],
  plan: (tx: Transaction, item: T) => void | Promise<void>,
): Promise<void> {
  const together = await transact(ctx, async (tx) => {
    if (tx.attempt === 1) await Promise.all(items.map((item) => plan(tx, item)))
    return tx.attempt === 1
  })
  if (together) return
  // Transactions that check one lease would cancel each other.
  const unfenced = { ...ctx, fence: undefined }
  await pMap(items, (item) => transact(unfenced, (tx) => plan(tx, item)), { concurrency: FAN_OUT })
}
