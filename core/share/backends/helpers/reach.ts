import { getHost, reaches } from '../../../hosts/model.ts'
import type { Network, Subnet } from '../../../network/model.ts'
import { isUnpinned } from '../../../network/model.ts'
import { findTopologies, isRouted, type Topology } from '../../../network/topology/topology.ts'
import { isSharedWith } from '../../../platform/access.ts'
import type { Context } from '../../../platform/context.ts'
import { shareError } from '../../errors.ts'
import type { NetworkRequest, Place } from './helper.ts'

/** Those of `subnets` whose addresses work on a host: on a routed network, the ones in its own rack. */
export async function placeFor(
  ctx: Context,
  hostName: string,
  topology: Topology,
  subnets: readonly Subnet[],
): Promise<Place> {
  const networkId = topology.network.id
  const host = isRouted(topology) ? (await getHost(ctx, hostName))?.data : undefined
  const reached = topology.segments.filter((segment) => host && reaches(host, segment)).map(({ id }) => id)
  const usable = subnets.filter(({ segmentId }) => segmentId === null || reached.includes(segmentId))
  if (usable.length > 0) return { networkId, subnetIds: usable.map(({ id }) => id) }
  const where = isRouted(topology) ? " on a segment that the back end's host reaches" : ''
  throw shareError('network_unusable', `Network ${networkId} has no suitable subnet${where}. Add one.`)
}

/** Any subnet of a network that works on the host, IPv4 first. */
export function placeAnywhere(ctx: Context, hostName: string, topology: Topology): Promise<Place> {
  const ordered = topology.subnets.filter((subnet) => !isUnpinned(subnet)).sort((a, b) => a.family - b.family)
  return placeFor(ctx, hostName, topology, ordered)
}

export interface TenantPlace extends Place {
  readonly network: Network
  readonly named: Subnet
}

/**
 * The subnet that a share subnet names or, on a routed network, an equivalent in the host's rack. A subnet that the
 * share network's project may not use gets the same error as one that does not exist.
 */
export async function tenantPlace(ctx: Context, request: NetworkRequest): Promise<TenantPlace> {
  const { neutronNetId, neutronSubnetId } = request.subnet ?? {}
  const topology = neutronNetId ? (await findTopologies(ctx, [neutronNetId])).get(neutronNetId) : undefined
  const named = topology?.subnets.find(({ id }) => id === neutronSubnetId)
  if (
    !topology ||
    !named ||
    !(isSharedWith(topology.network, request.ownerId) || topology.network.projectId === request.ownerId)
  ) {
    const what = `Subnet ${neutronSubnetId ?? '(none)'} of network ${neutronNetId ?? '(none)'}`
    throw shareError('network_unusable', `${what} does not exist, or the share network's project may not use it.`)
  }
  const alike = isRouted(topology)
    ? topology.subnets.filter((each) => each !== named && each.family === named.family)
    : []
  // A subnet with service types is set aside for other ports, and is used only when it is named.
  const candidates = [named, ...alike.filter(({ serviceTypes }) => serviceTypes.length === 0)]
  return { ...(await placeFor(ctx, request.host, topology, candidates)), named, network: topology.network }
}
