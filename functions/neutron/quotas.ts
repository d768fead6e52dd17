import { badRequest } from '../../contract/neutron/error.ts'
import { forEachResource, quota, quotaRoutes } from '../../contract/neutron/quotas.ts'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { type Limits, type ProjectLimits, QUOTA_RESOURCES, UNLIMITED } from '../../core/platform/quota/model.ts'
import { defaultQuotas, getQuotas, listQuotas, resetQuotas, setQuotas } from '../../core/platform/quota/quotas.ts'
import { serve } from './endpoints.ts'
import { narrowing } from './filters.ts'
import { answerList, type Listable } from './lists.ts'

const quotaList: Listable<ProjectLimits> = {
  ...quota,
  idOf: ({ projectId }) => projectId,
  list: (ctx, query, walk) => listQuotas(ctx, narrowing(query, 'project_id'), walk),
  // Only a marker is looked up. No field can be sorted by, so its project alone gives its place, even after a reset.
  get: async (ctx, projectId) => ({ projectId, limits: await defaultQuotas(ctx) }),
}

export const quotaEndpoints = serve(quotaRoutes, {
  'GET /quotas'(call) {
    requireRole(call.ctx, 'admin', 'Listing quotas')
    return answerList(call, quotaList)
  },
  'GET /quotas/tenant': ({ ctx }) => ({ tenant: { tenant_id: ctx.caller.projectId } }),
  'GET /quotas/project': ({ ctx }) => ({ project: { project_id: ctx.caller.projectId } }),
  async 'GET /quotas/:id'({ ctx, params }) {
    const quotas = await getQuotas(ctx, params.id)
    return { quota: forEachResource((resource) => quotas[resource].limit) }
  },
  async 'PUT /quotas/:id'({ ctx, params, body }) {
    const { check_limit, force, ...limits } = body.quota
    if (check_limit && !force) await requireAboveUsage(ctx, params.id, limits)
    return { quota: await setQuotas(ctx, params.id, limits) }
  },
  'DELETE /quotas/:id': ({ ctx, params }) => resetQuotas(ctx, params.id),
  async 'GET /quotas/:id/default'({ ctx, params: { id } }) {
    requireRole(ctx, id === ctx.caller.projectId ? 'reader' : 'admin', `Reading the quota of project ${id}`)
    return { quota: await defaultQuotas(ctx) }
  },
  async 'GET /quotas/:id/details'({ ctx, params }) {
    const quotas = await getQuotas(ctx, params.id)
    return { quota: forEachResource((resource) => ({ ...quotas[resource], reserved: 0 })) }
  },
})

async function requireAboveUsage(ctx: Context, projectId: string, limits: Partial<Limits>): Promise<void> {
  const quotas = await getQuotas(ctx, projectId)
  for (const resource of QUOTA_RESOURCES) {
    const [limit = UNLIMITED, { used }] = [limits[resource], quotas[resource]]
    if (limit === UNLIMITED || limit >= used) continue
    throw badRequest(`Quota limit ${limit} for ${resource} is below the ${used} in use. Raise it, or force it.`)
  }
}
