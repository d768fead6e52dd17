import { address } from '../ip/address.ts'
import { type Port, ports, type Subnet, subnets } from '../network/model.ts'
import { serves } from '../network/ports/eligibility.ts'
import type { Scan } from '../platform/check/scan.ts'
import { groupBy } from '../platform/group-by.ts'
import type { Row } from '../platform/store/item.ts'
import { ipv4Of } from './floating/floating.ts'
import { floatingIps, type Vnic, vnics } from './model.ts'

// Stored data may have a VNIC or a floating address whose port was deleted, or stripped of its address, before
// held-ports.ts guarded it. Any repair gives it another address, so that is left to its owner.

export function checkLostPorts(scan: Scan): void {
  const subnetsOf = groupBy(scan.all(subnets), ({ data }) => data.networkId)
  for (const vnic of scan.all(vnics)) {
    const { id, plug, host } = vnic.data
    // Only the loss of its port leaves a VNIC on a host and unplugged.
    if (!plug && host === null) continue
    const port = plug ? scan.find(ports, plug.portId)?.data : undefined
    if (port && !lacksAddress(vnic.data, port, subnetsOf.get(port.networkId) ?? [])) continue
    const loss = port ? `an address of its port ${port.id}` : 'its port'
    const first = host === null ? 'Unplug it' : `Tear it down on host ${host}, unplug it`
    const message = `VNIC ${id} has lost ${loss}. ${first} and plug it into a network again.`
    scan.report('dangling', vnic, message, plug ? [vnic, ports.key(plug.portId)] : [vnic])
  }
  for (const floating of scan.all(floatingIps)) {
    const { id } = floating.data
    const port = scan.find(ports, id)?.data
    if (ipv4Of(port)) continue
    const message = `Floating address ${id} has lost its ${port ? 'address' : 'port'}. Release it, and create another.`
    scan.report('dangling', floating, message, [floating, ports.key(id)])
  }
}

/** A port that was made for a VNIC got an address of each family that its network had then. A user's got at least one. */
function lacksAddress({ plug }: Vnic, port: Port, ofNetwork: readonly Row<Subnet>[]): boolean {
  const offered = ofNetwork
    .map(({ data }) => data)
    .filter((subnet) => subnet.createdAt <= port.createdAt && !subnet.retiring && serves(subnet, port.deviceOwner))
    .filter(({ segmentId }) => segmentId === null || segmentId === port.boundSegmentId)
  if (!plug?.automatic) return port.allocation !== 'none' && offered.length > 0 && port.fixedIps.length === 0
  return offered.some(({ family }) => !port.fixedIps.some((ip) => address(ip.address).family === family))
}
