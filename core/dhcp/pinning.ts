import { hostError } from '../hosts/errors.ts'
import { type HostView, withHeartbeats } from '../hosts/heartbeats.ts'
import { getHost, hostId, hosts, offersDhcp } from '../hosts/model.ts'
import { getTopology, type Topology } from '../network/topology/topology.ts'
import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { collect } from '../platform/store/read.ts'
import { newResource } from '../platform/store/resource.ts'
import { transact } from '../platform/store/transaction.ts'
import { runLeased } from '../platform/tasks/run.ts'
import { enqueue, type TaskType } from '../platform/tasks/task.ts'
import { assignedHosts, groups, pinId, pins, saveGroup } from './model.ts'
import { scheduleDhcp } from './schedule.ts'

/** Runs the scheduler after an admin has added or removed a host. */
export const reassignTask: TaskType<null> = {
  type: 'dhcp.reassign',
  run: (ctx, { subject }) => scheduleDhcp(ctx, subject, { byHand: true }),
}

/** The hosts that serve a network, or are pinned to it. */
export async function dhcpHostsOf(ctx: Context, networkId: string): Promise<HostView[]> {
  requireRole(ctx, 'admin', "Listing a network's DHCP agents")
  await getTopology(ctx, networkId)
  return withHeartbeats(ctx, await hosts.getMany(ctx, (await assignedOrPinned(ctx, networkId)).map(hostId).sort()))
}

/** The zones from which a network is served. Checks no access rights, and reads nothing for a network without DHCP. */
export async function zonesOfNetwork(ctx: Context, { network, subnets }: Topology): Promise<string[]> {
  if (!subnets.some((subnet) => subnet.dhcp)) return []
  const names = (await collect(groups.by(ctx, 'network', network.id))).flatMap(({ data }) => assignedHosts(data))
  const serving = await hosts.getMany(ctx, names.map(hostId))
  return [...new Set(serving.flatMap(({ data }) => data.zone ?? []))].sort()
}

/** The ids of the networks that a host serves or is pinned to, in order. */
export async function dhcpNetworksOf(ctx: Context, host: string): Promise<string[]> {
  requireRole(ctx, 'admin', "Listing a DHCP agent's networks")
  const rows = await Promise.all([collect(groups.by(ctx, 'host', host)), collect(pins.by(ctx, 'host', host))])
  return [...new Set(rows.flat().map(({ data }) => data.networkId))].sort()
}

/** Pins a host to every segment of the network that it reaches, now or later, until it is removed or cannot serve. */
export async function assignDhcp(ctx: Context, name: string, networkId: string): Promise<void> {
  requireRole(ctx, 'admin', 'Adding a network to a DHCP agent')
  const lease = await transact(ctx, async (tx) => {
    const [host] = await Promise.all([getHost(ctx, name), getTopology(ctx, networkId)])
    if (!host || !offersDhcp(host.data)) {
      throw hostError('invalid_dhcp_agent', `Host ${name} has no DHCP agent, or it is disabled. Enable it first.`)
    }
    if ((await assignedOrPinned(ctx, networkId)).includes(name)) {
      throw hostError('network_already_hosted', `Network ${networkId} is already hosted by the DHCP agent of ${name}.`)
    }
    tx.assert(host, host)
    pins.insert(tx, { ...newResource(ctx, pinId(networkId, name)), networkId, host: name })
    return enqueue(tx, reassignTask, { subject: networkId, input: null, leased: true })
  })
  await runLeased(ctx, reassignTask, lease)
}

/** The vacated assignments keep their addresses, for the host that is added or scheduled next. */
export async function unassignDhcp(ctx: Context, name: string, networkId: string): Promise<void> {
  requireRole(ctx, 'admin', 'Removing a network from a DHCP agent')
  const lease = await transact(ctx, async (tx) => {
    const pin = await pins.get(ctx, pinId(networkId, name))
    const all = await collect(groups.by(ctx, 'network', networkId))
    const assigned = all.filter(({ data }) => assignedHosts(data).includes(name))
    if (!pin && assigned.length === 0) {
      throw hostError('network_not_hosted', `Network ${networkId} is not hosted by the DHCP agent of ${name}.`)
    }
    if (pin) pins.remove(tx, pin)
    for (const row of assigned) {
      const seats = row.data.seats.map((assignment) =>
        assignment.host === name ? { ...assignment, host: null } : assignment,
      )
      saveGroup(tx, row, { ...row.data, seats, searched: false })
    }
    return enqueue(tx, reassignTask, { subject: networkId, input: null, leased: true })
  })
  await runLeased(ctx, reassignTask, lease)
}

async function assignedOrPinned(ctx: Context, networkId: string): Promise<string[]> {
  const [assigned, pinned] = await Promise.all([
    collect(groups.by(ctx, 'network', networkId)),
    collect(pins.by(ctx, 'network', networkId)),
  ])
  return [...new Set([...assigned.flatMap(({ data }) => assignedHosts(data)), ...pinned.map(({ data }) => data.host)])]
}
