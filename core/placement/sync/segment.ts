import type { Cloud } from '../../../openstack/cloud.ts'
import type { Ipv4Inventory } from '../../../openstack/placement.ts'
import { hostsOn } from '../../hosts/model.ts'
import { totalSize } from '../../ip/range.ts'
import { geometryOf } from '../../network/allocation/lane.ts'
import { DHCP_OWNER, fabricOf, type Segment, type Subnet, segments } from '../../network/model.ts'
import { isDrained } from '../../network/ports/eligibility.ts'
import { listPorts } from '../../network/ports/lists.ts'
import { findTopology } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'

/** Placement stores 32-bit integers. */
const MAX_TOTAL = 2 ** 31 - 1

/** Neutron leaves instances' ports for Nova to account for, and allows for DHCP by the subnet. */
export function countsAsReserved(deviceOwner: string): boolean {
  return !deviceOwner.startsWith('compute:') && deviceOwner !== DHCP_OWNER
}

/**
 * Makes Placement and Nova show a segment as it is now, and returns whether it has a provider. It sends the whole
 * state and never a difference, so one run makes up for any number of missed ones.
 */
export async function syncSegment(ctx: Context, { placement, nova }: Cloud, segmentId: string): Promise<boolean> {
  const segment = (await segments.get(ctx, segmentId))?.data
  const topology = segment && (await findTopology(ctx, segment.networkId))
  const subnets = (topology?.subnets ?? []).filter((subnet) => subnet.segmentId === segmentId)
  // Nova fails every boot on a network if one segment with a subnet has no provider, whatever that subnet can give.
  if (!segment || subnets.length === 0) {
    await placement.delete(segmentId)
    await nova?.delete(segmentId)
    return false
  }
  await placement.put(segmentId, await inventoryOf(ctx, segment, subnets))
  const enabled = nova ? (await hostsOn(ctx, fabricOf(segment))).filter((host) => host.enabled) : []
  const names = enabled.map((host) => host.name)
  await placement.associate(segmentId, nova ? await nova.put(segmentId, names) : segmentId)
  return true
}

/**
 * Neutron's figures: the gateway is counted and reserved, and so is one address a subnet for DHCP. All of a drained
 * subnet is reserved. Without an IPv4 pool there is no inventory, since Placement refuses a total of 0.
 */
async function inventoryOf(ctx: Context, segment: Segment, all: readonly Subnet[]): Promise<Ipv4Inventory | undefined> {
  const subnets = all.filter(({ family, pools }) => family === 4 && pools.length > 0)
  if (subnets.length === 0) return undefined
  const open = new Set<string>()
  let [total, reserved] = [0, 0]
  for (const subnet of subnets) {
    const gateways = Number(subnet.gateway !== null)
    const size = Number(totalSize(geometryOf(subnet).pools)) + gateways
    const drained = isDrained({ segments: [segment] }, subnet)
    total += size
    reserved += drained ? size : gateways + Number(subnet.dhcp)
    if (!drained) open.add(subnet.id)
  }
  for await (const port of listPorts(ctx, { subnetId: [...open] })) {
    if (countsAsReserved(port.deviceOwner)) reserved += port.fixedIps.filter((ip) => open.has(ip.subnetId)).length
  }
  total = Math.min(total, MAX_TOTAL)
  return { total, reserved: Math.min(reserved, total) }
}
