import type { Binding, Port } from '../model.ts'
import type { Topology } from '../topology/topology.ts'
import { UNBOUND } from './bindings/binding.ts'
import { segmentOfAddresses } from './eligibility.ts'

/** A port with the segment of its addresses. That is derived, because a network can become routed under its ports. */
export interface PortView extends Port {
  readonly segmentId: string | null
  /** Its network's DNS domain. */
  readonly networkDomain?: string
}

/** Also hides an address whose subnet is being deleted, and a binding whose segment has been. */
export function portView(topology: Topology, port: Port): PortView {
  const fixedIps = port.fixedIps.filter(({ subnetId }) => topology.subnets.some(({ id }) => id === subnetId))
  const shown = <B extends Binding>(binding: B): B =>
    binding.boundSegmentId === null || topology.segments.some(({ id }) => id === binding.boundSegmentId)
      ? binding
      : { ...binding, ...UNBOUND, downReason: `Segment ${binding.boundSegmentId} has been deleted.` }
  return Object.assign({}, shown(port), {
    fixedIps,
    inactiveBindings: port.inactiveBindings.map(shown),
    segmentId: segmentOfAddresses(topology, fixedIps),
    networkDomain: topology.network.dnsDomain || undefined,
  })
}
