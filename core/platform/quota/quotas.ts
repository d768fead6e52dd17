import { requireRole } from '../access.ts'
import type { Context } from '../context.ts'
import { byIds, type Wanted } from '../store/lookup.ts'
import { newResource } from '../store/resource.ts'
import type { Walk } from '../store/shards.ts'
import { transact } from '../store/transaction.ts'
import { runLeased } from '../tasks/run.ts'
import { enqueue, type TaskType } from '../tasks/task.ts'
import {
  COUNTED,
  type CountedResource,
  type Limits,
  type ProjectLimits,
  QUOTA_RESOURCES,
  type QuotaResource,
  quotaId,
  quotaSettings,
  quotas,
  UNLIMITED,
} from './model.ts'
import { usageOf, voidAllowances } from './usage.ts'

export type Allowance = Record<QuotaResource, { readonly limit: number; readonly used: number }>

/** Brings a project's counters in line with its changed quota. */
export const applyQuotaTask: TaskType<CountedResource[]> = {
  type: 'quota.apply',
  async run(ctx, { subject: projectId, input }) {
    for (const resource of input) await voidAllowances(ctx, { projectId, resource })
  },
}

export async function defaultQuotas(ctx: Context): Promise<Limits> {
  const configured: Partial<Limits> = await quotaSettings.read(ctx, { fresh: true })
  return Object.fromEntries(QUOTA_RESOURCES.map((resource) => [resource, configured[resource] ?? UNLIMITED])) as Limits
}

export async function getQuotas(ctx: Context, projectId: string): Promise<Allowance> {
  requireRole(ctx, projectId === ctx.caller.projectId ? 'reader' : 'admin', `Reading the quota of project ${projectId}`)
  const [defaults, own, usage] = await Promise.all([
    defaultQuotas(ctx),
    quotas.get(ctx, quotaId(projectId)),
    Promise.all(COUNTED.map(async (resource) => [resource, await usageOf(ctx, { projectId, resource })] as const)),
  ])
  const limits = { ...defaults, ...own?.data.limits }
  const used = new Map<QuotaResource, number>(usage)
  const entries = QUOTA_RESOURCES.map((name) => [name, { limit: limits[name], used: used.get(name) ?? 0 }])
  return Object.fromEntries(entries)
}

/**
 * The projects that have limits of their own, with the defaults filled in. The walk's `after` is a project, and the order
 * is that of {@link quotaId}.
 */
export async function* listQuotas(ctx: Context, projectIds: Wanted, walk: Walk): AsyncGenerator<ProjectLimits> {
  requireRole(ctx, 'admin', 'Listing quotas')
  const defaults = await defaultQuotas(ctx)
  const byId = { ...walk, after: walk.after && quotaId(walk.after) }
  const rows = projectIds
    ? byIds(
        ctx,
        quotas,
        projectIds.map((id) => quotaId(id)),
        byId,
      )
    : quotas.all(ctx, byId)
  for await (const { data } of rows) {
    if (!data.scope) yield { projectId: data.projectId, limits: { ...defaults, ...data.limits } }
  }
}

/** Sets some limits and keeps the others. A limit below the usage is allowed: it stops new resources. */
export async function setQuotas(ctx: Context, projectId: string, limits: Partial<Limits>): Promise<Limits> {
  const own = await changeQuota(ctx, projectId, (current) => ({ ...current, ...limits }))
  return { ...(await defaultQuotas(ctx)), ...own }
}

export async function resetQuotas(ctx: Context, projectId: string): Promise<void> {
  await changeQuota(ctx, projectId, () => ({}))
}

async function changeQuota(
  ctx: Context,
  projectId: string,
  change: (current: Partial<Limits>) => Partial<Limits>,
): Promise<Partial<Limits>> {
  requireRole(ctx, 'admin', 'Changing a quota')
  const { limits, lease } = await transact(ctx, async (tx) => {
    const row = await quotas.get(ctx, quotaId(projectId))
    const before = row?.data.limits ?? {}
    const limits = change(before)
    const none = Object.keys(limits).length === 0
    if (row && none) quotas.remove(tx, row)
    else if (row) quotas.update(tx, row, { ...row.data, limits })
    else if (!none) quotas.insert(tx, { ...newResource(ctx, quotaId(projectId)), projectId, limits })
    const input = COUNTED.filter((resource) => limits[resource] !== before[resource])
    return {
      limits,
      lease: input.length > 0 && enqueue(tx, applyQuotaTask, { subject: projectId, input, leased: true }),
    }
  })
  if (lease) await runLeased(ctx, applyQuotaTask, lease)
  return limits
}
