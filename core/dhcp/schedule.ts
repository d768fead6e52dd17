import { isDeepStrictEqual } from 'node:util'
import { withHeartbeats } from '../hosts/heartbeats.ts'
import { hostId, hosts } from '../hosts/model.ts'
import { dhcpSettings } from '../hosts/settings.ts'
import { type Port, ports } from '../network/model.ts'
import { findTopology, type Topology } from '../network/topology/topology.ts'
import { type Context, elevated } from '../platform/context.ts'
import { isRefusal } from '../platform/errors.ts'
import type { Row } from '../platform/store/item.ts'
import { collect } from '../platform/store/read.ts'
import { backOff } from '../platform/store/retry.ts'
import { planAssignments, type Rules, type Trigger, withoutAssignments } from './assignments.ts'
import { commitOn, Outdated } from './commit.ts'
import {
  assignedHosts,
  emptyGroup,
  type Group,
  groupId,
  groups,
  type Pin,
  pins,
  removeGroup,
  saveGroup,
} from './model.ts'
import { type Scope, scopesOf } from './scopes.ts'
import { deleteServerPort, reconcilePort } from './server-ports.ts'

// The scheduler reads a network, repairs what is wrong, and stops only after a read that finds nothing wrong. That last
// read makes races safe. Whoever changes a host or a subnet writes first and reads the groups afterwards, and the
// scheduler writes a group first and reads hosts and subnets afterwards, so one of the two sees the other's write.

interface State {
  readonly groups: readonly Row<Group>[]
  readonly pins: readonly Row<Pin>[]
  /** Missing once the network is gone. */
  readonly topology: Topology | undefined
  readonly ports: ReadonlyMap<string, Row<Port>>
  readonly rules: Rules
}

/** The topology has changed too, and what to do about that cannot be told from a few groups. */
class NeedsWholeNetwork extends Error {}

/** A refusal means that a race was lost, unless it keeps coming. */
const MAX_REFUSALS = 8

/**
 * Brings a network's DHCP servers and their ports in line with its topology and the live hosts. When nothing needs
 * changing it writes nothing, and reads no host but those that serve the network or could fill a new gap.
 */
export async function scheduleDhcp(caller: Context, networkId: string, trigger: Trigger = {}): Promise<void> {
  const ctx = elevated(caller)
  for (let setbacks = 0, refusals = 0; ; ) {
    try {
      if (!(await reconcile(ctx, await readState(ctx, networkId, trigger)))) return
      if (ctx.clock.now() >= ctx.deadline) throw new Outdated()
    } catch (error) {
      if (error instanceof NeedsWholeNetwork) return scheduleDhcp(ctx, networkId, { ...trigger, segmentIds: undefined })
      const refused = isRefusal(error) && error.code !== 'lease_lost' && error.kind !== 'unavailable'
      if (refused ? ++refusals > MAX_REFUSALS : !(error instanceof Outdated)) throw error
      await backOff(ctx, ++setbacks, error as Error)
    }
  }
}

async function readState(ctx: Context, networkId: string, trigger: Trigger): Promise<State> {
  // Groups are read first: a write that finds its group unchanged is then based on data no older than the group.
  const groupIds = trigger.segmentIds?.map((segmentId) => groupId(networkId, segmentId))
  const groupRows = await (groupIds ? groups.getMany(ctx, groupIds) : collect(groups.by(ctx, 'network', networkId)))
  const portIds = groupRows.flatMap((row) => row.data.seats.map((assignment) => assignment.portId))
  const [pinRows, topology, portRows, settings] = await Promise.all([
    collect(pins.by(ctx, 'network', networkId)),
    findTopology(ctx, networkId),
    ports.getMany(ctx, portIds),
    dhcpSettings.read(ctx),
  ])
  const pinned = new Set(pinRows.map((row) => row.data.host))
  const names = new Set([...pinned, ...groupRows.flatMap((row) => assignedHosts(row.data))])
  const known = await withHeartbeats(ctx, await hosts.getMany(ctx, [...names].map(hostId)))
  return {
    groups: groupRows,
    pins: pinRows,
    topology,
    ports: new Map(portRows.map((row) => [row.data.id, row])),
    rules: { ...trigger, wanted: settings.agents_per_segment, pinned, hosts: new Map(known.map((h) => [h.name, h])) },
  }
}

/** Returns whether it changed anything. Groups go one at a time, so each sees the load that the previous one added. */
async function reconcile(ctx: Context, found: State): Promise<boolean> {
  const { topology, rules } = found
  if (!topology) return forget(ctx, found)
  const scopes = rules.wanted + rules.pinned.size > 0 ? scopesOf(topology, rules.segmentIds) : []
  const rows = new Map(found.groups.map((row) => [row.data.segmentId, row]))
  const needed = new Set(scopes.map((scope) => scope.segmentId))
  const obsolete = found.groups.filter((row) => !needed.has(row.data.segmentId))
  if (rules.segmentIds && obsolete.length > 0) throw new NeedsWholeNetwork()
  if (await handOver(ctx, obsolete, scopes, found.groups.length)) return true

  for (const row of obsolete) await deleteGroup(ctx, row)
  let changed = obsolete.length > 0
  for (const scope of scopes)
    changed = (await reconcileGroup(ctx, found, topology, scope, rows.get(scope.segmentId))) || changed
  return changed
}

async function reconcileGroup(
  ctx: Context,
  found: State,
  topology: Topology,
  scope: Scope,
  row?: Row<Group>,
): Promise<boolean> {
  const current = row?.data ?? emptyGroup(ctx, scope.network.id, scope.segmentId)
  const planned = await planAssignments(ctx, scope, current, found.rules)
  const group = await deleteLeavingPorts(ctx, await store(ctx, row, planned))
  // Ports are left to the next pass, which will have read the hosts that were just chosen.
  if (group !== row) return true
  const outcomes: string[] = []
  for (const { portId, host: name } of group.data.seats) {
    const host = name === null ? undefined : found.rules.hosts.get(name)
    outcomes.push(await reconcilePort(ctx, { topology, scope, group, portId, host, port: found.ports.get(portId) }))
  }
  if (outcomes.includes('changed')) return true
  return (await store(ctx, group, { ...group.data, starved: outcomes.includes('starved') })) !== group
}

/** When a network becomes routed, or ceases to be, its servers stay as they are under the group's new key. */
async function handOver(ctx: Context, [old]: Row<Group>[], scopes: Scope[], groupCount: number): Promise<boolean> {
  const [scope] = scopes
  if (!old || !scope || groupCount > 1 || scopes.length > 1) return false
  if (old.data.segmentId !== null && scope.segmentId !== null) return false
  const { seats, leaving } = old.data
  const successor = { ...emptyGroup(ctx, scope.network.id, scope.segmentId), seats, leaving }
  await commitOn(ctx, [old, groups.key(successor.id)], (tx) => {
    removeGroup(tx, old)
    saveGroup(tx, undefined, successor)
  })
  return true
}

/** Returns `row` itself if there is nothing to write. */
async function store(ctx: Context, row: Row<Group> | undefined, next: Group): Promise<Row<Group>> {
  if (row && isDeepStrictEqual(row.data, next)) return row
  return commitOn(ctx, [row ?? groups.key(next.id)], (tx) => saveGroup(tx, row, next))
}

async function deleteLeavingPorts(ctx: Context, row: Row<Group>): Promise<Row<Group>> {
  for (const portId of row.data.leaving) await deleteServerPort(ctx, portId)
  return store(ctx, row, { ...row.data, leaving: [] })
}

/** Removes the assignments first, so that no other scheduler recreates a port that is being deleted. */
async function deleteGroup(ctx: Context, row: Row<Group>): Promise<void> {
  const emptied = row.data.seats.length > 0 ? await store(ctx, row, withoutAssignments(row.data)) : row
  for (const portId of emptied.data.leaving) await deleteServerPort(ctx, portId)
  await commitOn(ctx, [emptied], (tx) => removeGroup(tx, emptied))
}

/** Removes the groups and pins of a deleted network. Its ports are deleted with the network. */
async function forget(ctx: Context, found: State): Promise<boolean> {
  for (const row of found.groups) await commitOn(ctx, [row], (tx) => removeGroup(tx, row))
  for (const row of found.pins) await commitOn(ctx, [row], (tx) => pins.remove(tx, row))
  return found.groups.length + found.pins.length > 0
}
