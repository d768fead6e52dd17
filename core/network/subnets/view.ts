import { isSharedWith } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Subnet } from '../model.ts'
import type { Topology } from '../topology/topology.ts'
import { allRoutes } from './placement.ts'

/** A subnet with what is derived from its network: whether it is shared with the caller, and the routes to other segments. */
export interface SubnetView extends Subnet {
  readonly shared: boolean
}

export function subnetView(ctx: Context, topology: Topology, subnet: Subnet): SubnetView {
  return {
    ...subnet,
    shared: isSharedWith(topology.network, ctx.caller.projectId),
    hostRoutes: allRoutes(topology, subnet),
  }
}
