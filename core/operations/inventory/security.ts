import { ports } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import { chargeRegardless } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { inBatches } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { securityError } from '../../security/errors.ts'
import { planRetirement, retireGroupTask } from '../../security/groups/retirement.ts'
import { firstRules, insertGroup } from '../../security/groups/stored.ts'
import { findProjectWithPorts } from '../../security/members/rosters.ts'
import { countsKey, isDefault, rules, type SecurityGroup, securityGroups } from '../../security/model.ts'
import { planRules } from '../../security/rules/rules.ts'
import { withGroups } from '../../security/rules/stored.ts'
import type { GroupEntry, RuleEntry } from './model.ts'

// An imported group has only the rules that are imported for it. No quota refuses either, since a group that lacked some
// of its rules would cut off its ports.

export async function importGroup(ctx: Context, { kind: _, ...entry }: GroupEntry): Promise<void> {
  const group = { ...newResource(ctx, entry.id), ...entry, projectId: entry.projectId ?? ctx.caller.projectId }
  const lease = await transact(ctx, async (tx) => {
    const unused = await defaultToReplace(ctx, entry)
    if (unused && (await findProjectWithPorts(tx, unused.data.id)) !== undefined) throw inUse(unused.data)
    const retirement = unused && (await planRetirement(tx, unused))
    insertGroup(tx, group, [])
    chargeRegardless(tx, group.projectId, 'security_group', 1)
    return retirement
  })
  if (lease) await runLeased(ctx, retireGroupTask, lease)
}

/** Merely listing a project's groups gives it a default group. An imported one takes its place, if nobody has used it. */
export async function defaultToReplace(
  ctx: Context,
  entry: Omit<GroupEntry, 'kind'>,
): Promise<Row<SecurityGroup> | undefined> {
  if (!isDefault(entry)) return undefined
  const row = await securityGroups.find(ctx, 'default', entry.projectId ?? ctx.caller.projectId)
  if (!row || row.data.id === entry.id) return undefined
  const { references } = (await transactGetRow(ctx, countsKey(row.data.id)))?.counts ?? {}
  const own = firstRules(ctx, row.data).filter(({ remoteGroupId }) => remoteGroupId).length
  if (row.data.revision > 1 || references !== own || (await ports.find(ctx, 'group', row.data.id)))
    throw inUse(row.data)
  return row
}

function inUse({ id, projectId }: SecurityGroup): Error {
  const way = 'Give the imported group another name, or delete that one.'
  return securityError('default_group_exists', `Project ${projectId} uses ${id} as its default group. ${way}`)
}

export function importRule(ctx: Context, entry: RuleEntry): Promise<void> {
  return transact(ctx, async (tx) => {
    for (const { projectId } of await planRules(tx, [entry])) chargeRegardless(tx, projectId, 'security_group_rule', 1)
  })
}

export async function* groupEntries(ctx: Context, walk: Walk): AsyncGenerator<[string, GroupEntry]> {
  for await (const { data } of securityGroups.all(ctx, walk)) {
    if (!data.retiring) yield [data.id, { kind: 'security_group', ...data }]
  }
}

export async function* ruleEntries(ctx: Context, walk: Walk): AsyncGenerator<[string, RuleEntry]> {
  for await (const rows of inBatches(rules.all(ctx, walk), walk.pageSize ?? 500)) {
    for (const [rule] of await withGroups(ctx, rows)) yield [rule.id, { kind: 'security_group_rule', ...rule }]
  }
}
