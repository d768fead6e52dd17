import { hostsByFabric } from '../hosts/fabric-cache.ts'
import type { Host } from '../hosts/model.ts'
import type { Family } from '../ip/address.ts'
import { type Inventory, inventories } from '../network/allocation/inventory.ts'
import { fabricOf, type Segment, type Subnet } from '../network/model.ts'
import { getSegment } from '../network/segments/segments.ts'
import { getTopology, isRouted, type Topology } from '../network/topology/topology.ts'
import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { groupBy } from '../platform/group-by.ts'

/** `reserved` is what DHCP servers hold, and `used` what other ports do. `free` includes `resting`. */
export type Counts = Readonly<Record<'total' | 'used' | 'reserved' | 'free' | 'resting', bigint>>

/** A segment's addresses. On a network that is not routed, every segment has them all. */
export interface SegmentCapacity {
  readonly segment: Segment
  readonly subnets: readonly Subnet[]
  readonly inventory: Readonly<Record<Family, Counts>>
  freeIn(subnet: Subnet): bigint
}

/** A segment as a scheduler sees it. Segments on one fabric share one list of hosts. */
export interface Aggregate extends SegmentCapacity {
  readonly hosts: readonly Host[]
}

/** In order of id. */
export async function networkAggregates(ctx: Context, networkId: string, after = ''): Promise<Aggregate[]> {
  requireRole(ctx, 'admin', "Listing a network's aggregates")
  const topology = await getTopology(ctx, networkId)
  const segments = topology.segments.filter(({ id }) => id > after).sort((a, b) => (a.id < b.id ? -1 : 1))
  return withHosts(ctx, await capacitiesOf(ctx, topology, segments))
}

export async function segmentAggregate(ctx: Context, segmentId: string): Promise<Aggregate> {
  requireRole(ctx, 'admin', "Showing a segment's aggregate")
  const segment = await getSegment(ctx, segmentId)
  const capacities = await capacitiesOf(ctx, await getTopology(ctx, segment.networkId), [segment])
  return (await withHosts(ctx, capacities))[0] as Aggregate
}

/** Counts each subnet once, and reads no port. */
export async function capacitiesOf(
  ctx: Context,
  topology: Topology,
  segments: readonly Segment[],
): Promise<SegmentCapacity[]> {
  const bySegment = groupBy(topology.subnets, (subnet) => subnet.segmentId)
  const routed = isRouted(topology)
  const subnetsOf = (segment: Segment): readonly Subnet[] => bySegment.get(routed ? segment.id : null) ?? []
  const counted = await inventories(ctx, topology, [...new Set(segments.map(subnetsOf))].flat())
  const freeIn = ({ id }: Subnet): bigint => counted.get(id)?.free ?? 0n
  return segments.map((segment) => {
    const subnets = subnetsOf(segment)
    const counts = (family: Family): Counts =>
      sum(subnets.flatMap((subnet) => (subnet.family === family && counted.get(subnet.id)) || []))
    return { segment, subnets, inventory: { 4: counts(4), 6: counts(6) }, freeIn }
  })
}

export async function withHosts<T extends SegmentCapacity>(
  ctx: Context,
  capacities: readonly T[],
  keep: (host: Host) => boolean = () => true,
): Promise<(T & Aggregate)[]> {
  const fabrics = capacities.map(({ segment }) => fabricOf(segment))
  const found = await hostsByFabric(ctx, fabrics)
  const kept = new Map([...found].map(([fabric, hosts]) => [fabric, hosts.filter(keep)]))
  return capacities.map((capacity) => ({ ...capacity, hosts: kept.get(fabricOf(capacity.segment)) ?? [] }))
}

function sum(parts: readonly Inventory[]): Counts {
  const all = (name: keyof Inventory): bigint => parts.reduce((total, part) => total + part[name], 0n)
  const reserved = all('dhcp')
  return { total: all('total'), used: all('used') - reserved, reserved, free: all('free'), resting: all('resting') }
}
