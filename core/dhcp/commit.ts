import type { Context } from '../platform/context.ts'
import type { Key, Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { type Plan, transact } from '../platform/store/transaction.ts'

/** Something changed after the scheduler had read it, so the scheduler must read the network again. */
export class Outdated extends Error {
  override readonly message = 'what the DHCP scheduler had read has changed'
}

/**
 * Commits a plan built from earlier reads, or throws {@link Outdated} if any item in `basis` has changed since. A bare
 * key stands for an item that did not exist.
 */
export function commitOn<T>(ctx: Context, basis: readonly (Row | Key)[], plan: Plan<T>): Promise<T> {
  const rows = basis.map((seen) => ('stamp' in seen ? seen : undefined))
  return transact(ctx, async (tx) => {
    const current = tx.attempt > 1 ? await getRows(ctx, basis) : rows
    if (rows.some((row, n) => row?.stamp !== current[n]?.stamp)) throw new Outdated()
    for (const [n, key] of basis.entries()) tx.assert(key, rows[n])
    return plan(tx)
  })
}
