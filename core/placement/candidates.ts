import { defaultGroups, eligibleSubnets } from '../network/ports/eligibility.ts'
import { getPort } from '../network/ports/ports.ts'
import { getTopology, isRouted, type Topology } from '../network/topology/topology.ts'
import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { type Aggregate, capacitiesOf, type SegmentCapacity, withHosts } from './aggregates.ts'

/** Schedulers place instances, unless they say otherwise. */
const INSTANCE_OWNER = 'compute:nova'

/** The segments that can take a new port, each with its enabled hosts. The cost is linear in segments and hosts. */
export async function networkCandidates(
  ctx: Context,
  networkId: string,
  deviceOwner = INSTANCE_OWNER,
): Promise<Aggregate[]> {
  requireRole(ctx, 'admin', 'Asking for candidate hosts')
  return withRoomFor(ctx, await getTopology(ctx, networkId), deviceOwner)
}

/** The same for a port that exists. Only one that waits for its addresses needs room. */
export async function portCandidates(ctx: Context, portId: string): Promise<Aggregate[]> {
  requireRole(ctx, 'admin', 'Asking for candidate hosts')
  const port = await getPort(ctx, portId)
  const topology = await getTopology(ctx, port.networkId)
  if (port.allocation === 'deferred' && port.fixedIps.length === 0) return withRoomFor(ctx, topology, port.deviceOwner)
  const segments = topology.segments.filter(({ id }) => port.segmentId === null || id === port.segmentId)
  return withEnabledHosts(ctx, await capacitiesOf(ctx, topology, segments))
}

async function withRoomFor(ctx: Context, topology: Topology, deviceOwner: string): Promise<Aggregate[]> {
  const routed = isRouted(topology)
  const takesPort = ({ segment, subnets, hasRoom }: SegmentCapacity): boolean => {
    // The allocator's own rules, over this segment's subnets alone.
    const rules = [{ ...topology, subnets }, routed ? segment.id : null, deviceOwner] as const
    return eligibleSubnets(...rules).length > 0 && defaultGroups(...rules).every((group) => group.some(hasRoom))
  }
  const capacities = await capacitiesOf(ctx, topology, topology.segments)
  return withEnabledHosts(ctx, topology.subnets.length === 0 ? capacities : capacities.filter(takesPort))
}

async function withEnabledHosts(ctx: Context, capacities: readonly SegmentCapacity[]): Promise<Aggregate[]> {
  return (await withHosts(ctx, capacities, (host) => host.enabled)).filter(({ hosts }) => hosts.length > 0)
}
