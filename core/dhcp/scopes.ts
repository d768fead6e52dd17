import { type Host, reaches } from '../hosts/model.ts'
import type { Network, Segment, Subnet } from '../network/model.ts'
import { isRouted, type Topology } from '../network/topology/topology.ts'
import { groupBy } from '../platform/group-by.ts'

/** What one group of DHCP servers serves. */
export interface Scope {
  readonly network: Network
  /** Null on a network that is not routed. */
  readonly segmentId: string | null
  /** A server's host must reach one of these. */
  readonly segments: readonly Segment[]
  /** The segment's own, and then those that name no segment. */
  readonly subnets: readonly Subnet[]
}

const scopesByTopology = new WeakMap<Topology, ReadonlyMap<string | null, Scope>>()

/** The parts of a network that need DHCP servers. Given `segmentIds`, only those racks of a routed network. */
export function scopesOf(topology: Topology, segmentIds?: readonly string[]): Scope[] {
  const scopes = scopesByTopology.get(topology) ?? new Map(allScopes(topology).map((scope) => [scope.segmentId, scope]))
  scopesByTopology.set(topology, scopes)
  return segmentIds ? segmentIds.flatMap((id) => scopes.get(id) ?? []) : [...scopes.values()]
}

function allScopes(topology: Topology): Scope[] {
  const { network } = topology
  const served = topology.subnets.filter((subnet) => subnet.dhcp)
  const bySegment = groupBy(served, (subnet) => subnet.segmentId)
  const scope = (segmentId: string | null, segments: readonly Segment[]): Scope[] => {
    const own = bySegment.get(segmentId)
    if (!own || segments.length === 0) return []
    return [{ network, segmentId, segments, subnets: [...new Set([...own, ...(bySegment.get(null) ?? [])])] }]
  }
  const segments = topology.segments.filter(({ dhcp }) => dhcp)
  return isRouted(topology) ? segments.flatMap((segment) => scope(segment.id, [segment])) : scope(null, segments)
}

/** The segment on which a host would serve the scope. */
export function segmentFor(scope: Scope, host: Host): Segment | undefined {
  return scope.segments.find((segment) => reaches(host, segment))
}
