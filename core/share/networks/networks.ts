import { projectFor, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import { newResource, patched } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { networkTally } from '../counts.ts'
import { shareError } from '../errors.ts'
import { inScope, type Scope, viewsWithUsage } from '../listing.ts'
import { holdServersOf } from '../members.ts'
import { type ShareNetwork, securityServices, shareNetworks } from '../model.ts'
import { holdQuota } from '../quotas/limits.ts'
import { dropUsage, holdUsage, readUsage, recount, type Usage } from '../usage.ts'
import type { ShareNetworkView } from '../view.ts'
import { shareNetworkToChange } from './access.ts'
import { getSecurityService, planAttachService, planDetachService } from './security-services.ts'
import { checkedIds, newSubnet, removeWithServers, type SubnetSpec } from './subnets.ts'

type OwnFields = Partial<Pick<ShareNetwork, 'name' | 'description' | 'shared'>>
export type NewShareNetwork = OwnFields & SubnetSpec & { readonly createdAt?: number }
export type ShareNetworkChange = OwnFields & Pick<SubnetSpec, 'neutronNetId' | 'neutronSubnetId'>

function viewOf(network: ShareNetwork, usage: Pick<Usage, 'servers' | 'fixedServers'>): ShareNetworkView {
  return { ...network, updateSupport: usage.fixedServers === 0, hasServers: usage.servers > 0 }
}

/** It starts with one subnet. */
export async function createShareNetwork(ctx: Context, input: NewShareNetwork): Promise<ShareNetworkView> {
  const projectId = projectFor(ctx, undefined, 'Creating a share network')
  const { name = null, description = null, shared = false, createdAt } = input
  if (shared) requireRole(ctx, 'admin', 'Making a share network public')
  const network: ShareNetwork = {
    ...patched(newResource(ctx, ctx.random.uuid()), { createdAt }),
    ...{ projectId, userId: ctx.caller.userId, name, description, shared, charged: true },
    status: 'active',
    subnets: [await newSubnet(ctx, input)],
    securityServiceIds: [],
    change: null,
    editedAt: null,
  }
  return createOnce(ctx, shareNetworks, async (tx) => {
    await holdQuota(tx, network, { networks: 1 })
    recount(tx, [], networkTally(network))
    return viewOf(shareNetworks.insert(tx, network).data, { servers: 0, fixedServers: 0 })
  })
}

export async function getShareNetwork(ctx: Context, id: string): Promise<ShareNetworkView> {
  const [row, usage] = await Promise.all([visibleRow(ctx, shareNetworks, id), readUsage(ctx, id)])
  return viewOf(row.data, usage)
}

/** Public ones are in every project's list. */
export function listShareNetworks(ctx: Context, scope: Scope = {}, walk: Walk = {}): AsyncGenerator<ShareNetworkView> {
  return viewsWithUsage(ctx, inScope(ctx, shareNetworks, scope, walk, { publicIndex: 'shared' }), viewOf)
}

function edit(
  ctx: Context,
  id: string,
  change: (tx: Transaction, network: ShareNetwork, usage: Usage) => Promise<ShareNetwork> | ShareNetwork,
): Promise<ShareNetworkView> {
  return transact(ctx, async (tx) => {
    const row = await shareNetworkToChange(tx, id, 'Changing a share network')
    const usage = await holdUsage(tx, id)
    return viewOf(shareNetworks.update(tx, row, await change(tx, row.data, usage)).data, usage)
  })
}

function requireNoServers({ id }: ShareNetwork, { servers }: Usage, what: string): void {
  if (servers === 0) return
  const message = `Share network ${id} has share servers, so its ${what} cannot change. Use another share network.`
  throw shareError('share_network_has_servers', message)
}

/** The network and subnet ids are those of its one default subnet. */
export function updateShareNetwork(ctx: Context, id: string, change: ShareNetworkChange): Promise<ShareNetworkView> {
  const { name, description, shared, neutronNetId, neutronSubnetId } = change
  return edit(ctx, id, async (tx, network, usage) => {
    const next = { ...patched(network, { name, description, shared }), editedAt: ctx.clock.now() }
    if (next.shared !== network.shared) requireRole(ctx, 'admin', 'Making a share network public or private')
    if (network.shared && !next.shared) {
      const guest = (await holdServersOf(tx, id)).find(({ data }) => data.projectId !== network.projectId)
      const message = `Share network ${id} is used by project ${guest?.data.projectId}, so it must stay public.`
      if (guest) throw shareError('share_network_in_use', message)
    }
    if (neutronNetId === undefined && neutronSubnetId === undefined) return next
    requireNoServers(network, usage, 'network and subnet')
    const [only, other] = network.subnets.filter(({ zone }) => zone === null)
    if (!only || other) {
      const message = `Share network ${id} does not have exactly one default subnet to change. Add or delete subnets.`
      throw shareError('invalid_share_subnet', message)
    }
    const ids = checkedIds(patched(only, { neutronNetId, neutronSubnetId }))
    const changed = { ...only, ...ids, updatedAt: ctx.clock.now() }
    return { ...next, subnets: network.subnets.map((subnet) => (subnet === only ? changed : subnet)) }
  })
}

/** It changes only what is shown. A change that is under way goes on. */
export async function resetShareNetworkStatus(
  ctx: Context,
  id: string,
  status: ShareNetwork['status'],
): Promise<ShareNetworkView> {
  requireRole(ctx, 'admin', 'Resetting a status')
  return edit(ctx, id, (_, network) => ({ ...network, status }))
}

export function addSecurityService(ctx: Context, id: string, serviceId: string): Promise<ShareNetworkView> {
  return swapSecurityService(ctx, id, undefined, serviceId)
}

export function removeSecurityService(ctx: Context, id: string, serviceId: string): Promise<ShareNetworkView> {
  return swapSecurityService(ctx, id, serviceId, undefined)
}

/** A share network has at most one of each type, and they are fixed while it has servers. */
export function swapSecurityService(
  ctx: Context,
  id: string,
  oldId: string | undefined,
  newId: string | undefined,
): Promise<ShareNetworkView> {
  return edit(ctx, id, async (tx, network, usage) => {
    requireNoServers(network, usage, 'security services')
    if (oldId !== undefined && !network.securityServiceIds.includes(oldId)) {
      await getSecurityService(ctx, oldId)
      throw shareError('security_service_not_attached', `Share network ${id} does not use security service ${oldId}.`)
    }
    const kept = network.securityServiceIds.filter((other) => other !== oldId)
    if (oldId !== undefined && oldId !== newId) await planDetachService(tx, oldId, id)
    if (newId === undefined) return { ...network, securityServiceIds: kept }
    const { type } = await planAttachService(tx, newId, id)
    if ((await securityServices.getMany(ctx, kept)).some(({ data }) => data.type === type)) {
      throw shareError(
        'security_service_attached',
        `Share network ${id} has a ${type} service already. Remove it first.`,
      )
    }
    return { ...network, securityServiceIds: [...kept, newId] }
  })
}

/** Its servers are deleted too. */
export function deleteShareNetwork(ctx: Context, id: string): Promise<void> {
  return removeWithServers(ctx, id, 'Deleting a share network', {
    async choose(tx, network, servers) {
      const { shares } = await holdUsage(tx, id)
      if (shares > 0) {
        throw shareError('share_network_in_use', `Share network ${id} has ${shares} share(s). Delete them first.`)
      }
      if (network.subnets.length <= 1) return servers
      const message = `Share network ${id} has ${network.subnets.length} subnets. Delete all but one of them first.`
      throw shareError('share_network_has_subnets', message)
    },
    async finish(tx, row) {
      for (const serviceId of row.data.securityServiceIds) await planDetachService(tx, serviceId, id)
      shareNetworks.remove(tx, row)
      recount(tx, networkTally(row.data), [])
      dropUsage(tx, id)
    },
  })
}
