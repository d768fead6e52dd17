import { type Context, nearDeadline } from '../../platform/context.ts'
import { charge } from '../../platform/quota/usage.ts'
import { sumOf } from '../../platform/store/item.ts'
import { chunks, snapshotRows } from '../../platform/store/read.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import type { TaskType } from '../../platform/tasks/task.ts'
import { dropLanes } from '../allocation/inventory.ts'
import { laneKey } from '../allocation/lane.ts'
import { releaseSegmentation } from '../allocation/segmentation.ts'
import { ports, type Subnet, subnets } from '../model.ts'
import { releasePrefix } from '../pools/prefixes.ts'
import { refreshPorts, unlessGone } from '../ports/follow-up.ts'
import { deletePort } from '../ports/ports.ts'
import { changeTopology } from '../topology/change.ts'
import type { TopologyEdit } from '../topology/edit.ts'
import { followTopology } from '../topology/hooks.ts'
import { loadState, type Members, topologyOf } from '../topology/topology.ts'

// Deleting a subnet or a network can take more writes than a transaction holds. So the delete only marks it as
// retiring, which hides it and stops new allocations, and these tasks remove it, dependants first. Nothing is removed
// while something still refers to it. A repeated task may find a new resource with the same id, so each step first
// checks that what it removes is retiring.

const SEGMENTS_AT_ONCE = 4

export const retireSubnetTask: TaskType<null> = {
  type: 'subnet.retire',
  async run(ctx, { subject }) {
    const subnet = (await subnets.get(ctx, subject))?.data
    if (!subnet?.retiring) return undefined
    if (await refreshPorts(ctx, ports.by(ctx, 'subnet', subnet.id), () => true)) return 'more'
    await removeSubnet(ctx, subnet)
    await followTopology(ctx, subnet.networkId)
    return undefined
  },
}

export const retireNetworkTask: TaskType<null> = {
  type: 'network.retire',
  async run(ctx, { subject: networkId }) {
    await followTopology(ctx, networkId)
    const state = await loadState(ctx, networkId)
    if (!state?.members.network.data.retiring) return undefined
    for await (const { data: port } of ports.by(ctx, 'dhcp', networkId)) {
      await deletePort(ctx, port.id).catch(unlessGone)
      if (nearDeadline(ctx)) return 'more'
    }
    const stored = topologyOf(state.members)
    for (const [n, subnet] of stored.subnets.entries()) {
      if (n > 0 && nearDeadline(ctx)) return 'more'
      await removeSubnet(ctx, subnet)
    }
    for (const [n, group] of chunks(stored.segments, SEGMENTS_AT_ONCE).entries()) {
      if (n > 0 && nearDeadline(ctx)) return 'more'
      await changeTopology(ctx, networkId, (edit) => {
        for (const segment of group.filter(({ id }) => edit.segments.rows.has(id))) {
          edit.segments.delete(segment.id)
          releaseSegmentation(edit.tx, segment)
        }
      })
    }
    await changeTopology(ctx, networkId, async (edit) => {
      if (sumOf(await edit.readCounts(edit.guardKeys), 'ports') > 0) throw stillHeld('network', networkId)
      edit.deleteNetwork('remove')
      charge(edit.tx, stored.network.projectId, 'network', -1)
    })
    return undefined
  },
}

/** Takes a subnet out of its topology, and gives back its prefix and its quota. */
export async function dropSubnet(edit: TopologyEdit, subnet: Subnet, how: 'remove' | 'erase'): Promise<void> {
  edit.subnets.delete(subnet.id, how)
  await releasePrefix(edit.tx, subnet)
  charge(edit.tx, subnet.projectId, 'subnet', -1)
}

async function removeSubnet(ctx: Context, subnet: Subnet): Promise<void> {
  const isRetiring = (members: Members | undefined): boolean =>
    members?.subnets.some(({ data }) => data.id === subnet.id && (data.retiring || members.network.data.retiring)) ??
    false
  if (!(await isEmpty(ctx, subnet))) throw stillHeld('subnet', subnet.id)
  // The network's task and the subnet's may both run this, and one may finish while the other is stalled.
  await dropLanes(ctx, subnet, async () => isRetiring((await loadState(ctx, subnet.networkId))?.members))
  const committed = await subnets.get(ctx, subnet.id)
  await changeTopology(ctx, subnet.networkId, async (edit) => {
    if (!isRetiring(edit.members)) return
    const row = edit.subnets.row(subnet.id)
    // The bulk request may still commit, so only its own task may erase the subnet.
    if (row.bulkId && !committed) throw new Error(`A bulk request still holds on to subnet ${subnet.id}.`)
    await dropSubnet(edit, subnet, 'remove')
  }).catch(unlessGone)
}

/** Stays true once it is, since a retiring subnet gives out no address. */
async function isEmpty(ctx: Context, subnet: Subnet): Promise<boolean> {
  const keys = EVERY_SLOT.map((lane) => laneKey(subnet, lane))
  return sumOf(await snapshotRows(ctx, keys), 'used') === 0
}

/** A port was written during the listing, or is staged by a bulk request. The next attempt deals with it. */
function stillHeld(kind: string, id: string): Error {
  return new Error(`A port still holds on to ${kind} ${id}.`)
}
