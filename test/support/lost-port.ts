import { ports } from '../../core/network/model.ts'
import { planDeletePort } from '../../core/network/ports/plans.ts'
import type { Context } from '../../core/platform/context.ts'
import { transact } from '../../core/platform/store/transaction.ts'

/** Deletes a port behind its holder's back. The API refuses that, but stored data may be in this state. */
export function losePort(ctx: Context, id: string) {
  return transact(ctx, async (tx) => planDeletePort(tx, await ports.require(ctx, id)))
}
