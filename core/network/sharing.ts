import { EVERYONE, type Grant, requireRole } from '../platform/access.ts'
import { notFound } from '../platform/errors.ts'
import { counterKeys } from '../platform/quota/counters.ts'
import { dropPolicies, losingAccess, planOpenToAll } from '../platform/rbac/grants.ts'
import type { Losing, ShareableType } from '../platform/rbac/shareable.ts'
import { type Row, sumOf } from '../platform/store/item.ts'
import { snapshotRows } from '../platform/store/read.ts'
import { Retry } from '../platform/store/retry.ts'
import { networkError } from './errors.ts'
import { DHCP_OWNER, isExternal, type Network, networks, ports } from './model.ts'
import { changeTopology } from './topology/change.ts'
import type { TopologyEdit } from './topology/edit.ts'

/** A network's grants are part of its topology, so the guards keep port writes from using one that has been withdrawn. */
export const networkSharing: ShareableType<Network> = {
  type: 'network',
  collection: networks,
  flags: {
    of: { access_as_shared: 'shared', access_as_external: 'external' },
    list: (ctx) => networks.by(ctx, 'shared', 'true'),
  },
  edit: (ctx, id, plan) =>
    changeTopology(ctx, id, (edit, visible) => {
      if (!visible) throw notFound('network', id)
      return plan({
        tx: edit.tx,
        object: visible.network,
        save: (next) => edit.updateNetwork(next),
        findDependant: (losing) => findGuest(edit, losing),
      })
    }),
}

/** Applies a request's `shared` and `external`, and brings the policies in step with them. */
export async function planFlags(
  edit: TopologyEdit,
  network: Network,
  { shared, external }: Partial<Pick<Network, 'shared' | 'external'>>,
): Promise<Network> {
  const { tx } = edit
  const shares = shared !== undefined && shared !== network.shared
  const exposes = external !== undefined && external !== isExternal(network)
  if (!shares && !exposes) return network
  requireRole(tx.ctx, 'admin', 'Sharing a network or making it external')
  const ends = ({ action, target }: Grant): boolean =>
    action === 'access_as_shared' ? shares && target === EVERYONE : exposes
  const ended = network.grants?.filter(ends) ?? []
  dropPolicies(tx, { id: network.id, grants: ended })
  let next: Network = {
    ...network,
    shared: network.shared && !shares,
    external: network.external && !exposes,
    grants: network.grants?.filter((grant) => !ended.includes(grant)),
  }
  if (shares && shared) next = planOpenToAll(tx, networkSharing, next, 'access_as_shared')
  if (exposes && external) next = planOpenToAll(tx, networkSharing, next, 'access_as_external')
  const losing = shares ? losingAccess(next, EVERYONE) : undefined
  if (losing && (await findGuest(edit, losing)) !== undefined) {
    const way = 'Delete those ports, or give each of their projects an RBAC policy.'
    throw networkError(
      'shared_in_use',
      `Network ${network.id} must stay shared while other projects have ports on it. ${way}`,
    )
  }
  return next
}

/** Up to this many, a network's own ports are read without asking whether the project has fewer. */
const SMALL_NETWORK = 200

/**
 * A losing project that has a port on the network. Creates pay nothing for this: it reads the ports of the network or
 * those of the project, whichever are fewer. An index may lag behind a write that has passed its guard, so a list
 * counts as complete only if it agrees with the count that the same writes keep.
 */
async function findGuest(edit: TopologyEdit, losing: Losing): Promise<string | undefined> {
  const { ctx } = edit.tx
  const { id } = edit.network.data
  const guards = await edit.readCounts(edit.guardKeys)
  if (!guards.some((guard) => guard?.counts.guests) || (edit.locked && sumOf(guards, 'guests') === 0)) return undefined
  const total = sumOf(guards, 'ports')
  if (losing.only && total > SMALL_NETWORK) {
    const counters = await snapshotRows(ctx, counterKeys({ projectId: losing.only, resource: 'port' }))
    if (sumOf(counters, 'used') < total) return findAmongOwn(edit, losing.only, counters)
  }
  let listed = 0
  for await (const { data: port } of ports.by(ctx, 'network', id, { staged: true })) {
    if (losing.has(port.projectId)) return port.projectId
    listed++
  }
  if (edit.locked && listed !== total) throw new Retry(`a port of network ${id} is being written`)
  return undefined
}

async function findAmongOwn(
  { tx: { ctx }, network, locked }: TopologyEdit,
  projectId: string,
  counters: readonly (Row | undefined)[],
): Promise<string | undefined> {
  let counted = 0
  for await (const { data: port } of ports.by(ctx, 'project', projectId, { staged: true })) {
    if (port.networkId === network.data.id) return projectId
    if (port.deviceOwner !== DHCP_OWNER) counted++
  }
  if (!locked) return undefined
  const after = await snapshotRows(ctx, counterKeys({ projectId, resource: 'port' }))
  const still = after.every((counter, n) => counter?.counts.used === counters[n]?.counts.used)
  if (!still || counted !== sumOf(counters, 'used')) throw new Retry(`project ${projectId} is changing its ports`)
  return undefined
}
