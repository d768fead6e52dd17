import { address, formatAddress } from '../../ip/address.ts'
import { eui64 } from '../../ip/mac.ts'
import { hostRange } from '../../ip/prefix.ts'
import { contains } from '../../ip/range.ts'
import type { Context } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import { geometryOf } from '../allocation/lane.ts'
import { networkError } from '../errors.ts'
import { type FixedIp, isSelfAddressed, type Subnet, subnets } from '../model.ts'
import type { Topology } from '../topology/topology.ts'
import { isOpenTo, servesOnRequest } from './eligibility.ts'

/** One requested address: a given address, any address of a subnet, or a given address in a given subnet. */
export interface AddressRequest {
  readonly subnetId?: string
  readonly address?: string
}

/** A request with its subnet. `held` means that the port has the address already. */
export interface Resolved {
  readonly subnet: Subnet
  readonly address?: string
  readonly held: boolean
}

export interface Requester {
  readonly mac: string
  readonly deviceOwner: string
  readonly held: readonly FixedIp[]
  readonly host: string
  /** On a routed network, the segments that the port's host reaches. Missing if the port may use any. */
  readonly reach?: readonly (string | null)[]
}

/** Finds each request's subnet. One that names only a subnet keeps an address that the port has there. */
export async function resolveRequests(
  ctx: Context,
  topology: Topology,
  requests: readonly AddressRequest[],
  requester: Requester,
): Promise<Resolved[]> {
  const { held } = requester
  const named = requests.flatMap((request) => request.address ?? [])
  const twice = named.find((text, n) => named.indexOf(text) !== n)
  if (twice) throw refusal('invalid', `The address ${twice} is listed twice in fixed IPs.`)
  requireServed(topology, requests, requester)
  const spare = held.filter((fixedIp) => !named.includes(fixedIp.address))
  const resolved: Resolved[] = []
  for (const request of requests) {
    const subnet = await subnetFor(ctx, topology, request)
    const at = request.address === undefined ? spare.findIndex(({ subnetId }) => subnetId === subnet.id) : -1
    const text = at < 0 ? request.address : spare.splice(at, 1)[0]?.address
    const entry = {
      subnet,
      address: text,
      held: held.some((each) => each.address === text && each.subnetId === subnet.id),
    }
    if (!entry.held) requireUsable(topology, subnet, request, requester)
    resolved.push(entry)
  }
  if (new Set(resolved.flatMap(({ subnet }) => subnet.segmentId ?? [])).size > 1) {
    const message = "All of a port's addresses must come from one segment, and these subnets lie on several"
    throw networkError(
      'addresses_on_several_segments',
      `${message}: ${resolved.map(({ subnet }) => subnet.cidr).join(', ')}.`,
    )
  }
  for (const { subnet, address: text, held } of resolved) {
    if (held || text === undefined || !isSelfAddressed(subnet) || text === selfAssigned(subnet, requester.mac)) continue
    const cause = `addresses on subnet ${subnet.id} follow from the MAC. Name only the subnet`
    throw networkError('address_on_slaac_subnet', `IP address ${text} cannot be chosen: ${cause}.`)
  }
  return resolved
}

/** If no reachable subnet serves the port's device owner, the port may keep its addresses but not add any. */
function requireServed(topology: Topology, requests: readonly AddressRequest[], requester: Requester): void {
  const inReach = topology.subnets.filter((subnet) => isInReach(subnet, requester))
  if (inReach.length === 0 || inReach.some((subnet) => servesOnRequest(subnet, requester.deviceOwner))) return
  const isHeld = ({ subnetId, address: text }: AddressRequest): boolean =>
    requester.held.some((held) => (text ? held.address === text : held.subnetId === subnetId))
  if (!requests.every(isHeld)) throw noMatchingSubnet(topology, requester.deviceOwner)
}

/** The address that a machine with this MAC gives itself on a SLAAC subnet. */
export function selfAssigned(subnet: Subnet, mac: string): string {
  return formatAddress(eui64(geometryOf(subnet).block, mac))
}

export function noMatchingSubnet({ network }: Topology, deviceOwner: string): Error {
  const cause = `No subnet of network ${network.id} serves the device owner "${deviceOwner}".`
  return networkError('no_matching_subnet', `${cause} Add it to a subnet's service types, or use another network.`)
}

/** The refusal for a request whose subnet exists, but is not for this port. */
function unusable(topology: Topology, request: AddressRequest, cause: string): Error {
  return request.subnetId === undefined
    ? networkError('address_not_on_network', `IP address ${request.address} cannot be used: ${cause}.`)
    : networkError(
        'invalid_fixed_ip',
        `Subnet ${request.subnetId} cannot be used on network ${topology.network.id}: ${cause}.`,
      )
}

async function subnetFor(ctx: Context, topology: Topology, request: AddressRequest): Promise<Subnet> {
  const { subnetId, address: text } = request
  if (subnetId === undefined) {
    if (text === undefined) throw networkError('invalid_fixed_ip', 'A fixed IP needs a subnet id, an address or both.')
    if (topology.subnets.length === 0) {
      throw networkError('invalid_fixed_ip', `Network ${topology.network.id} has no subnet to hold ${text}. Add one.`)
    }
    const subnet = topology.subnets.find((candidate) => canHold(candidate, text))
    if (subnet) return subnet
    throw unusable(topology, request, `it is no host address of any subnet of network ${topology.network.id}`)
  }
  const subnet = topology.subnets.find(({ id }) => id === subnetId)
  if (!subnet) {
    const elsewhere = (await subnets.get(ctx, subnetId))?.data
    const foreign = elsewhere !== undefined && elsewhere.networkId !== topology.network.id
    if (!foreign && topology.subnets.length > 0) throw notFound('subnet', subnetId)
    throw unusable(topology, request, 'it is not one of its subnets')
  }
  return subnet
}

function isInReach({ segmentId }: Subnet, { reach }: Requester): boolean {
  return !reach || segmentId === null || reach.includes(segmentId)
}

function canHold(subnet: Subnet, text: string): boolean {
  const { family, value } = address(text)
  return family === subnet.family && contains(hostRange(geometryOf(subnet).block), value)
}

function requireUsable(topology: Topology, subnet: Subnet, request: AddressRequest, requester: Requester): void {
  if (!isInReach(subnet, requester)) {
    throw unusable(
      topology,
      request,
      `it lies on segment ${subnet.segmentId}, which host ${requester.host} does not reach`,
    )
  }
  if (!servesOnRequest(subnet, requester.deviceOwner)) {
    throw unusable(topology, request, `${subnet.cidr} is only for ${subnet.serviceTypes.join(', ')}`)
  }
  if (request.address !== undefined && !canHold(subnet, request.address)) {
    const message = `IP address ${request.address} is no host address of ${subnet.cidr}, subnet ${subnet.id}.`
    throw networkError('address_not_on_subnet', message)
  }
  if (request.address === undefined && !isOpenTo(topology, subnet, requester.deviceOwner)) {
    const message = `No more IP addresses available on network ${topology.network.id}: subnet ${subnet.cidr} is drained.`
    throw networkError('addresses_exhausted', `${message} Use another subnet, or name the address.`)
  }
}
