import { isSharedWith } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { type Key, keyPart, type Row, sumOf } from '../../platform/store/item.ts'
import { getRow, queryPages, queryRows, snapshotRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { transactGetRow, transactGetRows } from '../../platform/store/transactional-read.ts'
import { liveGroups } from '../groups/stored.ts'
import { countsKey, isDefault, type SecurityGroup } from '../model.ts'

// Nearly every port joins its project's default group, so a port write may neither read nor check the group's item. It
// counts itself on a guard instead: there is one for each group, project and slot. A project's guards for a group are
// listed in a roster, which also has what a port write must know of the group. Instances cache rosters.
//
// Whatever would make a roster untrue (deleting the group, making it stateless, withdrawing it from the project) is
// allowed only while the project has no port in the group. It first closes the roster, in one transaction that deletes
// the guards if their counts add up to zero. A port write that comes later fails on its guard, and reads again. So no
// lock is needed, and one project's ports never hold up a change that concerns another's.

export interface Roster {
  readonly projectId: string
  /** Random. The guards hold it too, which tells them from those of an earlier roster. */
  readonly epoch: number
  readonly slots: readonly number[]
  readonly stateful: boolean
  /** The group is this project's default group. */
  readonly isDefault: boolean
  /** False if the group is neither the project's nor shared with it. An admin can still give it to the project's ports. */
  readonly permitted: boolean
}

/** Once this many slots have been used the group counts as busy, and gets all its other guards at once. */
const GUARDS_ONE_BY_ONE = 2

export function rosterKey(groupId: string, projectId: string): Key {
  return { pk: `security_roster#${keyPart(groupId)}`, sk: keyPart(projectId) }
}

/** It has the counts `epoch` and `ports`. The second may be negative. */
export function guardKey(groupId: string, projectId: string, slot: number): Key {
  return { pk: `security_guard#${keyPart(groupId)}#${slot}`, sk: keyPart(projectId) }
}

/** What a roster says of its group. */
export function termsOf(group: SecurityGroup, projectId: string): Pick<Roster, 'stateful' | 'isDefault' | 'permitted'> {
  const own = group.projectId === projectId
  return {
    stateful: group.stateful,
    isDefault: own && isDefault(group),
    permitted: own || isSharedWith(group, projectId),
  }
}

/**
 * Makes sure of a current roster that has a guard for the slot, in a transaction of its own. Undefined if the group is
 * gone or `admits` refuses it, and then nothing is written.
 */
export function openRoster(
  ctx: Context,
  groupId: string,
  projectId: string,
  slot: number,
  admits: (terms: Pick<Roster, 'permitted'>) => boolean,
): Promise<Roster | undefined> {
  const key = rosterKey(groupId, projectId)
  return transact({ ...ctx, fence: undefined }, async (tx) => {
    const row = await getRow<Roster>(ctx, key)
    if (row?.data.permitted && row.data.slots.includes(slot)) return row.data
    const group = await liveGroups.get(ctx, groupId)
    const terms = group && termsOf(group.data, projectId)
    if (!terms || !admits(terms)) return undefined
    const { epoch, slots } = row?.data ?? { epoch: ctx.random.below(2 ** 47), slots: [] as number[] }
    const quiet = slots.length < GUARDS_ONE_BY_ONE && tx.attempt === 1
    const added = (quiet || slots.includes(slot) ? [slot] : EVERY_SLOT).filter((each) => !slots.includes(each))
    if (row && added.length === 0 && !terms.permitted) return row.data
    for (const each of added)
      tx.overwrite(guardKey(groupId, projectId, each), undefined, { counts: { epoch, ports: 0 } })
    tx.assert(group, group)
    // Even with nothing to add, since a withdrawal checks this item to know that no roster has changed.
    tx.count(countsKey(groupId), { add: { projects: row ? 0 : 1 } })
    return tx.save<Roster>(key, row, { projectId, epoch, slots: [...slots, ...added], ...terms }).data
  })
}

/** One of the chosen projects that has a port in the group. If none has, `tx` commits only while that holds. */
export async function findProjectWithPorts(
  tx: Transaction,
  groupId: string,
  chosen: (projectId: string) => boolean = () => true,
): Promise<string | undefined> {
  const { ctx } = tx
  const { pk } = rosterKey(groupId, '')
  for await (const page of queryPages<Roster>(ctx, pk, { firstPageSize: 10 })) {
    for (const { data } of page) {
      if (chosen(data.projectId) && !(await closeRoster(ctx, groupId, data.projectId))) return data.projectId
    }
  }
  const counts = await transactGetRow(ctx, countsKey(groupId))
  const left = (await transactGetRows<Roster>(ctx, await queryRows(ctx, pk), 'small')).flatMap((row) => row?.data ?? [])
  if (left.length !== (counts?.counts.projects ?? 0) || left.some(({ projectId }) => chosen(projectId))) {
    throw new Retry(`a port is joining security group ${groupId}`)
  }
  tx.assert(countsKey(groupId), counts)
  return undefined
}

/** Returns false, and changes nothing, if the project has a port in the group. */
function closeRoster(ctx: Context, groupId: string, projectId: string): Promise<boolean> {
  return transact(ctx, async (tx) => {
    const row: Row<Roster> | undefined = await transactGetRow(ctx, rosterKey(groupId, projectId))
    if (!row) return true
    const keys = row.data.slots.map((slot) => guardKey(groupId, projectId, slot))
    const guards = await snapshotRows(ctx, keys)
    if (sumOf(guards, 'ports') !== 0) {
      // Without the guards that were added since, the sum means nothing.
      if ((await transactGetRow(ctx, row))?.stamp === row.stamp) return false
      throw new Retry(`a port is joining security group ${groupId}`)
    }
    for (const guard of guards) if (guard) tx.remove(guard)
    tx.remove(row)
    tx.count(countsKey(groupId), { add: { projects: -1 } })
    return true
  })
}
