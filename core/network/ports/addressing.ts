import { refusal } from '../../platform/errors.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { Allocator, type Holder } from '../allocation/allocator.ts'
import { networkError } from '../errors.ts'
import {
  DHCP_OWNER,
  type FixedIp,
  isSelfAddressed,
  isUnpinned,
  MAX_ADDRESSES,
  type Port,
  type Segment,
  type Subnet,
} from '../model.ts'
import { isRouted, type Topology } from '../topology/topology.ts'
import { type AddressRequest, noMatchingSubnet, resolveRequests, selfAssigned } from './address-requests.ts'
import { reportOf } from './bindings/hosts.ts'
import { defaultGroups, eligibleSubnets, segmentOfAddresses } from './eligibility.ts'
import { planRelease, subnetIn } from './release.ts'

/** A new address takes up to three of a transaction's 100 writes. In a fragmented lane it takes more, so fewer fit. */
export const MAX_NEW_ADDRESSES = 24

export type AddressedPort = Pick<Port, 'id' | 'mac' | 'deviceOwner' | 'host' | 'boundSegmentId' | 'fixedIps'>

/** Works out one port's addresses and binding, within a transaction that holds the network's guard. */
export class Addressing {
  fixedIps: readonly FixedIp[]
  private readonly tx: Transaction
  private readonly topology: Topology
  private readonly port: AddressedPort
  private readonly allocator: Allocator
  private readonly holder: Holder

  /** `port` is the port as it will be, but with the addresses that it has now. */
  constructor(tx: Transaction, topology: Topology, port: AddressedPort) {
    this.tx = tx
    this.topology = topology
    this.port = port
    this.fixedIps = port.fixedIps
    this.allocator = Allocator.of(tx)
    this.holder = { portId: port.id, dhcp: port.deviceOwner === DHCP_OWNER }
  }

  /** One address of each family. On a routed network they come from the first segment in reach that has them all. */
  async drawDefaults(): Promise<void> {
    const { topology, port } = this
    if (topology.subnets.length === 0) return
    const segmentIds = isRouted(topology) ? (await this.requireConnected()).map(({ id }) => id) : [null]
    const eligible = segmentIds.filter((id) => eligibleSubnets(topology, id, port.deviceOwner).length > 0)
    if (eligible.length === 0) throw noMatchingSubnet(topology, port.deviceOwner)
    const full: Subnet[] = []
    for (const segmentId of eligible) {
      const groups = defaultGroups(topology, segmentId, port.deviceOwner)
      if (groups.some((group) => group.length === 0)) continue
      const chosen = await Promise.all(groups.map((group) => this.allocator.choose(group, this.holder)))
      if (chosen.every((fixedIp) => fixedIp !== undefined)) {
        for (const fixedIp of chosen) await this.take(fixedIp)
        return this.selfAddress(segmentId)
      }
      full.push(...groups.filter((_, n) => !chosen[n]).flat())
    }
    throw full.length > 0 ? await this.exhausted(full) : this.drained()
  }

  /** Gives the port exactly these addresses, plus the SLAAC addresses of their segment. */
  async set(requests: readonly AddressRequest[]): Promise<void> {
    const { topology, port } = this
    const reach = port.host && isRouted(topology) ? (await this.requireConnected()).map(({ id }) => id) : undefined
    const wanted = await resolveRequests(this.tx.ctx, topology, requests, { ...port, held: this.fixedIps, reach })
    requireFew(wanted.length, wanted.filter(({ held }) => !held).length)
    const pinned = wanted.find(({ subnet }) => subnet.segmentId !== null)?.subnet.segmentId ?? null
    if (pinned && reach && !reach.includes(pinned)) throw this.outOfReach(pinned)
    const segmentId = pinned ?? (reach ? await this.hostSegment() : null)
    const stays = ({ subnetId, address }: FixedIp): boolean => {
      const subnet = this.subnet(subnetId)
      const automatic = isSelfAddressed(subnet) && !isUnpinned(subnet)
      return automatic ? subnet.segmentId === segmentId : wanted.some((each) => each.address === address)
    }
    const leaving = this.fixedIps.filter((fixedIp) => !stays(fixedIp))
    const added = wanted.filter(({ subnet, held }) => !held && !isSelfAddressed(subnet))
    // Explicit addresses go first, so that no automatic one takes them. Releases go last, so none is reused at once.
    for (const { subnet, address } of added) if (address) await this.take({ subnetId: subnet.id, address })
    for (const { subnet } of added.filter(({ address }) => !address)) {
      const fixedIp = await this.allocator.choose([subnet], this.holder)
      if (!fixedIp) throw await this.exhausted([subnet])
      await this.take(fixedIp)
    }
    await this.release(leaving)
    for (const { subnet } of wanted) if (isSelfAddressed(subnet)) await this.takeOwn(subnet)
    await this.selfAddress(segmentId)
  }

  /** Gives the port the address that follows from its MAC on each SLAAC subnet of the segment where it has none. */
  async selfAddress(segmentId: string | null): Promise<void> {
    for (const subnet of eligibleSubnets(this.topology, segmentId, this.port.deviceOwner).filter(isSelfAddressed)) {
      // The segment's drain does not count: a port that is in the rack all the same needs all of its families.
      if (!subnet.drained || this.holder.dhcp) await this.takeOwn(subnet)
    }
  }

  /** Recomputes the port's SLAAC addresses after its MAC has changed. */
  async followMac(): Promise<void> {
    for (const fixedIp of this.fixedIps) {
      const subnet = this.subnet(fixedIp.subnetId)
      if (!isSelfAddressed(subnet) || this.ownAddress(subnet).address === fixedIp.address) continue
      await this.release([fixedIp])
      await this.take(this.ownAddress(subnet))
    }
  }

  /** The segment through which the host reaches the port. Refuses a host that cannot reach the port's addresses. */
  async bind(): Promise<string | null> {
    if (!this.port.host) return null
    const pinned = segmentOfAddresses(this.topology, this.fixedIps)
    if (pinned === null) return this.hostSegment()
    if ((await this.requireConnected()).some(({ id }) => id === pinned)) return pinned
    throw this.outOfReach(pinned)
  }

  /** The segments with subnets that the host reaches. On a routed network there must be one. */
  async requireConnected(): Promise<Segment[]> {
    const { topology, port } = this
    const usable = (await this.reached()).filter(({ id }) => topology.subnets.some(({ segmentId }) => segmentId === id))
    if (usable.length > 0) return usable
    const cause = `Host ${port.host} reaches no segment of routed network ${topology.network.id} that has a subnet.`
    throw networkError('host_not_connected', `${cause} Check the bridge mappings that it reports.`)
  }

  /** For a port whose addresses name no segment: the one it is bound to, or else the best that the host reaches. */
  private async hostSegment(): Promise<string | null> {
    const ids = (await this.reached()).map(({ id }) => id)
    const withSubnet = ids.find((id) => this.topology.subnets.some(({ segmentId }) => segmentId === id))
    return ids.find((id) => id === this.port.boundSegmentId) ?? withSubnet ?? ids[0] ?? null
  }

  private async reached(): Promise<Segment[]> {
    const report = await reportOf(this.tx, this.port.host)
    return this.topology.segments.filter((segment) => report?.reaches(segment))
  }

  private async take(fixedIp: FixedIp): Promise<void> {
    await this.allocator.take(this.subnet(fixedIp.subnetId), fixedIp.address, this.holder)
    this.fixedIps = [...this.fixedIps, fixedIp]
  }

  private async takeOwn(subnet: Subnet): Promise<void> {
    if (!this.fixedIps.some(({ subnetId }) => subnetId === subnet.id)) await this.take(this.ownAddress(subnet))
  }

  private async release(fixedIps: readonly FixedIp[]): Promise<void> {
    const { network, subnets } = this.topology
    await planRelease(this.tx, subnets, { ...this.holder, networkId: network.id, fixedIps })
    this.fixedIps = this.fixedIps.filter((other) => !fixedIps.includes(other))
  }

  private ownAddress(subnet: Subnet): FixedIp {
    return { subnetId: subnet.id, address: selfAssigned(subnet, this.port.mac) }
  }

  private subnet(id: string): Subnet {
    return subnetIn(this.topology.subnets, id)
  }

  private async exhausted(full: readonly Subnet[]): Promise<Error> {
    await this.allocator.confirmFull()
    const which =
      full.length === 1 ? `subnet ${full[0]?.cidr} is full` : `all ${full.length} subnets for this port are full`
    const message = `No more IP addresses available on network ${this.topology.network.id}: ${which}.`
    return networkError('addresses_exhausted', `${message} Release an address, widen a pool or add a subnet.`)
  }

  private drained(): Error {
    const message = `No more IP addresses available on network ${this.topology.network.id}: the subnets for this port are drained.`
    return networkError('addresses_exhausted', `${message} Choose a host in another rack, or undo the drain.`)
  }

  private outOfReach(segmentId: string): Error {
    const cause = `Host ${this.port.host} does not reach segment ${segmentId}, where the addresses of port ${this.port.id} lie.`
    return networkError('host_cannot_reach_addresses', `${cause} Choose a host that does, or give it new fixed IPs.`)
  }
}

function requireFew(all: number, added: number): void {
  if (all <= MAX_ADDRESSES && added <= MAX_NEW_ADDRESSES) return
  const limit = `A port may have up to ${MAX_ADDRESSES} addresses, and gain up to ${MAX_NEW_ADDRESSES} in one request`
  throw refusal('invalid', `${limit}; this one asks for ${all}, of which ${added} are new.`)
}
