import type { OwnedFilter } from '../../network/pools/listing.ts'
import { canSee, isAdmin, projectFor, requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { charge } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource, patched, requireRevision } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { defineCreator, type Identified } from '../../platform/tasks/bulk.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { securityError } from '../errors.ts'
import { visibleRows } from '../listing.ts'
import { findProjectWithPorts } from '../members/rosters.ts'
import { countsKey, DEFAULT_GROUP, isDefault, rules, type SecurityGroup, securityGroups } from '../model.ts'
import { removeRule } from '../rules/stored.ts'
import { ensureDefaultGroup, ensureListedDefault } from './default.ts'
import { planRetirement, retireGroupTask } from './retirement.ts'
import { firstRules, insertGroup, liveGroups, reviseGroup, stagedRules } from './stored.ts'

export type GroupChange = Partial<Pick<SecurityGroup, 'name' | 'description' | 'tags' | 'stateful'>>

export type NewGroup = GroupChange & Partial<Pick<SecurityGroup, 'id' | 'projectId'>>

export const groupCreator = defineCreator<NewGroup, SecurityGroup, SecurityGroup>({
  collection: securityGroups,
  upgrade: securityGroups.upgrade,
  limit: 100,
  groupSize: 4,
  revealSize: 20,
  async commit(ctx, inputs, finish) {
    const groups = inputs.map((input) => groupOf(ctx, input))
    for (const projectId of new Set(groups.map((group) => group.projectId))) await ensureDefaultGroup(ctx, projectId)
    return transact(ctx, (tx) => {
      for (const group of groups) {
        const initial = firstRules(ctx, group)
        insertGroup(tx, group, initial)
        charge(tx, group.projectId, 'security_group', 1)
        charge(tx, group.projectId, 'security_group_rule', initial.length)
      }
      finish(tx, groups)
      return groups
    })
  },
  reveal: (ctx, staged) =>
    eachStaged(ctx, staged, async (tx, row) => {
      for (const rule of await stagedRules(ctx, row)) rules.reveal(tx, rule)
      securityGroups.reveal(tx, row)
    }),
  erase: (ctx, staged) =>
    eachStaged(ctx, staged, async (tx, row) => {
      for (const rule of await stagedRules(ctx, row)) removeRule(tx, rule, 'erase')
      securityGroups.erase(tx, row)
      tx.discard(countsKey(row.data.id))
      charge(tx, row.data.projectId, 'security_group', -1)
    }),
})

export const createGroup = groupCreator.one
export const createGroups = groupCreator.many

function groupOf(ctx: Context, input: Identified<NewGroup>): SecurityGroup {
  const projectId = projectFor(ctx, input.projectId, 'Creating a security group')
  const { name = '', description = '', tags = [], stateful = true } = input
  requireOrdinaryName(name)
  return { ...newResource(ctx, input.id), projectId, name, description, tags, stateful }
}

function eachStaged(
  ctx: Context,
  staged: readonly Row<SecurityGroup>[],
  plan: (tx: Transaction, row: Row<SecurityGroup>) => Promise<void>,
): Promise<void> {
  const ids = staged.map(({ data }) => data.id)
  return transact(ctx, async (tx) => {
    const rows = tx.attempt === 1 ? staged : await securityGroups.getMany(ctx, ids, { staged: true })
    for (const row of rows) if (row.bulkId) await plan(tx, row)
  })
}

export async function getGroup(ctx: Context, id: string): Promise<SecurityGroup> {
  return (await visibleRow(ctx, liveGroups, id)).data
}

/** The groups that the caller can see, in order of id. A filter only narrows the read: the answer may be wider. */
export async function* listGroups(
  ctx: Context,
  filter: OwnedFilter = {},
  walk: Walk = {},
): AsyncGenerator<SecurityGroup> {
  requireRole(ctx, 'reader', 'Listing security groups')
  await ensureListedDefault(ctx, filter.projectId)
  for await (const { data: group } of visibleRows(ctx, securityGroups, filter, walk)) {
    if (!group.retiring && canSee(ctx, group)) yield group
  }
}

export function updateGroup(ctx: Context, id: string, change: GroupChange, revision?: number): Promise<SecurityGroup> {
  return transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Changing a security group')
    const [group, next] = [row.data, patched(row.data, change)]
    if (next.name !== group.name) {
      requireOrdinaryName(next.name)
      if (isDefault(group)) throw securityError('default_group_renamed', 'The default security group keeps its name.')
    }
    if (next.stateful !== group.stateful) await requireNoPorts(tx, id, 'change between stateful and stateless')
    return Object.values(change).some((value) => value !== undefined) ? reviseGroup(tx, row, next) : group
  })
}

/** The group is gone for every reader once this is accepted. Its rules, and the rules that name it, go with it. */
export async function deleteGroup(ctx: Context, id: string, revision?: number): Promise<void> {
  const lease = await transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Deleting a security group')
    await requireNoPorts(tx, id, 'be deleted')
    if (isDefault(row.data) && !isAdmin(ctx)) {
      throw securityError('default_group_deleted', 'Deleting a default security group needs the admin role.')
    }
    return planRetirement(tx, row)
  })
  await runLeased(ctx, retireGroupTask, lease)
}

async function ownRow(
  ctx: Context,
  id: string,
  revision: number | undefined,
  action: string,
): Promise<Row<SecurityGroup>> {
  const row = await visibleRow(ctx, liveGroups, id)
  requireOwner(ctx, row.data, action)
  requireRevision(row.data, revision)
  return row
}

async function requireNoPorts(tx: Transaction, id: string, action: string): Promise<void> {
  if ((await findProjectWithPorts(tx, id)) === undefined) return
  throw securityError(
    'group_in_use',
    `Security group ${id} is in use, so it cannot ${action}. Take its ports out first.`,
  )
}

function requireOrdinaryName(name: string): void {
  if (name.toLowerCase() !== DEFAULT_GROUP) return
  throw securityError(
    'default_group_exists',
    `The name ${name} is kept for the default security group. Choose another.`,
  )
}
