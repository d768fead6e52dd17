import { inventories } from '../../network/allocation/inventory.ts'
import type { Topology } from '../../network/topology/topology.ts'
import { type Context, elevated } from '../../platform/context.ts'
import type { BerthError } from '../../platform/errors.ts'
import { serviceError } from '../errors.ts'
import { networksOf, type ServedNetwork } from '../networks/networks.ts'
import type { NetworkService } from '../plugin.ts'
import { serviceOf } from './association.ts'
import { kitFor } from './kit.ts'

/** The networks on which a service would give a project a port, best first. The service may make one now. */
export async function offeredNetworks(
  ctx: Context,
  service: NetworkService,
  projectId: string,
): Promise<ServedNetwork[]> {
  const chosen = await service.agent.networks?.(kitFor(elevated(ctx), service, projectId))
  const usable = await networksOf(ctx, service.name, projectId)
  return chosen ? chosen.flatMap((id) => usable.filter(({ network }) => network.id === id)) : usable
}

export function noNetwork(service: string, projectId: string, lacking = ''): BerthError {
  const cause = `Project ${projectId} uses the network service ${service}, which has no network for it${lacking}.`
  return serviceError('no_service_network', `${cause} Create one under /services/v1/${service}.`)
}

/**
 * The network on which machines that serve a project, such as its share servers, get their ports: the first of its
 * service's that has a free address, or else the first that has addresses at all. It checks no permission.
 */
export async function projectNetwork(ctx: Context, projectId: string): Promise<Topology> {
  const service = await serviceOf(ctx, projectId)
  const addressed = (await offeredNetworks(ctx, service, projectId)).filter(({ subnets }) => subnets.length > 0)
  const [first] = addressed
  if (!first) throw noNetwork(service.name, projectId, ' with addresses')
  for (const topology of addressed.length > 1 ? addressed : []) {
    const counts = [...(await inventories(elevated(ctx), topology)).values()]
    if (counts.every(({ free }) => free > 0n)) return topology
  }
  return first
}
