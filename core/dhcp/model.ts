import { announce } from '../hosts/topics/notices.ts'
import type { Context } from '../platform/context.ts'
import { Collection } from '../platform/store/collection.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { derivedId, newResource, type Resource } from '../platform/store/resource.ts'
import type { Transaction } from '../platform/store/transaction.ts'

/** One DHCP server. When it moves to another host it keeps its port, and so the address at which clients renew. */
export interface Assignment {
  readonly portId: string
  /** Null while no host is assigned. */
  readonly host: string | null
}

/**
 * The DHCP servers of one segment of a routed network, or of a whole network that is not routed. They share one item,
 * so if two schedulers fill the same vacancy only one commits. `seats` is the stored name of its assignments.
 */
export interface Group extends Resource {
  readonly networkId: string
  readonly segmentId: string | null
  readonly seats: readonly Assignment[]
  /** The ports of removed assignments, until they are deleted. */
  readonly leaving: readonly string[]
  /** While there are too few live servers: the fabrics on which a new host could help. */
  readonly wanting: readonly string[]
  /**
   * A search made after `wanting` was stored found no host. A host that arrives later finds this group through that
   * index, so a network of many racks need not search each rack again on every change.
   */
  readonly searched: boolean
  /** A server lacks an address, because a subnet is full. */
  readonly starved: boolean
}

/** Replaces the list in `wanting` when there are more fabrics than one transaction can index. */
export const ANY_FABRIC = 'any'

export const groups = new Collection<Group, 'network' | 'host' | 'wanting' | 'starved'>({
  kind: 'dhcp_group',
  internal: true,
  indexes: {
    network: { of: (group) => group.networkId },
    host: { of: assignedHosts },
    wanting: { of: (group) => group.wanting },
    starved: { of: (group) => (group.starved ? 'true' : null) },
  },
})

/** An admin's instruction that a host serve every segment of a network that it reaches. */
export interface Pin extends Resource {
  readonly networkId: string
  readonly host: string
}

export const pins = new Collection<Pin, 'network' | 'host'>({
  kind: 'dhcp_pin',
  internal: true,
  indexes: { network: { of: (pin) => pin.networkId }, host: { of: (pin) => pin.host } },
})

export function groupId(networkId: string, segmentId: string | null): string {
  return derivedId('dhcp-group', networkId, segmentId ?? '')
}

export function pinId(networkId: string, host: string): string {
  return derivedId('dhcp-pin', networkId, host)
}

export function emptyGroup(ctx: Context, networkId: string, segmentId: string | null): Group {
  const identity = newResource(ctx, groupId(networkId, segmentId))
  return { ...identity, networkId, segmentId, seats: [], leaving: [], wanting: [], searched: false, starved: false }
}

export function assignedHosts(group: Pick<Group, 'seats'> | undefined): string[] {
  return group?.seats.flatMap((assignment) => assignment.host ?? []) ?? []
}

/** The item whose count `servers` is the host's number of assignments. */
export function loadKey(host: string): Key {
  return { pk: `dhcp_load#${keyPart(host)}`, sk: 'load' }
}

export async function loadsOf(ctx: Context, names: readonly string[]): Promise<number[]> {
  return (await getRows(ctx, names.map(loadKey))).map((row) => row?.counts.servers ?? 0)
}

/** The type of the topic that holds a host's servers. */
export const DHCP_TOPIC = 'dhcp'

/** Every write of a group goes through here or {@link removeGroup}, which keeps the loads exact and tells the hosts. */
export function saveGroup(tx: Transaction, row: Row<Group> | undefined, next: Group): Row<Group> {
  noteAssignments(tx, next.id, row?.data, next)
  return row ? groups.update(tx, row, next) : groups.insert(tx, next)
}

export function removeGroup(tx: Transaction, row: Row<Group>): void {
  noteAssignments(tx, row.data.id, row.data, undefined)
  groups.remove(tx, row)
}

function noteAssignments(tx: Transaction, id: string, before: Group | undefined, after: Group | undefined): void {
  for (const host of new Set([...assignedHosts(before), ...assignedHosts(after)])) {
    const [was, is] = [before, after].map((group) => group?.seats.find((each) => each.host === host)?.portId)
    if (was === is) continue
    const servers = Number(is !== undefined) - Number(was !== undefined)
    if (servers !== 0) tx.count(loadKey(host), { add: { servers } })
    const pointers = after ? groups.indexKeys(after, ['host']).map(({ key }) => key) : []
    announce(tx, `${DHCP_TOPIC}/${host}`, id, groups.key(id), ...pointers)
  }
}
