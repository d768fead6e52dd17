import type { Context } from '../../platform/context.ts'
import { idTaken } from '../../platform/errors.ts'
import { charge } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { collect } from '../../platform/store/read.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { countsKey, type Rule, remoteOf, rules, type SecurityGroup, securityGroups } from '../model.ts'

/** Stores a rule, and counts it in its group and its remote. The caller charges the quota. */
export function insertRule(tx: Transaction, rule: Rule): void {
  rules.insert(tx, rule, idTaken('security group rule', rule.id))
  count(tx, rule, 1)
}

/** `erase` is for a staged rule that was never committed. */
export function removeRule(tx: Transaction, row: Row<Rule>, how: 'remove' | 'erase' = 'remove'): void {
  rules[how](tx, row)
  count(tx, row.data, -1)
  charge(tx, row.data.projectId, 'security_group_rule', -1)
}

function count(tx: Transaction, rule: Rule, amount: 1 | -1): void {
  const remote = remoteOf(rule)
  tx.count(countsKey(rule.groupId), { add: { rules: amount } })
  if (remote) tx.count(countsKey(remote), { add: { references: amount } })
}

/** Pairs rules with their groups, and leaves out those whose group or remote group is being deleted. */
export async function withGroups(
  ctx: Context,
  rows: readonly Row<Rule>[],
  known: readonly SecurityGroup[] = [],
): Promise<[Rule, SecurityGroup][]> {
  const named = new Set(rows.flatMap(({ data }) => [data.groupId, data.remoteGroupId ?? data.groupId]))
  for (const { id } of known) named.delete(id)
  const found = [...known, ...(await securityGroups.getMany(ctx, [...named])).map(({ data }) => data)]
  const groups = new Map(found.filter(({ retiring }) => !retiring).map((group) => [group.id, group]))
  return rows.flatMap(({ data: rule }): [Rule, SecurityGroup][] => {
    const group = groups.get(rule.groupId)
    return group && groups.has(rule.remoteGroupId ?? group.id) ? [[rule, group]] : []
  })
}

/** In order of id. Checks no access. */
export async function rulesOf(ctx: Context, group: SecurityGroup): Promise<Rule[]> {
  return (await withGroups(ctx, await collect(rules.by(ctx, 'group', group.id)), [group])).map(([rule]) => rule)
}
