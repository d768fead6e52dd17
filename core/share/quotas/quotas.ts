import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { ShareLimits, ShareResource } from '../../platform/quota/model.ts'
import { quotas, UNLIMITED } from '../../platform/quota/model.ts'
import { collect } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { Account } from '../accounts.ts'
import { accountId, describeAccount, scopeOf, usedOf } from '../accounts.ts'
import { shareError } from '../errors.ts'
import { changeEach } from '../members.ts'
import { resolveShareType } from '../types/types.ts'
import type { Usage } from '../usage.ts'
import { holdUsage, readUsage } from '../usage.ts'
import { backfillProject } from './backfill.ts'
import { DEFAULT_CLASS, defaultLimits } from './limits.ts'

/** A quota as a request names it. `type` is an id or a name. */
export interface QuotaTarget {
  readonly projectId: string
  readonly userId?: string
  readonly type?: string
}

export interface ShareQuota extends Account {
  readonly limits: ShareLimits
  readonly usage: Usage
}

/** What has no share type. */
export const UNTYPED: readonly ShareResource[] = ['share_networks', 'share_groups', 'share_group_snapshots']

async function accountOf(ctx: Context, { projectId, userId, type }: QuotaTarget): Promise<Account> {
  if (userId && type) throw shareError('invalid_quota', 'A quota is for a user or for a share type. Name only one.')
  return { projectId, userId, typeId: type && (await resolveShareType(ctx, type)).id }
}

/** A user or a type has its project's limits where it has none of its own. */
async function limitsOf(ctx: Context, account: Account): Promise<ShareLimits> {
  const ids = new Set([accountId({ projectId: account.projectId }), accountId(account)])
  const [defaults, rows] = await Promise.all([defaultLimits(ctx), quotas.getMany(ctx, [...ids])])
  return Object.assign({}, defaults, ...rows.map(({ data }) => data.limits))
}

export function getDefaultShareLimits(ctx: Context): Promise<ShareLimits> {
  requireRole(ctx, 'reader', 'Reading the default quotas')
  return defaultLimits(ctx)
}

export async function getShareQuota(ctx: Context, target: QuotaTarget): Promise<ShareQuota> {
  const { projectId } = target
  requireRole(ctx, projectId === ctx.caller.projectId ? 'reader' : 'admin', `Reading the quota of project ${projectId}`)
  const account = await accountOf(ctx, target)
  await backfillProject(ctx, projectId)
  const [limits, usage] = await Promise.all([limitsOf(ctx, account), readUsage(ctx, accountId(account))])
  return { ...account, limits, usage }
}

/**
 * Sets some limits and keeps the others. Only by force can a limit be below what is in use, where it stops new
 * resources, or a user's or a type's be above the project's.
 */
export async function setShareQuota(
  ctx: Context,
  target: QuotaTarget,
  limits: Partial<ShareLimits>,
  { force = false } = {},
): Promise<ShareQuota> {
  requireRole(ctx, 'admin', 'Changing a quota')
  const account = await accountOf(ctx, target)
  const untyped = account.typeId && UNTYPED.find((resource) => resource in limits)
  if (untyped) throw shareError('invalid_quota', `${untyped} cannot be limited by share type. Name a user, or neither.`)
  await backfillProject(ctx, account.projectId)
  await transact(ctx, async (tx) => {
    if (!force) await requireSettable(tx, account, limits)
    await planLimits(tx, account, limits)
  })
  return getShareQuota(ctx, target)
}

async function requireSettable(tx: Transaction, account: Account, limits: Partial<ShareLimits>): Promise<void> {
  const { projectId, userId, typeId } = account
  const usage = await holdUsage(tx, accountId(account))
  const ceilings = userId || typeId ? await limitsOf(tx.ctx, { projectId }) : undefined
  for (const [resource, limit] of Object.entries(limits) as [ShareResource, number][]) {
    const [used, ceiling = UNLIMITED] = [usedOf(usage, resource), ceilings?.[resource]]
    const refuse = (cause: string): never => {
      throw shareError('invalid_quota', `A limit of ${limit} ${resource} is ${cause}. Choose another, or use force.`)
    }
    if (limit !== UNLIMITED && limit < used) refuse(`below the ${used} that ${describeAccount(account)} has`)
    if (ceiling !== UNLIMITED && (limit === UNLIMITED || limit > ceiling)) refuse(`above the project's ${ceiling}`)
  }
}

async function planLimits(tx: Transaction, account: Account, limits: Partial<ShareLimits>): Promise<void> {
  const [id, { projectId }] = [accountId(account), account]
  const row = await quotas.get(tx.ctx, id)
  if (row) quotas.update(tx, row, { ...row.data, limits: { ...row.data.limits, ...limits } })
  else quotas.insert(tx, { ...newResource(tx.ctx, id), projectId, scope: scopeOf(account), limits })
}

/** Changes the defaults of every project, ahead of those in the configuration. */
export async function setDefaultShareLimits(ctx: Context, limits: Partial<ShareLimits>): Promise<ShareLimits> {
  requireRole(ctx, 'admin', 'Changing the default quotas')
  await transact(ctx, (tx) => planLimits(tx, DEFAULT_CLASS, limits))
  return defaultLimits(ctx)
}

/** A project's reset takes the quotas of its users and types with it. */
export async function resetShareQuota(ctx: Context, target: QuotaTarget): Promise<void> {
  requireRole(ctx, 'admin', 'Changing a quota')
  const account = await accountOf(ctx, target)
  const isProject = !account.userId && !account.typeId
  const ids = isProject ? await collect(quotas.idsBy(ctx, 'scoped', account.projectId, {})) : [accountId(account)]
  await changeEach(ctx, quotas, ids, (tx, row) => quotas.remove(tx, row))
}
