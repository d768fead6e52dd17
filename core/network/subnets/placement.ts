import { prefix } from '../../ip/prefix.ts'
import { overlaps } from '../../ip/range.ts'
import type { Context } from '../../platform/context.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { geometryOf } from '../allocation/lane.ts'
import { networkError } from '../errors.ts'
import { isUnpinned, ROUTED_SERVICE, type Route, type Subnet, segments } from '../model.ts'
import { requireAffinity } from '../pools/affinity.ts'
import { LEAST_MTU } from '../topology/mtu.ts'
import type { Topology } from '../topology/topology.ts'

/** Refuses a new subnet that does not fit among what the network has stored. */
export async function requireFits(tx: Transaction, stored: Topology, subnet: Subnet): Promise<void> {
  const { network } = stored
  await requireOwnSegment(tx.ctx, stored, subnet.segmentId)
  requireUnmixed(stored, subnet)
  const block = prefix(subnet.cidr)
  const family = stored.subnets.filter((other) => other.family === subnet.family)
  const clash = family.find((other) => overlaps(geometryOf(other).block, block))
  if (clash) {
    const message = `${subnet.cidr} overlaps with another subnet of network ${network.id}: ${clash.id}, ${clash.cidr}.`
    throw networkError('invalid_subnet', message)
  }
  await requireAffinity(tx, stored, subnet)
  if (network.mtu < LEAST_MTU[subnet.family]) {
    const message = `IPv${subnet.family} needs an MTU of ${LEAST_MTU[subnet.family]}; the network's is ${network.mtu}.`
    throw networkError('invalid_mtu', message)
  }
}

/** Either all of a network's subnets name a segment or none does, leaving aside those that are unpinned. */
export function requireUnmixed(stored: Topology, subnet: Subnet): void {
  if (isUnpinned(subnet)) return
  const differs = (other: Subnet): boolean => (other.segmentId === null) !== (subnet.segmentId === null)
  if (othersThan(stored, subnet).some(differs)) throw mixed(stored)
}

/** Refuses `network:routed` together with a segment, unless the subnet had both `before`. */
export function requireServiceTypesFit(subnet: Subnet, before?: Subnet): void {
  const hasBoth = (each?: Subnet): boolean => Boolean(each?.segmentId && each.serviceTypes.includes(ROUTED_SERVICE))
  if (!hasBoth(subnet) || hasBoth(before)) return
  const cause = `A subnet with the service type ${ROUTED_SERVICE} works in every rack, so it names no segment.`
  throw networkError('invalid_subnet', `${cause} Leave out one or the other.`)
}

function othersThan({ subnets }: Topology, { id }: Subnet): Subnet[] {
  return subnets.filter((other) => other.id !== id && !isUnpinned(other))
}

/** A subnet's segment can be set once, while the network has only that segment, and no other subnet but unpinned ones. */
export async function requireMayMove(ctx: Context, stored: Topology, subnet: Subnet, to: string | null): Promise<void> {
  await requireOwnSegment(ctx, stored, to)
  if (othersThan(stored, subnet).length > 0) throw mixed(stored)
  if (subnet.segmentId !== null) {
    throw networkError('segment_change_refused', `Subnet ${subnet.id} belongs to segment ${subnet.segmentId} for good.`)
  }
  if (stored.segments.length > 1) {
    const message = `Network ${subnet.networkId} has several segments, so the ports of subnet ${subnet.id} may be on any.`
    throw networkError('segment_ambiguous', `${message} Make a new subnet on the segment instead.`)
  }
}

/** The routes by which a machine on a routed subnet reaches the network's other segments. */
export function routesBetweenSegments({ subnets }: Pick<Topology, 'subnets'>, subnet: Subnet): Route[] {
  const { segmentId, family, gateway: nexthop } = subnet
  if (segmentId === null || nexthop === null) return []
  return subnets
    .filter((other) => other.id !== subnet.id && other.segmentId !== segmentId && other.family === family)
    .map((other) => ({ destination: other.cidr, nexthop }))
}

/** A user's routes and then the derived ones. A user's route to a destination takes the derived one's place. */
export function allRoutes(topology: Pick<Topology, 'subnets'>, subnet: Subnet): Route[] {
  const own = new Set(subnet.hostRoutes.map((route) => route.destination))
  return [
    ...subnet.hostRoutes,
    ...routesBetweenSegments(topology, subnet).filter((route) => !own.has(route.destination)),
  ]
}

async function requireOwnSegment(ctx: Context, stored: Topology, segmentId: string | null): Promise<void> {
  if (segmentId === null || stored.segments.some(({ id }) => id === segmentId)) return
  const { networkId } = (await segments.require(ctx, segmentId)).data
  const message = `Segment ${segmentId} belongs to network ${networkId}, not to ${stored.network.id}.`
  throw networkError('segment_of_other_network', message)
}

function mixed({ network }: Topology): Error {
  const rule = `Either every subnet of network ${network.id} names a segment, or none does.`
  return networkError('subnets_mixed', `${rule} Only one with the service type ${ROUTED_SERVICE} is exempt.`)
}
