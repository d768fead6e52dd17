import type { Context } from '../platform/context.ts'
import type { Key, Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { type Plan, transact } from '../platform/store/transaction.ts'

/** Something changed after the scheduler had read it. It starts again from its readState. */
export class Outdated extends Error {
  override readonly message = 'what the DHCP scheduler had read has changed'
}

/**
 * Commits a plan that rests on earlier reads, and so cannot be made again if one of them is out of date. A bare key in
 * `basis` stands for an item that was not there.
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
