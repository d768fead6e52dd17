import * as v from 'valibot'
import {
  MAX_LIMIT,
  type ProjectLimits,
  QUOTA_RESOURCES,
  type QuotaResource,
  UNLIMITED,
} from '../../core/platform/quota/model.ts'
import type { Routes } from '../route.ts'
import { readOne, unwrap } from './bodies.ts'
import { type Field, number, string } from './fields.ts'
import { exactly } from './filters.ts'
import { defineResource, type NeutronRoute } from './resource.ts'
import { flag, integerFrom } from './values.ts'

export function forEachResource<T>(of: (resource: QuotaResource) => T): Record<QuotaResource, T> {
  return Object.fromEntries(QUOTA_RESOURCES.map((resource) => [resource, of(resource)])) as Record<QuotaResource, T>
}

const project: Field<ProjectLimits> = { stored: 'projectId', type: string, filter: exactly }

export const quota = defineResource({
  name: 'quota',
  fields: {
    ...forEachResource((resource): Field<ProjectLimits> => ({ show: ({ limits }) => limits[resource], type: number })),
    project_id: project,
    tenant_id: project,
  },
  verbs: [],
})

const change = { ...forEachResource(() => integerFrom(UNLIMITED, MAX_LIMIT)), check_limit: flag, force: flag }
const changeFields = Object.fromEntries(Object.entries(change).map(([name, update]) => [name, { update }]))
const answer = v.object({ quota: v.object(forEachResource(() => number)) })
const usage = v.object({ limit: number, used: number, reserved: number })

export const quotaRoutes = {
  'GET /quotas': { ...quota.listing, summary: 'List the projects that have quotas of their own' },
  'GET /quotas/tenant': {
    summary: "Show the caller's project",
    answer: v.object({ tenant: v.object({ tenant_id: string }) }),
  },
  'GET /quotas/project': {
    summary: "Show the caller's project",
    answer: v.object({ project: v.object({ project_id: string }) }),
  },
  'GET /quotas/:id': { summary: "Show a project's quotas", answer },
  'PUT /quotas/:id': {
    summary: "Change a project's quotas",
    body: v.object({ quota: v.partial(v.strictObject(change)) }),
    read: (body) => ({ quota: readOne(changeFields, unwrap(body, 'quota'), 'update') }),
    answer,
  },
  'DELETE /quotas/:id': { summary: "Return a project's quotas to the defaults" },
  'GET /quotas/:id/default': { summary: 'Show the default quotas', answer },
  'GET /quotas/:id/details': {
    summary: 'Show what a project uses of its quotas',
    answer: v.object({ quota: v.object(forEachResource(() => usage)) }),
  },
} satisfies Routes<NeutronRoute>
