import { DHCP_OWNER, isSelfAddressed, type Port, type Subnet } from '../model.ts'
import { isRouted, type Topology } from '../topology/topology.ts'

/** Whether a subnet gives addresses to ports of this device owner. */
export function serves({ serviceTypes }: Subnet, deviceOwner: string): boolean {
  return serviceTypes.length === 0 || deviceOwner === DHCP_OWNER || serviceTypes.includes(deviceOwner)
}

/** A segment's subnets that serve a device owner, those with service types first. Null means not routed. */
export function eligibleSubnets(topology: Topology, segmentId: string | null, deviceOwner: string): Subnet[] {
  return topology.subnets
    .filter((subnet) => subnet.segmentId === segmentId && serves(subnet, deviceOwner))
    .sort((a, b) => Number(b.serviceTypes.length > 0) - Number(a.serviceTypes.length > 0))
}

/** What a port that names no address needs: one from each of these groups. There is one group for each family. */
export function defaultGroups(topology: Topology, segmentId: string | null, deviceOwner: string): Subnet[][] {
  const pooled = eligibleSubnets(topology, segmentId, deviceOwner).filter((subnet) => !isSelfAddressed(subnet))
  return [4, 6].map((family) => pooled.filter((subnet) => subnet.family === family)).filter((group) => group.length > 0)
}

/** The segment that a port's addresses tie it to, if they do. */
export function segmentOfAddresses({ subnets }: Topology, fixedIps: Port['fixedIps']): string | null {
  return subnets.find(({ id }) => fixedIps.some(({ subnetId }) => subnetId === id))?.segmentId ?? null
}

/** The segment whose SLAAC subnets a port is on. Without an address, that is the one that it is bound through. */
export function homeSegment(topology: Topology, port: Pick<Port, 'fixedIps' | 'boundSegmentId'>): string | null {
  return isRouted(topology) ? (segmentOfAddresses(topology, port.fixedIps) ?? port.boundSegmentId) : null
}
