import type { Port } from '../model.ts'
import type { Topology } from '../topology/topology.ts'
import { segmentOfAddresses } from './eligibility.ts'

/** A port with the segment of its addresses. That is derived, because a network can become routed under its ports. */
export interface PortView extends Port {
  readonly segmentId: string | null
}

/** Also hides an address whose subnet is being deleted, and a binding whose segment has been. */
export function portView(topology: Topology, port: Port): PortView {
  const fixedIps = port.fixedIps.filter(({ subnetId }) => topology.subnets.some(({ id }) => id === subnetId))
  const bound = port.boundSegmentId !== null && topology.segments.some(({ id }) => id === port.boundSegmentId)
  return {
    ...port,
    fixedIps,
    boundSegmentId: bound ? port.boundSegmentId : null,
    segmentId: segmentOfAddresses(topology, fixedIps),
  }
}
