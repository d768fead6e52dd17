import { flag, integerFrom } from '../../contract/neutron/values.ts'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import {
  type Limits,
  MAX_LIMIT,
  type ProjectLimits,
  QUOTA_RESOURCES,
  type QuotaResource,
  UNLIMITED,
} from '../../core/platform/quota/model.ts'
import { defaultQuotas, getQuotas, listQuotas, resetQuotas, setQuotas } from '../../core/platform/quota/quotas.ts'
import { parseUpdate, unwrap } from './bodies.ts'
import { answer, endpoint, noContent, type Router } from './endpoints.ts'
import { badRequest } from './errors.ts'
import type { Field } from './fields.ts'
import { exactly, narrowing } from './filters.ts'
import type { Listable } from './lists.ts'
import { answerList } from './resource.ts'

function forEachResource<T>(of: (resource: QuotaResource) => T): Record<QuotaResource, T> {
  return Object.fromEntries(QUOTA_RESOURCES.map((resource) => [resource, of(resource)])) as Record<QuotaResource, T>
}

const fields = {
  ...forEachResource(() => ({ update: integerFrom(UNLIMITED, MAX_LIMIT) })),
  check_limit: { update: flag },
  force: { update: flag },
}

const project: Field<ProjectLimits> = { show: ({ projectId }) => projectId, filter: exactly }

const quotaList: Listable<ProjectLimits> = {
  collection: 'quotas',
  fields: {
    ...forEachResource((resource): Field<ProjectLimits> => ({ show: ({ limits }) => limits[resource] })),
    project_id: project,
    tenant_id: project,
  },
  idOf: ({ projectId }) => projectId,
  list: (ctx, query, walk) => listQuotas(ctx, narrowing(query, 'project_id'), walk),
  // Only a marker is looked up. No field can be sorted by, so its project alone gives its place, even after a reset.
  get: async (ctx, projectId) => ({ projectId, limits: await defaultQuotas(ctx) }),
}

export function serveQuotas(router: Router): void {
  endpoint(router, '/quotas', {
    GET(call) {
      requireRole(call.ctx, 'admin', 'Listing quotas')
      return answerList(call, quotaList)
    },
  })

  for (const name of ['tenant', 'project']) {
    endpoint(router, `/quotas/${name}`, {
      GET: ({ ctx }) => answer({ [name]: { [`${name}_id`]: ctx.caller.projectId } }),
    })
  }

  endpoint(router, '/quotas/:id', {
    async GET({ ctx, id }) {
      const quotas = await getQuotas(ctx, id)
      return answer({ quota: forEachResource((resource) => quotas[resource].limit) })
    },
    async PUT({ ctx, id, body }) {
      const { check_limit, force, ...limits } = parseUpdate(fields, unwrap(await body(), 'quota'))
      if (check_limit && !force) await requireAboveUsage(ctx, id, limits)
      return answer({ quota: await setQuotas(ctx, id, limits) })
    },
    async DELETE({ ctx, id }) {
      await resetQuotas(ctx, id)
      return noContent()
    },
  })

  endpoint(router, '/quotas/:id/default', {
    async GET({ ctx, id }) {
      requireRole(ctx, id === ctx.caller.projectId ? 'reader' : 'admin', `Reading the quota of project ${id}`)
      return answer({ quota: await defaultQuotas(ctx) })
    },
  })

  endpoint(router, '/quotas/:id/details', {
    async GET({ ctx, id }) {
      const quotas = await getQuotas(ctx, id)
      return answer({ quota: forEachResource((resource) => ({ ...quotas[resource], reserved: 0 })) })
    },
  })
}

async function requireAboveUsage(ctx: Context, projectId: string, limits: Partial<Limits>): Promise<void> {
  const quotas = await getQuotas(ctx, projectId)
  for (const resource of QUOTA_RESOURCES) {
    const [limit = UNLIMITED, { used }] = [limits[resource], quotas[resource]]
    if (limit === UNLIMITED || limit >= used) continue
    throw badRequest(`Quota limit ${limit} for ${resource} is below the ${used} in use. Raise it, or force it.`)
  }
}
