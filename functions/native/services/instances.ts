import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import type { Instance } from '../../../core/services/model.ts'
import {
  attachVnic,
  createInstance,
  createLegacyInstances,
  deleteInstance,
  detachVnic,
  getInstance,
  listInstances,
} from '../../../core/services/vnics/instances.ts'
import { fitted } from '../../http/page.ts'
import { listQuery, pageOf } from '../../services/route.ts'
import { type Route, route } from '../route.ts'

const InstanceSchema = v.object({
  id: v.string(),
  name: v.string(),
  project_id: v.string(),
  vnic_ids: v.array(v.string()),
})

export type InstanceView = v.InferOutput<typeof InstanceSchema>

const one = v.object({ instance: InstanceSchema })
const shared = { name: v.optional(text()), project_id: v.optional(text()) }

function instanceView({ id, name, projectId, vnics }: Instance): InstanceView {
  return { id, name, project_id: projectId, vnic_ids: vnics.map((vnic) => vnic.id) }
}

export const instanceRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/instances',
      summary: 'List instances',
      query: listQuery,
      response: v.object({ instances: v.array(InstanceSchema), next: v.nullable(v.string()) }),
    },
    async ({ ctx, query }) => {
      const found = await pageOf(query, (projectId, walk) => listInstances(ctx, projectId, walk))
      const { items, next } = fitted(found.items.map(instanceView), found.next)
      return { instances: items, next }
    },
  ),
  route(
    {
      method: 'POST',
      path: '/instances',
      summary: 'Record an instance with its VNICs',
      body: v.strictObject({
        instance: v.strictObject({
          id: v.optional(v.pipe(v.string(), v.uuid('must be a UUID'), v.toLowerCase())),
          vnic_ids: v.array(text()),
          ...shared,
        }),
      }),
      response: one,
      status: 201,
    },
    async ({ ctx, body }) => {
      const { id, name, project_id: projectId, vnic_ids: vnicIds } = body.instance
      return { instance: instanceView(await createInstance(ctx, { id, name, projectId, vnicIds })) }
    },
  ),
  route(
    {
      method: 'POST',
      path: '/instances/legacy',
      summary: 'Record instances that each get one default VNIC',
      body: v.optional(
        v.strictObject({ count: v.optional(v.pipe(v.number(), v.integer('must be a whole number'))), ...shared }),
      ),
      response: v.object({ instances: v.array(InstanceSchema) }),
      status: 201,
    },
    async ({ ctx, body: { count, name, project_id: projectId } = {} }) => ({
      instances: (await createLegacyInstances(ctx, { count, name, projectId })).map(instanceView),
    }),
  ),
  route(
    { method: 'GET', path: '/instances/:id', summary: 'Show an instance', response: one },
    async ({ ctx, params }) => ({
      instance: instanceView(await getInstance(ctx, params.id)),
    }),
  ),
  route(
    { method: 'DELETE', path: '/instances/:id', summary: 'Delete an instance and its default VNIC' },
    ({ ctx, params }) => deleteInstance(ctx, params.id),
  ),
  route(
    { method: 'PUT', path: '/instances/:id/vnics/:vnic', summary: 'Attach a VNIC to an instance', response: one },
    async ({ ctx, params }) => ({ instance: instanceView(await attachVnic(ctx, params.id, params.vnic)) }),
  ),
  route({ method: 'DELETE', path: '/instances/:id/vnics/:vnic', summary: 'Detach a VNIC' }, ({ ctx, params }) =>
    detachVnic(ctx, params.id, params.vnic),
  ),
]
