import type { Cloud } from '../../../openstack/cloud.ts'
import type { Ipv4Inventory } from '../../../openstack/placement.ts'
import { hostsOn } from '../../hosts/mapping.ts'
import { address } from '../../ip/address.ts'
import { DHCP_OWNER, fabricOf, type Subnet, segments } from '../../network/model.ts'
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
  const subnets = (topology?.subnets ?? []).filter(
    (subnet) => subnet.segmentId === segmentId && subnet.family === 4 && subnet.pools.length > 0,
  )
  if (!segment || subnets.length === 0) {
    await placement.delete(segmentId)
    await nova?.delete(segmentId)
    return false
  }
  await placement.put(segmentId, await inventoryOf(ctx, subnets))
  const enabled = nova ? (await hostsOn(ctx, fabricOf(segment))).filter((host) => host.enabled) : []
  const names = enabled.map((host) => host.name)
  await placement.associate(segmentId, nova ? await nova.put(segmentId, names) : segmentId)
  return true
}

/** Neutron's figures: the gateway is counted and reserved, and so is one address a subnet for DHCP. */
async function inventoryOf(ctx: Context, subnets: readonly Subnet[]): Promise<Ipv4Inventory> {
  let [total, reserved] = [0, 0]
  for (const { pools, gateway, dhcp } of subnets) {
    for (const { start, end } of pools) total += Number(address(end).value - address(start).value) + 1
    total += Number(gateway !== null)
    reserved += Number(gateway !== null) + Number(dhcp)
  }
  const ids = new Set(subnets.map((subnet) => subnet.id))
  for await (const port of listPorts(ctx, { subnetId: [...ids] })) {
    if (countsAsReserved(port.deviceOwner)) reserved += port.fixedIps.filter((ip) => ids.has(ip.subnetId)).length
  }
  total = Math.min(total, MAX_TOTAL)
  return { total, reserved: Math.min(reserved, total) }
}
