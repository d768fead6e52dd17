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

/** The parts of a network that need DHCP servers. Given `segmentIds`, only those racks of a routed network. */
export function scopesOf(topology: Topology, segmentIds?: readonly string[]): Scope[] {
  const { network } = topology
  if (segmentIds && !isRouted(topology)) return []
  const segments = topology.segments.filter(({ id, dhcp }) => dhcp && (segmentIds?.includes(id) ?? true))
  const served = topology.subnets.filter((subnet) => subnet.dhcp)
  const subnets = groupBy(served, (subnet) => subnet.segmentId)
  const scopes = isRouted(topology)
    ? segments.map((segment) => ({ segmentId: segment.id, segments: [segment] }))
    : [{ segmentId: null, segments }]
  return scopes
    .map((scope) => ({ ...scope, network, subnets: subnets.get(scope.segmentId) ?? [] }))
    .filter((scope) => scope.segments.length > 0 && scope.subnets.length > 0)
    .map((scope) => ({ ...scope, subnets: [...new Set([...scope.subnets, ...(subnets.get(null) ?? [])])] }))
}

/** The segment on which a host would serve the scope. */
export function segmentFor(scope: Scope, host: Host): Segment | undefined {
  return scope.segments.find((segment) => reaches(host, segment))
}
