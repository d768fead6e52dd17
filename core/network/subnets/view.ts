import type { Subnet } from '../model.ts'
import type { Topology } from '../topology/topology.ts'
import { allRoutes } from './placement.ts'

/** A subnet with what is derived from its network: whether it is shared, and the routes to other segments. */
export interface SubnetView extends Subnet {
  readonly shared: boolean
}

export function subnetView(topology: Topology, subnet: Subnet): SubnetView {
  return { ...subnet, shared: topology.network.shared, hostRoutes: allRoutes(topology, subnet) }
}
