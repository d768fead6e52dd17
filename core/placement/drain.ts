import { hostsOn } from '../hosts/model.ts'
import { inventories } from '../network/allocation/inventory.ts'
import {
  DHCP_OWNER,
  fabricOf,
  isSelfAddressed,
  type Port,
  ports,
  type Segment,
  type Subnet,
  segments,
  subnets,
} from '../network/model.ts'
import { isDrained } from '../network/ports/eligibility.ts'
import { addSlaacAddressesTask } from '../network/ports/follow-up.ts'
import { type PortView, portView } from '../network/ports/view.ts'
import { announce } from '../network/subnets/create.ts'
import { changeTopology } from '../network/topology/change.ts'
import type { TopologyEdit } from '../network/topology/edit.ts'
import { findTopology, isRouted, type Topology } from '../network/topology/topology.ts'
import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { isRefusal, notFound } from '../platform/errors.ts'
import { byAny, type Entries } from '../platform/store/lookup.ts'
import type { Walk } from '../platform/store/shards.ts'

// A drained subnet or segment gives out no address of its own choosing, and is offered to no scheduler for a new port.
// Nothing else about it changes, so undoing a drain restores it exactly.

export type DrainKind = 'subnet' | 'segment'

/** A subnet or a segment, drained or not, with what its subnets hold. */
export interface Drain {
  readonly kind: DrainKind
  readonly target: Subnet | Segment
  /** `drained` here includes the segment's drain. `held` leaves out the addresses of DHCP servers. */
  readonly subnets: readonly { readonly subnet: Subnet; readonly drained: boolean; readonly held: bigint }[]
}

/** Drains a subnet or a segment, or undoes that. Once it returns, no port draws an address against it. */
export async function setDrained(ctx: Context, kind: DrainKind, id: string, drained: boolean): Promise<Drain> {
  requireRole(ctx, 'admin', `Draining a ${kind}`)
  const { topology, target } = await locate(ctx, kind, id)
  if (target.drained === drained) return describe(ctx, kind, topology, target)
  try {
    await changeTopology(ctx, target.networkId, (edit, visible) => {
      const current = targetIn(visible, kind, id)
      if (current.drained === drained) return
      if ('cidr' in current) storeSubnet(edit, { ...current, drained })
      else edit.segments.update({ ...current, drained })
    })
  } catch (error) {
    throw isRefusal(error, 'network_not_found') ? notFound(kind, id) : error
  }
  return getDrain(ctx, kind, id)
}

function storeSubnet(edit: TopologyEdit, subnet: Subnet): void {
  // An update also unstages the subnet, so the bulk request's task will skip it.
  if (edit.subnets.row(subnet.id).bulkId) announce(edit, subnet)
  else if (!subnet.drained && isSelfAddressed(subnet)) edit.followUp(addSlaacAddressesTask, subnet.id)
  edit.subnets.update(subnet)
}

export async function getDrain(ctx: Context, kind: DrainKind, id: string): Promise<Drain> {
  requireRole(ctx, 'admin', `Showing a ${kind}'s drain`)
  const { topology, target } = await locate(ctx, kind, id)
  return describe(ctx, kind, topology, target)
}

/** The ports that have an address there or are bound through it, in order of id. DHCP servers leave by themselves. */
export async function* remainingPorts(
  ctx: Context,
  kind: DrainKind,
  id: string,
  walk: Walk = {},
): AsyncGenerator<PortView> {
  requireRole(ctx, 'admin', `Showing a ${kind}'s drain`)
  const { topology, target } = await locate(ctx, kind, id)
  const own = new Set(subnetsOf(topology, target).map((subnet) => subnet.id))
  const remains = (port: Port): boolean =>
    port.deviceOwner !== DHCP_OWNER &&
    (port.fixedIps.some(({ subnetId }) => own.has(subnetId)) || (kind === 'segment' && port.boundSegmentId === id))
  const entries = [...[...own].map((each) => ['subnet', each] as const), ...(await bindingsTo(ctx, topology, target))]
  for await (const { data } of byAny(ctx, ports, entries, walk)) if (remains(data)) yield portView(topology, data)
}

/** Where to look for the ports that are bound through a segment. A rack has few hosts, but a tunnel may have them all. */
async function bindingsTo(
  ctx: Context,
  topology: Topology,
  target: Subnet | Segment,
): Promise<Entries<'host' | 'network'>> {
  if ('cidr' in target) return []
  if (!isRouted(topology) || target.physicalNetwork === null) return [['network', target.networkId]]
  return (await hostsOn(ctx, fabricOf(target))).map(({ name }) => ['host', name])
}

async function describe(ctx: Context, kind: DrainKind, topology: Topology, target: Subnet | Segment): Promise<Drain> {
  const own = subnetsOf(topology, target)
  const counted = await inventories(ctx, topology, own)
  const subnets = own.map((subnet) => {
    const { used = 0n, dhcp = 0n } = counted.get(subnet.id) ?? {}
    return { subnet, drained: isDrained(topology, subnet), held: used - dhcp }
  })
  return { kind, target, subnets }
}

/** A subnet that names no segment belongs to one only if the network has no other. */
function subnetsOf(topology: Topology, target: Subnet | Segment): Subnet[] {
  if ('cidr' in target) return [target]
  return topology.subnets.filter(({ segmentId }) => segmentId === target.id || topology.segments.length === 1)
}

async function locate(
  ctx: Context,
  kind: DrainKind,
  id: string,
): Promise<{ topology: Topology; target: Subnet | Segment }> {
  const { networkId } = (await (kind === 'subnet' ? subnets : segments).require(ctx, id)).data
  const topology = await findTopology(ctx, networkId)
  if (!topology) throw notFound(kind, id)
  return { topology, target: targetIn(topology, kind, id) }
}

function targetIn(topology: Topology | undefined, kind: DrainKind, id: string): Subnet | Segment {
  const target = topology?.[`${kind}s`].find((each) => each.id === id)
  if (!target) throw notFound(kind, id)
  return target
}
