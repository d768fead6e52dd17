import pMap from 'p-map'
import type { Family } from '../../ip/address.ts'
import type { Context } from '../../platform/context.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { networkError } from '../errors.ts'
import type { Subnet } from '../model.ts'
import { loadState, rootKey, type Topology } from '../topology/topology.ts'
import { subnetPoolError } from './errors.ts'
import { Ledger } from './ledger.ts'
import { type SubnetPool, subnetPools } from './model.ts'
import { carvedFrom } from './prefixes.ts'

// The subnets of one network and family come from one subnet pool, from pools of one address scope, or from no pool.

/** Refuses a new subnet whose pool does not go with those of the network's others. */
export async function requireAffinity(tx: Transaction, stored: Topology, subnet: Subnet): Promise<void> {
  const used = stored.subnets.filter(({ family }) => family === subnet.family).map((each) => each.subnetPoolId)
  const [other] = used
  if (other === undefined || used.includes(subnet.subnetPoolId)) return
  const [own, theirs] = await Promise.all(
    [subnet.subnetPoolId, other].map((id) => (id ? subnetPools.get(tx.ctx, id) : undefined)),
  )
  const these = `The IPv${subnet.family} subnets of network ${stored.network.id}`
  if (!own?.data.addressScopeId) {
    throw networkError('pool_affinity', `${these} must all come from one subnet pool or address scope, or from none.`)
  }
  if (!theirs || own.data.addressScopeId !== theirs.data.addressScopeId) {
    throw subnetPoolError(
      'scope_affinity',
      `${these} are not in address scope ${own.data.addressScopeId}, as this pool is.`,
    )
  }
  // Both conflict with a change of that pool's scope.
  tx.assert(theirs, theirs)
  await Ledger.open(tx, theirs.data)
}

/** Refuses to move a pool to another scope, or out of its own, while it shares a network with another pool. */
export async function requireMayRescope(tx: Transaction, pool: SubnetPool): Promise<void> {
  const { ctx } = tx
  const carved = await carvedFrom(tx, pool)
  const requireAlone = async (networkId: string): Promise<void> => {
    // A plain read could miss a change of the topology that is being committed.
    await transactGetRow(ctx, rootKey(networkId))
    const members = (await loadState(ctx, networkId))?.members.subnets ?? []
    if (members.every(({ data }) => data.family !== pool.family || data.subnetPoolId === pool.id)) return
    const cause = 'one of its networks also has subnets from another pool of that scope'
    throw subnetPoolError('scope_affinity', `Subnet pool ${pool.id} must stay in its address scope: ${cause}.`)
  }
  await pMap(new Set(carved.map(({ networkId }) => networkId)), requireAlone, { concurrency: FAN_OUT })
}

/** What one request has read of pools. A list of networks names the same few again and again. */
const scopesRead = new WeakMap<Context, Map<string, Promise<string | null>>>()

/** The address scope of a network's subnets of one family. */
export async function scopeOfNetwork(ctx: Context, members: readonly Subnet[], family: Family): Promise<string | null> {
  const poolId = members.find((subnet) => subnet.family === family)?.subnetPoolId
  if (!poolId) return null
  const known = scopesRead.get(ctx) ?? new Map<string, Promise<string | null>>()
  const scope = known.get(poolId) ?? subnetPools.get(ctx, poolId).then((row) => row?.data.addressScopeId ?? null)
  scopesRead.set(ctx, known.set(poolId, scope))
  return scope
}
