import { type InstanceView, instanceRoutes } from '../../../contract/native/instances.ts'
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
import { implement } from '../../http/endpoints.ts'
import { byId, takePage } from '../../http/pager.ts'

function instanceView({ id, name, projectId, vnics }: Instance): InstanceView {
  return { id, name, project_id: projectId, vnic_ids: vnics.map((vnic) => vnic.id) }
}

export const instanceEndpoints = implement(instanceRoutes, {
  'GET /instances': ({ ctx, query: { project_id, after, limit } }) => {
    const instances = listInstances(ctx, project_id, { after, pageSize: limit + 1 })
    return takePage('instances', instances, { cursorOf: byId, render: instanceView, limit, end: null })
  },
  'POST /instances': async ({ ctx, body }) => {
    const { id, name, project_id: projectId, vnic_ids: vnicIds } = body.instance
    return { instance: instanceView(await createInstance(ctx, { id, name, projectId, vnicIds })) }
  },
  'POST /instances/legacy': async ({ ctx, body: { count, name, project_id: projectId } = {} }) => ({
    instances: (await createLegacyInstances(ctx, { count, name, projectId })).map(instanceView),
  }),
  'GET /instances/:id': async ({ ctx, params }) => ({
    instance: instanceView(await getInstance(ctx, params.id)),
  }),
  'DELETE /instances/:id': ({ ctx, params }) => deleteInstance(ctx, params.id),
  'PUT /instances/:id/vnics/:vnic': async ({ ctx, params }) => ({
    instance: instanceView(await attachVnic(ctx, params.id, params.vnic)),
  }),
  'DELETE /instances/:id/vnics/:vnic': ({ ctx, params }) => detachVnic(ctx, params.id, params.vnic),
})
