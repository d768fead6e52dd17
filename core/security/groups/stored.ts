import type { Context } from '../../platform/context.ts'
import { idTaken } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { derivedId, newResource } from '../../platform/store/resource.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRows } from '../../platform/store/transactional-read.ts'
import { isDefault, type Rule, rules, type SecurityGroup, securityGroups } from '../model.ts'
import { matchOf } from '../rules/match.ts'
import { insertRule } from '../rules/stored.ts'

/** The groups that are not being deleted. */
export const liveGroups = {
  kind: securityGroups.kind,
  async get(ctx: Context, id: string): Promise<Row<SecurityGroup> | undefined> {
    const row = await securityGroups.get(ctx, id)
    return row?.data.retiring ? undefined : row
  },
}

/** A new group lets everything out. The default group also lets its members in. */
export function firstRules(ctx: Context, group: SecurityGroup): Rule[] {
  const { id: groupId, projectId } = group
  const requests = ([4, 6] as const).flatMap((family) => [
    { direction: 'egress', family } as const,
    ...(isDefault(group) ? [{ direction: 'ingress', family, remoteGroupId: groupId } as const] : []),
  ])
  return requests.map((request) => ({
    ...newResource(ctx, derivedId(groupId, request.direction, String(request.family)), 0),
    ...{ projectId, groupId, groupProjectId: projectId, description: '' },
    ...matchOf(request),
  }))
}

/** The caller charges the quotas. */
export function insertGroup(tx: Transaction, group: SecurityGroup, initial: readonly Rule[]): void {
  securityGroups.insert(tx, group, idTaken('security group', group.id))
  for (const rule of initial) insertRule(tx, rule)
}

/** The rules that were staged together with a group. */
export async function stagedRules(ctx: Context, group: Row<SecurityGroup>): Promise<Row<Rule>[]> {
  if (!group.bulkId) return []
  const keys = firstRules(ctx, group.data).map(({ id }) => rules.key(id))
  return (await transactGetRows<Rule>(ctx, keys, 'small')).flatMap((row) => (row?.bulkId ? row : []))
}

/**
 * Stores a group's next revision. That unstages a group whose bulk request has committed, and the request's task then
 * passes over it, so its rules are unstaged here too.
 */
export async function reviseGroup(tx: Transaction, row: Row<SecurityGroup>, next = row.data): Promise<SecurityGroup> {
  for (const rule of await stagedRules(tx.ctx, row)) rules.reveal(tx, rule)
  return securityGroups.update(tx, row, next).data
}
