import type { Context } from '../platform/context.ts'
import { Collection } from '../platform/store/collection.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { derivedId, newResource, type Resource } from '../platform/store/resource.ts'
import type { Transaction } from '../platform/store/transaction.ts'

/** One DHCP server. The port, and so the address that clients renew at, stays with the assignment when its host changes. */
export interface Assignment {
  readonly portId: string
  /** Null while the assignment waits for a successor. */
  readonly host: string | null
}

/**
 * The DHCP servers of one segment of a routed network, or of a whole network that is not routed. They share one item,
 * so of two schedulers that fill the same gap only one commits.
 */
export interface Group extends Resource {
  readonly networkId: string
  readonly segmentId: string | null
  readonly seats: readonly Assignment[]
  /** The ports of seats that were given up, until they are deleted. */
  readonly leaving: readonly string[]
  /** While live servers are too few: the fabrics on which a new host would be of use. */
  readonly wanting: readonly string[]
  /**
   * No host was to be had even after `wanting` was stored. The next one will find this group by itself, so a network of
   * many racks need not search each of them again with every change.
   */
  readonly searched: boolean
  /** A server lacks an address, because a subnet is full. */
  readonly starved: boolean
}

/** Stands in `wanting` for more fabrics than one transaction can index. */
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

/** An admin's wish that a host serve a network, wherever it reaches it. */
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

/** Holds the count `servers`: how many seats the host has. */
export function loadKey(host: string): Key {
  return { pk: `dhcp_load#${keyPart(host)}`, sk: 'load' }
}

export async function loadsOf(ctx: Context, names: readonly string[]): Promise<number[]> {
  return (await getRows(ctx, names.map(loadKey))).map((row) => row?.counts.servers ?? 0)
}

/** Every write of a group goes through here or {@link removeGroup}, which keeps the hosts' loads exact. */
export function saveGroup(tx: Transaction, row: Row<Group> | undefined, next: Group): Row<Group> {
  adjustLoads(tx, row?.data, next)
  return row ? groups.update(tx, row, next) : groups.insert(tx, next)
}

export function removeGroup(tx: Transaction, row: Row<Group>): void {
  adjustLoads(tx, row.data, undefined)
  groups.remove(tx, row)
}

function adjustLoads(tx: Transaction, before: Group | undefined, after: Group | undefined): void {
  const [were, are] = [assignedHosts(before), assignedHosts(after)]
  for (const host of new Set([...were, ...are])) {
    const servers = Number(are.includes(host)) - Number(were.includes(host))
    if (servers !== 0) tx.count(loadKey(host), { add: { servers } })
  }
}
