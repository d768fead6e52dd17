import { fabricsOf, getHost } from '../../hosts/model.ts'
import { networkError } from '../../network/errors.ts'
import { fabricOf, type Segment } from '../../network/model.ts'
import { deleteNetwork } from '../../network/networks.ts'
import { findTopologies, type Topology } from '../../network/topology/topology.ts'
import { isAdmin, requireRole } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { collect } from '../../platform/store/read.ts'
import { patched } from '../../platform/store/resource.ts'
import { transact } from '../../platform/store/transaction.ts'
import { type ServiceNetwork, scopeOf, serviceNetworks } from '../model.ts'
import type { NetworkService } from '../plugin.ts'
import { dropRecordsOf } from './records.ts'

/** A service's network: the topology of the ordinary network, with the service's record of it. */
export interface ServedNetwork extends Topology {
  readonly served: ServiceNetwork
}

/** Adds each row's topology, oldest first. Networks that are deleted or still being built are left out. */
export async function withTopologies(ctx: Context, rows: readonly Row<ServiceNetwork>[]): Promise<ServedNetwork[]> {
  const complete = rows.map((row) => row.data).filter((served) => !served.building)
  const topologies = await findTopologies(
    ctx,
    complete.map((served) => served.id),
  )
  return complete
    .toSorted((a, b) => a.createdAt - b.createdAt)
    .flatMap((served) => {
      const topology = topologies.get(served.id)
      return topology ? { ...topology, served } : []
    })
}

/** The networks that a project can use under a service, or without a project all of the service's. No access check. */
export async function networksOf(ctx: Context, service: string, projectId?: string): Promise<ServedNetwork[]> {
  const listings =
    projectId === undefined
      ? [serviceNetworks.by(ctx, 'service', service)]
      : [projectId, null].map((owner) => serviceNetworks.by(ctx, 'scope', scopeOf({ service, projectId: owner })))
  return withTopologies(ctx, (await Promise.all(listings.map(collect))).flat())
}

/** One network of a service. With a project, it must be one which that project can use. No access check. */
export async function networkOf(ctx: Context, service: string, id: string, projectId?: string): Promise<ServedNetwork> {
  const [found] = await withTopologies(ctx, await serviceNetworks.getMany(ctx, [id]))
  const usable = projectId === undefined || [null, projectId].some((owner) => owner === found?.served.projectId)
  if (found?.served.service !== service || !usable) throw notFound('network', id)
  return found
}

export function getServiceNetwork(ctx: Context, service: NetworkService, id: string): Promise<ServedNetwork> {
  requireRole(ctx, 'reader', 'Reading a network')
  return networkOf(ctx, service.name, id, isAdmin(ctx) ? undefined : ctx.caller.projectId)
}

export async function updateServiceNetwork(
  ctx: Context,
  service: NetworkService,
  id: string,
  change: Partial<Pick<ServiceNetwork, 'gatewayHost' | 'firewall'>>,
): Promise<ServedNetwork> {
  requireRole(ctx, 'admin', 'Changing a network of a service')
  const network = await networkOf(ctx, service.name, id)
  if (change.gatewayHost) await requireGatewayHost(ctx, service, change.gatewayHost, network.segments)
  const { data: served } = await transact(ctx, async (tx) => {
    const row = await serviceNetworks.require(ctx, id)
    return serviceNetworks.update(tx, row, patched(row.data, change))
  })
  return { ...network, served }
}

/** A project's own network, or for an admin any. It is refused while the network has ports. */
export async function deleteServiceNetwork(ctx: Context, service: NetworkService, id: string): Promise<void> {
  const { served } = await getServiceNetwork(ctx, service, id)
  requireRole(ctx, served.projectId === null ? 'admin' : 'member', 'Deleting this network')
  await deleteNetwork(elevated(ctx), id)
  await forgetNetwork(elevated(ctx), id)
}

/** Removes what the services kept about a network that is gone. */
export async function forgetNetwork(ctx: Context, id: string): Promise<void> {
  await dropRecordsOf(ctx, id)
  await transact(ctx, async (tx) => {
    const row = await serviceNetworks.get(ctx, id)
    if (row) serviceNetworks.remove(tx, row)
  })
}

type Fabric = Pick<Segment, 'type' | 'physicalNetwork'>

export async function requireGatewayHost(
  ctx: Context,
  service: NetworkService,
  name: string,
  segments: readonly Fabric[],
): Promise<void> {
  if (!service.service?.gateway) {
    throw refusal('invalid', `Networks of ${service.name} have no gateway host. Leave ${name} out.`)
  }
  await requireReach(ctx, name, segments)
}

/** Refuses a host that has not reported, or that reaches none of the segments. */
export async function requireReach(ctx: Context, name: string, segments: readonly Fabric[]): Promise<void> {
  const host = await getHost(ctx, name)
  if (!host) throw notFound('host', name)
  if (segments.some((segment) => fabricsOf(host.data).includes(fabricOf(segment)))) return
  const needed = segments.map(({ type, physicalNetwork }) => physicalNetwork ?? `${type} tunnels`).join(' or ')
  throw networkError('host_not_connected', `Host ${name} does not reach ${needed}. Add that to the host's report.`)
}
