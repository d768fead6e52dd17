import { canSee, isAdmin, owns, projectFor, requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { charge } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { narrowest, type Wanted } from '../../platform/store/lookup.ts'
import { getRow, inBatches } from '../../platform/store/read.ts'
import { newResource, requireRevision } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { defineCreator, type Identified } from '../../platform/tasks/bulk.ts'
import { securityError } from '../errors.ts'
import { ensureDefaultGroup, ensureListedDefault } from '../groups/default.ts'
import { liveGroups, reviseGroup } from '../groups/stored.ts'
import { addressGroups, countsKey, fingerprint, type Rule, rules, securityGroups } from '../model.ts'
import { type MatchRequest, matchOf } from './match.ts'
import { insertRule, removeRule, withGroups } from './stored.ts'

export type NewRule = MatchRequest & Pick<Rule, 'groupId'> & Partial<Pick<Rule, 'id' | 'projectId' | 'description'>>

/** A group is shown with all of its rules, and a host has them all in its kernel. */
export const MAX_RULES = 1000

const BATCH = 500

export const ruleCreator = defineCreator<NewRule, Rule, Rule>({
  collection: rules,
  upgrade: rules.upgrade,
  limit: MAX_RULES,
  groupSize: 10,
  revealSize: 90,
  async commit(ctx, inputs, finish) {
    const projects = new Set(inputs.map(({ projectId }) => projectFor(ctx, projectId, 'Creating a rule')))
    return transact(ctx, async (tx) => {
      const results = await planRules(tx, inputs)
      for (const projectId of projects) await ensureDefaultGroup(ctx, projectId)
      for (const { projectId } of results) charge(tx, projectId, 'security_group_rule', 1)
      finish(tx, results)
      return results
    })
  },
  reveal: (ctx, staged) =>
    withStaged(ctx, staged, async (tx, rows) => {
      for (const row of rows) rules.reveal(tx, row)
      const group = rows[0] && (await liveGroups.get(ctx, rows[0].data.groupId))
      if (group) await reviseGroup(tx, group)
    }),
  erase: (ctx, staged) =>
    withStaged(ctx, staged, (tx, rows) => {
      for (const row of rows) removeRule(tx, row, 'erase')
    }),
})

export const createRule = ruleCreator.one

/** All or nothing. They must be for one group. */
export async function createRules(ctx: Context, inputs: readonly NewRule[]): Promise<Rule[]> {
  if (inputs.some(({ groupId }) => groupId !== inputs[0]?.groupId)) {
    throw securityError('rules_of_several_groups', 'The rules of one request must be for one group. Split it.')
  }
  const prints = inputs.map((input) => fingerprint({ ...input, ...matchOf(input) }))
  if (new Set(prints).size < prints.length) {
    throw securityError('rule_repeated', 'The request has the same rule twice. Leave one out.')
  }
  return ruleCreator.many(ctx, inputs)
}

function withStaged(
  ctx: Context,
  staged: readonly Row<Rule>[],
  plan: (tx: Transaction, rows: Row<Rule>[]) => void | Promise<void>,
): Promise<void> {
  const ids = staged.map(({ data }) => data.id)
  return transact(ctx, async (tx) => {
    const rows = tx.attempt === 1 ? staged : await rules.getMany(ctx, ids, { staged: true })
    await plan(
      tx,
      rows.filter(({ bulkId }) => bulkId),
    )
  })
}

/** Adds rules to one group, and only while that and their remotes exist. The caller charges the quota. */
export async function planRules(tx: Transaction, inputs: readonly Identified<NewRule>[]): Promise<Rule[]> {
  const { ctx } = tx
  const matches = inputs.map((input) => ({ input, match: matchOf(input) }))
  const group = await visibleRow(ctx, liveGroups, inputs[0]?.groupId ?? '')
  requireOwner(ctx, group.data, 'Adding a rule to a security group')
  const added = matches.map(
    ({ input, match }): Rule => ({
      ...newResource(ctx, input.id, 0),
      projectId: projectFor(ctx, input.projectId, 'Creating a rule'),
      groupId: group.data.id,
      groupProjectId: group.data.projectId,
      description: input.description ?? '',
      ...match,
    }),
  )
  await requireRoom(tx, group.data.id, added.length)
  for (const rule of added) {
    await Promise.all([holdRemote(tx, rule), requireNew(ctx, rule)])
    insertRule(tx, rule)
  }
  // A bulk request that fails must leave no trace, so its group is revised when the rules are revealed.
  if (ctx.bulkId) tx.assert(group, group)
  else await reviseGroup(tx, group)
  return added
}

async function requireRoom(tx: Transaction, groupId: string, amount: number): Promise<void> {
  const key = countsKey(groupId)
  const row = await getRow(tx.ctx, key)
  if ((row?.counts.rules ?? 0) + amount > MAX_RULES) {
    const way = 'Name an address group in place of many prefixes, or use a second group.'
    throw securityError('too_many_rules', `Security group ${groupId} may have up to ${MAX_RULES} rules. ${way}`)
  }
  tx.assert(key, row)
}

async function holdRemote(tx: Transaction, { groupId, remoteGroupId, remoteAddressGroupId }: Rule): Promise<void> {
  let row: Row | undefined
  if (remoteAddressGroupId) row = await visibleRow(tx.ctx, addressGroups, remoteAddressGroupId)
  else if (remoteGroupId && remoteGroupId !== groupId) row = await visibleRow(tx.ctx, liveGroups, remoteGroupId)
  if (row) tx.assert(row, row)
}

/** The unique index would refuse it too, but Ansible and Terraform take the rule's id from the end of this message. */
async function requireNew(ctx: Context, rule: Rule): Promise<void> {
  const same = await rules.find(ctx, 'match', fingerprint(rule))
  if (same) throw securityError('rule_exists', `Security group rule already exists. Rule id is ${same.data.id}.`)
}

export async function getRule(ctx: Context, id: string): Promise<Rule> {
  const [[rule, group] = []] = await withGroups(ctx, [await rules.require(ctx, id)])
  if (!rule || !group || !(owns(ctx, rule) || canSee(ctx, group))) throw notFound(rules.kind, id)
  return rule
}

export type RuleFilter = Partial<Record<'id' | 'groupId' | 'remote' | 'projectId', Wanted>>

/** In order of id. The rules of another project's shared group are listed only for a filter that names them or it. */
export async function* listRules(ctx: Context, filter: RuleFilter = {}, walk: Walk = {}): AsyncGenerator<Rule> {
  requireRole(ctx, 'reader', 'Listing security group rules')
  await ensureListedDefault(ctx, filter.projectId)
  const filters = [
    ['id', filter.id],
    ['group', filter.groupId],
    ['remote', filter.remote],
    ['project', isAdmin(ctx) ? filter.projectId : [ctx.caller.projectId]],
  ] as const
  const rows = narrowest(ctx, rules, filters, walk) ?? rules.all(ctx, walk)
  for await (const batch of inBatches(rows, Math.min(walk.pageSize ?? BATCH, BATCH))) {
    for (const [rule, group] of await withGroups(ctx, batch)) if (owns(ctx, rule) || canSee(ctx, group)) yield rule
  }
}

export function deleteRule(ctx: Context, id: string, revision?: number): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await rules.require(ctx, id)
    const group = await securityGroups.get(ctx, row.data.groupId)
    const live = group && (await withGroups(ctx, [row], [group.data])).length > 0
    if (!live || !(owns(ctx, row.data) || canSee(ctx, group.data))) throw notFound(rules.kind, id)
    requireOwner(ctx, group.data, 'Deleting a rule of a security group')
    requireRevision(row.data, revision)
    await reviseGroup(tx, group)
    removeRule(tx, row)
  })
}
