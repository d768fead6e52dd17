import type { Host } from '../hosts/model.ts'
import { reaches } from '../hosts/model.ts'
import { inventories } from '../network/allocation/inventory.ts'
import { DHCP_OWNER, isSelfAddressed, MAX_ADDRESSES, type Port, ports, type Subnet } from '../network/model.ts'
import { planCreatePort, planUpdatePort } from '../network/ports/plans.ts'
import { deletePort } from '../network/ports/ports.ts'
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

/** Neutron's device id for a DHCP port that has no agent. */
const VACANT = 'reserved_dhcp_port'

/** One assignment, and what the scheduler has read about it. */
export interface ServerState {
  readonly topology: Topology
  readonly scope: Scope
  readonly group: Row<Group>
  readonly portId: string
  readonly host: Host | undefined
  readonly port: Row<Port> | undefined
}

/** Moves an assignment's port one step towards its goal: bound to the host, with an address on each served subnet. */
export async function reconcilePort(ctx: Context, server: ServerState): Promise<'changed' | 'starved' | 'unchanged'> {
  const { topology, scope, group, portId, host, port } = server
  const held = port ? portView(topology, port.data).fixedIps : []
  const served = new Set(scope.subnets.map(({ id }) => id))
  const isAutomatic = (id: string): boolean => topology.subnets.some((each) => each.id === id && isSelfAddressed(each))
  const holding = new Set(held.map((ip) => ip.subnetId))
  const lacking = host ? scope.subnets.filter(({ id }) => !holding.has(id)) : []
  const most = Math.min(ADDRESSES_PER_STEP, MAX_ADDRESSES - held.length)
  const gained = (await withRoom(ctx, topology, lacking)).slice(0, most)
  const dropped = held
    .filter((ip) => !served.has(ip.subnetId) && !isAutomatic(ip.subnetId))
    .slice(0, ADDRESSES_PER_STEP)
  const kept = held.filter((ip) => !dropped.includes(ip))
  const idle = lacking.length > 0 ? 'starved' : 'unchanged'

  // An address that names no segment would not keep the port on the scope's.
  const anchors = scope.subnets.filter(({ segmentId }) => segmentId === scope.segmentId)
  if (!anchors.some((subnet) => gained.includes(subnet) || holding.has(subnet.id))) {
    if (!port) return idle
    await deleteServerPort(ctx, portId)
    return 'changed'
  }
  const { id: networkId, projectId } = topology.network
  const wanted = {
    host: host?.name ?? '',
    deviceId: host ? `dhcp${host.id}-${networkId}` : VACANT,
    deviceOwner: DHCP_OWNER,
    // Naming the addresses also rebinds the port, in case its segment was deleted.
    fixedIps: [...kept, ...gained.map(({ id }) => ({ subnetId: id }))],
  }
  const marked = port?.data.deviceId === wanted.deviceId && port.data.deviceOwner === DHCP_OWNER
  if (gained.length + dropped.length === 0 && marked && isBound(server)) return idle
  await commitOn(ctx, [group, port ?? ports.key(portId)], (tx) =>
    port ? planUpdatePort(tx, port, wanted) : planCreatePort(tx, { ...wanted, id: portId, networkId, projectId }),
  )
  return 'changed'
}

/** A port that is already gone is not an error. */
export async function deleteServerPort(ctx: Context, id: string): Promise<void> {
  try {
    await deletePort(ctx, id)
  } catch (error) {
    if (!isRefusal(error, 'port_not_found')) throw error
  }
}

function isBound({ topology, host, port }: ServerState): boolean {
  if (port?.data.host !== (host?.name ?? '')) return false
  return !host || topology.segments.some((segment) => segment.id === port.data.boundSegmentId && reaches(host, segment))
}

async function withRoom(ctx: Context, topology: Topology, subnets: readonly Subnet[]): Promise<Subnet[]> {
  const pooled = subnets.filter((subnet) => !isSelfAddressed(subnet))
  const counts = pooled.length > 0 ? await inventories(ctx, topology, pooled) : undefined
  return subnets.filter((subnet) => isSelfAddressed(subnet) || (counts?.get(subnet.id)?.free ?? 0n) > 0n)
}
