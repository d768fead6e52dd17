import { type Context, nearDeadline } from '../../platform/context.ts'
import { charge } from '../../platform/quota/usage.ts'
import { dropPolicies } from '../../platform/rbac/grants.ts'
import type { Row } from '../../platform/store/item.ts'
import { byAny } from '../../platform/store/lookup.ts'
import { inBatches } from '../../platform/store/read.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { enqueue, type Task, type TaskType } from '../../platform/tasks/task.ts'
import { countsKey, rules, type SecurityGroup, securityGroups } from '../model.ts'
import { removeRule } from '../rules/stored.ts'
import { liveGroups, reviseGroup } from './stored.ts'

// A group can have more rules, and be named by more, than one transaction can delete. So a delete only marks it as
// retiring, which hides them all and admits no new one, and this task removes them. The group goes last.

const RULES_AT_ONCE = 5

/** Marks a group that has no ports. The caller runs the task. */
export async function planRetirement(tx: Transaction, row: Row<SecurityGroup>): Promise<Row<Task<null>>> {
  await reviseGroup(tx, row, { ...row.data, retiring: true })
  charge(tx, row.data.projectId, 'security_group', -1)
  dropPolicies(tx, row.data)
  return enqueue(tx, retireGroupTask, { subject: row.data.id, input: null, leased: true })
}

export const retireGroupTask: TaskType<null> = {
  type: 'security_group.retire',
  async run(ctx, { subject: id }) {
    const group = await transactGetRow<SecurityGroup>(ctx, securityGroups.key(id))
    if (!group?.data.retiring) return undefined
    const entries = [
      ['group', id],
      ['remote', id],
    ] as const
    for await (const listed of inBatches(byAny(ctx, rules, entries, { staged: true }), RULES_AT_ONCE)) {
      const ids = listed.map(({ data }) => data.id)
      await transact(ctx, (tx) => planRemoval(tx, group, ids))
      if (nearDeadline(ctx)) return 'more'
    }
    await removeGroup(ctx, group)
    return undefined
  },
}

async function planRemoval(tx: Transaction, group: Row<SecurityGroup>, ids: readonly string[]): Promise<void> {
  const { ctx } = tx
  if (!(await stillRetiring(tx, group))) return
  const committed = new Set((await rules.getMany(ctx, ids)).map(({ data }) => data.id))
  const rows = await rules.getMany(ctx, ids, { staged: true })
  for (const otherId of new Set(rows.map(({ data }) => data.groupId))) {
    const other = await liveGroups.get(ctx, otherId)
    if (other && rows.some(({ data }) => data.groupId === otherId && committed.has(data.id)))
      await reviseGroup(tx, other)
  }
  for (const row of rows) removeRule(tx, row, committed.has(row.data.id) ? 'remove' : 'erase')
}

/** An import may have brought the id back since another run removed the group. */
async function stillRetiring(tx: Transaction, group: Row<SecurityGroup>): Promise<boolean> {
  const same = (await securityGroups.get(tx.ctx, group.data.id))?.stamp === group.stamp
  if (same) tx.assert(group, group)
  return same
}

function removeGroup(ctx: Context, group: Row<SecurityGroup>): Promise<void> {
  const key = countsKey(group.data.id)
  return transact(ctx, async (tx) => {
    if (!(await stillRetiring(tx, group))) return
    const counts = await transactGetRow(ctx, key)
    // The listing missed a rule that was still being written. The next attempt deals with it.
    if (counts?.counts.rules || counts?.counts.references) {
      throw new Error(`A rule still holds on to security group ${group.data.id}.`)
    }
    if (counts) tx.remove(counts)
    securityGroups.remove(tx, group)
  })
}
