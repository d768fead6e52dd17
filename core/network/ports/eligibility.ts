import { DHCP_OWNER, isSelfAddressed, isUnpinned, type Port, ROUTED_SERVICE, type Subnet } from '../model.ts'
import { isRouted, type Topology } from '../topology/topology.ts'

/** Whether a subnet gives addresses to ports of this device owner. */
export function serves({ serviceTypes }: Subnet, deviceOwner: string): boolean {
  return serviceTypes.length === 0 || deviceOwner === DHCP_OWNER || serviceTypes.includes(deviceOwner)
}

/** The same, for a port that names the subnet or one of its addresses. `network:routed` alone restricts no owner. */
export function servesOnRequest(subnet: Subnet, deviceOwner: string): boolean {
  const unrestricted = isUnpinned(subnet) && subnet.serviceTypes.every((type) => type === ROUTED_SERVICE)
  return unrestricted || serves(subnet, deviceOwner)
}

/** Whether a subnet is out of automatic allocation: it is drained itself, or every segment that it lies on is. */
export function isDrained({ segments }: Pick<Topology, 'segments'>, subnet: Subnet): boolean {
  const spanned = segments.filter(({ id }) => id === (subnet.segmentId ?? id))
  return subnet.drained || (spanned.length > 0 && spanned.every(({ drained }) => drained))
}

/** A segment's subnets that serve a device owner, those with service types first. Null means not routed. */
export function eligibleSubnets(topology: Topology, segmentId: string | null, deviceOwner: string): Subnet[] {
  return topology.subnets
    .filter((subnet) => subnet.segmentId === segmentId && serves(subnet, deviceOwner))
    .sort((a, b) => Number(b.serviceTypes.length > 0) - Number(a.serviceTypes.length > 0))
}

/** Whether a port may be given an address of the subnet's choosing. DHCP servers outlast a drain, so theirs always may. */
export function isOpenTo(topology: Topology, subnet: Subnet, deviceOwner: string): boolean {
  return deviceOwner === DHCP_OWNER || !isDrained(topology, subnet)
}

/**
 * What a port that names no address needs: one from each of these groups. There is one group for each family that SLAAC
 * does not provide. It is empty if all of the family's subnets are drained, so that no port silently loses a family.
 */
export function defaultGroups(topology: Topology, segmentId: string | null, deviceOwner: string): Subnet[][] {
  const eligible = eligibleSubnets(topology, segmentId, deviceOwner)
  return [4, 6].flatMap((family) => {
    const offered = eligible.filter((subnet) => subnet.family === family)
    const open = offered.filter((subnet) => isOpenTo(topology, subnet, deviceOwner))
    const pooled = open.filter((subnet) => !isSelfAddressed(subnet))
    return offered.length === 0 || (open.length > 0 && pooled.length === 0) ? [] : [pooled]
  })
}

/** The segment that a port's addresses tie it to, if they do. */
export function segmentOfAddresses({ subnets }: Topology, fixedIps: Port['fixedIps']): string | null {
  const pins = ({ id, segmentId }: Subnet): boolean =>
    segmentId !== null && fixedIps.some(({ subnetId }) => subnetId === id)
  return subnets.find(pins)?.segmentId ?? null
}

/** The segment whose SLAAC subnets a port is on. Without an address, that is the one that it is bound through. */
export function homeSegment(topology: Topology, port: Pick<Port, 'fixedIps' | 'boundSegmentId'>): string | null {
  return isRouted(topology) ? (segmentOfAddresses(topology, port.fixedIps) ?? port.boundSegmentId) : null
}
