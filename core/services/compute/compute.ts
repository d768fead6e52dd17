import { owns, requireHostAccess, requireRole } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { serviceNetworks, type Vnic, type VpnEndpoint, vnics } from '../model.ts'
import { networkOf, requireReach } from '../networks/networks.ts'
import { getProjectService, serviceOf } from '../plugins/association.ts'
import { kitFor } from '../plugins/kit.ts'
import { noNetwork, offeredNetworks } from '../plugins/project-network.ts'
import { installedService } from '../plugins/registry.ts'
import { serviceSettings } from '../settings.ts'
import { type PluggedVnic, planMove, planPlug, planSave, portOf, requireOffHost } from '../vnics/plugging.ts'

// What compute asks of a network service. Calls that take several VNICs check them all, and then handle one at a time.
// They are idempotent, so one that stopped halfway can simply be repeated.

/**
 * A VNIC on which the caller may make these calls. That is its project, an admin, the agent of the VNIC's host, or any
 * agent if the VNIC belongs to an instance and is on no host yet.
 */
export async function reachableVnic(ctx: Context, id: string): Promise<Row<Vnic>> {
  const row = await vnics.get(ctx, id)
  const { host } = ctx.caller
  const mine = host !== undefined && (row?.data.host ? row.data.host === host : Boolean(row?.data.instanceId))
  if (!row || !(mine || owns(ctx, row.data))) throw notFound('vnic', id)
  return row
}

export async function projectVpn(ctx: Context, idOrName: string): Promise<VpnEndpoint | null> {
  const { projectId } = await getProjectService(ctx, idOrName)
  const service = await serviceOf(ctx, projectId)
  return (await service.agent.vpn?.(kitFor(elevated(ctx), service, projectId))) ?? null
}

/** Plugs each VNIC that is in no port into a new one, on a network that its instance is not on yet. */
export async function bindVnics(ctx: Context, ids: readonly string[]): Promise<PluggedVnic[]> {
  if (ctx.caller.host === undefined) requireRole(ctx, 'member', 'Binding VNICs')
  return eachVnic(ctx, ids, (vnic) => bind(ctx, vnic))
}

/** Puts VNICs into a host's plumbing, binding those that need it. An admin can so move them from another host. */
export async function setUpVnics(ctx: Context, host: string, ids: readonly string[]): Promise<PluggedVnic[]> {
  requireHostAccess(ctx, host, `Setting up VNICs on ${host}`)
  return eachVnic(ctx, ids, async (vnic) => {
    await bind(ctx, vnic, host)
    return transact(elevated(ctx), async (tx) => {
      const row = await reachableVnic(ctx, vnic.id)
      const port = await portOf(tx, row.data)
      if (!port) throw serviceError('vnic_unplugged', `VNIC ${vnic.id} was unplugged meanwhile. Set it up again.`)
      await planJoin(tx, row.data, port.data.networkId, host)
      if (row.data.host === host && port.data.host === host) return { vnic: row.data, port: port.data }
      return planSave(tx, row, await planMove(tx, row.data, { host }))
    })
  })
}

/** Takes VNICs out of a host's plumbing. They keep their ports. One that is not there is no error. */
export async function tearDownVnics(ctx: Context, host: string, ids: readonly string[]): Promise<void> {
  requireHostAccess(ctx, host, `Tearing down VNICs on ${host}`)
  for (const id of ids) {
    await transact(elevated(ctx), async (tx) => {
      const row = await vnics.get(ctx, id)
      if (row?.data.host === host) await planSave(tx, row, await planMove(tx, row.data, { host: null }))
    })
  }
}

async function eachVnic(
  ctx: Context,
  ids: readonly string[],
  work: (vnic: Vnic) => Promise<PluggedVnic>,
): Promise<PluggedVnic[]> {
  const rows = await Promise.all([...new Set(ids)].map((id) => reachableVnic(ctx, id)))
  const done: PluggedVnic[] = []
  for (const row of rows) done.push(await work(row.data))
  return done
}

/** A network with no gateway host gets one with its first VNIC: the configured one, or else that VNIC's host. */
async function planJoin(tx: Transaction, { service }: Vnic, networkId: string, host: string): Promise<void> {
  const { segments, served } = await networkOf(tx.ctx, service, networkId)
  await requireReach(tx.ctx, host, segments)
  if (served.gatewayHost !== null || served.routedCidrs.length === 0) return
  const row = await serviceNetworks.require(tx.ctx, networkId)
  const { gateway_host: gatewayHost = host } = await serviceSettings.read(tx.ctx)
  if (row.data.gatewayHost === null) serviceNetworks.update(tx, row, { ...row.data, gatewayHost })
}

async function bind(ctx: Context, vnic: Vnic, host?: string): Promise<PluggedVnic> {
  const bound = await portOf({ ctx }, vnic)
  if (bound) return { vnic, port: bound.data }
  const { id, service, projectId } = vnic
  const newPortId = ctx.random.uuid()
  let refused: unknown
  for (const { network, segments } of await offeredNetworks(ctx, installedService(ctx, service), projectId)) {
    try {
      return await transact(elevated(ctx), async (tx) => {
        const row = await reachableVnic(ctx, id)
        const port = await portOf(tx, row.data)
        if (port) return { vnic: row.data, port: port.data }
        if (host === undefined) requireOffHost(row.data, 'binding it')
        else await requireReach(ctx, host, segments)
        const plugged = await planPlug(tx, { ...row.data, host: host ?? null }, { networkId: network.id, newPortId })
        return planSave(tx, row, plugged)
      })
    } catch (error) {
      if (!isRefusal(error, 'addresses_exhausted', 'network_used_twice', 'host_not_connected')) throw error
      if (error.code !== 'network_used_twice') refused ??= error
    }
  }
  throw (
    refused ?? noNetwork(service, projectId, vnic.instanceId ? ` that instance ${vnic.instanceId} is not on yet` : '')
  )
}
