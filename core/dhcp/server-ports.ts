import type { Host } from '../hosts/model.ts'
import { reaches } from '../hosts/model.ts'
import { inventories } from '../network/allocation/inventory.ts'
import { DHCP_OWNER, isSelfAddressed, MAX_ADDRESSES, type Port, ports, type Subnet } from '../network/model.ts'
import { deletePort, planCreatePort, planUpdatePort } from '../network/ports/ports.ts'
import { portView } from '../network/ports/view.ts'
import type { Topology } from '../network/topology/topology.ts'
import type { Context } from '../platform/context.ts'
import { isRefusal } from '../platform/errors.ts'
import type { Row } from '../platform/store/item.ts'
import { commitOn } from './commit.ts'
import type { Group } from './model.ts'
import type { Scope } from './scopes.ts'

/** A port may have an address on each of very many subnets. One transaction adds or drops at most this many. */
const ADDRESSES_PER_STEP = 8

/** Neutron's mark on a port that waits for a new agent. */
const VACANT = 'reserved_dhcp_port'

/** One seat, and all that is known about it. */
export interface Post {
  readonly topology: Topology
  readonly scope: Scope
  readonly group: Row<Group>
  readonly portId: string
  readonly host: Host | undefined
  readonly port: Row<Port> | undefined
}

/** Takes one step towards the port that a seat should have: on its host, with an address on each subnet it serves. */
export async function tendPort(ctx: Context, post: Post): Promise<'changed' | 'starved' | 'settled'> {
  const { topology, scope, group, portId, host, port } = post
  const held = port ? portView(topology, port.data).fixedIps : []
  const served = new Set(scope.subnets.map(({ id }) => id))
  const automatic = new Set(topology.subnets.filter(isSelfAddressed).map(({ id }) => id))
  const holding = new Set(held.map((ip) => ip.subnetId))
  const lacking = host ? scope.subnets.filter(({ id }) => !holding.has(id)) : []
  const gained = (await withRoom(ctx, topology, lacking)).slice(
    0,
    Math.min(ADDRESSES_PER_STEP, MAX_ADDRESSES - held.length),
  )
  const dropped = held
    .filter((ip) => !served.has(ip.subnetId) && !automatic.has(ip.subnetId))
    .slice(0, ADDRESSES_PER_STEP)
  const kept = held.filter((ip) => !dropped.includes(ip))
  const atRest = lacking.length > 0 ? 'starved' : 'settled'

  if (gained.length === 0 && !kept.some((ip) => served.has(ip.subnetId))) {
    if (!port) return atRest
    await deleteServerPort(ctx, portId)
    return 'changed'
  }
  const { id: networkId, projectId } = topology.network
  const wanted = {
    host: host?.name ?? '',
    deviceId: host ? `dhcp${host.id}-${networkId}` : VACANT,
    deviceOwner: DHCP_OWNER,
    // Naming the addresses also has the port bound afresh, should its segment have gone.
    fixedIps: [...kept, ...gained.map(({ id }) => ({ subnetId: id }))],
  }
  const marked = port?.data.deviceId === wanted.deviceId && port.data.deviceOwner === DHCP_OWNER
  if (gained.length + dropped.length === 0 && marked && isBound(post)) return atRest
  await commitOn(ctx, [group, port ?? ports.key(portId)], (tx) =>
    port ? planUpdatePort(tx, port, wanted) : planCreatePort(tx, { ...wanted, id: portId, networkId, projectId }),
  )
  return 'changed'
}

/** One that is gone already is no error. */
export async function deleteServerPort(ctx: Context, id: string): Promise<void> {
  try {
    await deletePort(ctx, id)
  } catch (error) {
    if (!isRefusal(error, 'port_not_found')) throw error
  }
}

function isBound({ topology, host, port }: Post): boolean {
  if (port?.data.host !== (host?.name ?? '')) return false
  return !host || topology.segments.some((segment) => segment.id === port.data.boundSegmentId && reaches(host, segment))
}

async function withRoom(ctx: Context, topology: Topology, subnets: readonly Subnet[]): Promise<Subnet[]> {
  const pooled = subnets.filter((subnet) => !isSelfAddressed(subnet))
  const counts = pooled.length > 0 ? await inventories(ctx, topology, pooled) : undefined
  return subnets.filter((subnet) => isSelfAddressed(subnet) || (counts?.get(subnet.id)?.free ?? 0n) > 0n)
}
