import { isSharedWith } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { rbacError } from '../../platform/rbac/errors.ts'
import type { Losing, ShareableType } from '../../platform/rbac/shareable.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { Ledger } from './ledger.ts'
import { addressScopes, type SubnetPool, subnetPools } from './model.ts'
import { carvedFrom } from './prefixes.ts'

export const poolSharing: ShareableType<SubnetPool> = {
  type: 'subnetpool',
  collection: subnetPools,
  flags: { of: { access_as_shared: 'shared' }, list: (ctx) => subnetPools.by(ctx, 'shared', 'true') },
  edit: (ctx, id, plan) =>
    transact(ctx, async (tx) => {
      const row = await subnetPools.require(ctx, id)
      return plan({
        tx,
        object: row.data,
        save: (next) => void subnetPools.update(tx, row, next),
        findDependant: (losing) => findHolder(tx, row.data, losing),
        admit: (target) => requireScopeShared(ctx, row.data, target),
      })
    }),
}

/** A losing project that has a subnet from the pool. */
async function findHolder(tx: Transaction, pool: SubnetPool, losing: Losing): Promise<string | undefined> {
  if (!losing.only) return (await carvedFrom(tx, pool)).map(({ projectId }) => projectId).find(losing.has)
  return (await (await Ledger.open(tx, pool)).heldBy(losing.only)) > 0n ? losing.only : undefined
}

async function requireScopeShared(ctx: Context, { id, addressScopeId }: SubnetPool, target: string): Promise<void> {
  const scope = addressScopeId ? (await addressScopes.get(ctx, addressScopeId))?.data : undefined
  if (!scope || scope.projectId === target || isSharedWith(scope, target)) return
  const cause = `Subnet pool ${id} is in address scope ${scope.id}, which is not shared with ${target}.`
  throw rbacError('invalid_policy', `${cause} Share that first.`)
}
