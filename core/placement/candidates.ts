import { address } from '../ip/address.ts'
import { holds, prefix } from '../ip/prefix.ts'
import type { Segment } from '../network/model.ts'
import { defaultGroups, eligibleSubnets } from '../network/ports/eligibility.ts'
import { getPort } from '../network/ports/ports.ts'
import { getTopology, isRouted, type Topology } from '../network/topology/topology.ts'
import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { type Aggregate, capacitiesOf, type SegmentCapacity, withHosts } from './aggregates.ts'

/** Schedulers place instances, unless they say otherwise. */
const INSTANCE_OWNER = 'compute:nova'

/** A segment that can take the port, with its enabled hosts. */
export interface Candidate extends Aggregate {
  /** How many such ports it has addresses for. Null if the port needs none from a pool. */
  readonly room: bigint | null
}

type Offer = Omit<Candidate, 'hosts'>

/** The segments that can take a new port: one that draws its addresses, or one that asks for `fixedIp`. */
export async function networkCandidates(
  ctx: Context,
  networkId: string,
  deviceOwner = INSTANCE_OWNER,
  fixedIp?: string,
): Promise<Candidate[]> {
  requireRole(ctx, 'admin', 'Asking for candidate hosts')
  const topology = await getTopology(ctx, networkId)
  if (fixedIp === undefined) return withRoomFor(ctx, topology, deviceOwner)
  const subnet = topology.subnets.find(({ cidr }) => holds(prefix(cidr), address(fixedIp)))
  return subnet ? withinReach(ctx, topology, { segmentId: subnet.segmentId, boundSegmentId: null }) : []
}

/** The same for a port that exists. Only one that waits for its addresses needs room. */
export async function portCandidates(ctx: Context, portId: string): Promise<Candidate[]> {
  requireRole(ctx, 'admin', 'Asking for candidate hosts')
  const port = await getPort(ctx, portId)
  const topology = await getTopology(ctx, port.networkId)
  const waiting = port.allocation === 'deferred' && port.fixedIps.length === 0
  return waiting ? withRoomFor(ctx, topology, port.deviceOwner) : withinReach(ctx, topology, port)
}

/** For a port whose addresses are settled. It may move within a drained segment, but not into one. */
async function withinReach(
  ctx: Context,
  topology: Topology,
  { segmentId, boundSegmentId }: { readonly segmentId: string | null; readonly boundSegmentId: string | null },
): Promise<Candidate[]> {
  const suits = ({ id, drained }: Segment): boolean =>
    segmentId === null ? !drained || id === boundSegmentId : id === segmentId
  const capacities = await capacitiesOf(ctx, topology, topology.segments.filter(suits))
  return withEnabledHosts(
    ctx,
    capacities.map((capacity) => ({ ...capacity, room: null })),
  )
}

async function withRoomFor(ctx: Context, topology: Topology, deviceOwner: string): Promise<Candidate[]> {
  const routed = isRouted(topology)
  const roomIn = ({ segment, subnets, freeIn }: SegmentCapacity): bigint | null => {
    if (topology.subnets.length === 0) return null
    // The allocator's own rules, over this segment alone.
    const rules = [{ ...topology, segments: [segment], subnets }, routed ? segment.id : null, deviceOwner] as const
    if (eligibleSubnets(...rules).length === 0) return 0n
    const free = defaultGroups(...rules).map((group) => group.reduce((sum, subnet) => sum + freeIn(subnet), 0n))
    return free.reduce<bigint | null>((least, each) => (least === null || each < least ? each : least), null)
  }
  const open = topology.segments.filter(({ drained }) => !drained)
  const offers = (await capacitiesOf(ctx, topology, open)).map((capacity) => ({ ...capacity, room: roomIn(capacity) }))
  return withEnabledHosts(
    ctx,
    offers.filter(({ room }) => room !== 0n),
  )
}

async function withEnabledHosts(ctx: Context, offers: readonly Offer[]): Promise<Candidate[]> {
  return (await withHosts(ctx, offers, (host) => host.enabled)).filter(({ hosts }) => hosts.length > 0)
}
