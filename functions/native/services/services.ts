import { type AssociationView, type ServiceView, serviceRoutes } from '../../../contract/native/services.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import type { Context } from '../../../core/platform/context.ts'
import {
  getProjectService,
  type ProjectService,
  setProjectService,
} from '../../../core/services/plugins/association.ts'
import { enableServices, listServices } from '../../../core/services/plugins/registry.ts'
import { implement } from '../../http/endpoints.ts'

async function serviceViews(ctx: Context): Promise<DeepReadonly<{ services: ServiceView[] }>> {
  const views = (await listServices(ctx)).map(({ service: { name, aliases = [], summary }, enabled, isDefault }) => ({
    name,
    aliases,
    summary,
    enabled,
    default: isDefault,
  }))
  return { services: views }
}

function associationView({ projectId, association, effective }: ProjectService): AssociationView {
  return { project_id: projectId, network_service: association, in_effect: effective }
}

export const serviceEndpoints = implement(serviceRoutes, {
  'GET /services': ({ ctx }) => serviceViews(ctx),
  'PUT /services': async ({ ctx, body }) => {
    await enableServices(ctx, body.file)
    return serviceViews(ctx)
  },
  'GET /projects/:project/network_service': async ({ ctx, params }) =>
    associationView(await getProjectService(ctx, params.project)),
  'PUT /projects/:project/network_service': async ({ ctx, params, body }) =>
    associationView(await setProjectService(ctx, params.project, body.network_service)),
})
