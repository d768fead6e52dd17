import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import type { Context } from '../../../core/platform/context.ts'
import {
  getProjectService,
  type ProjectService,
  setProjectService,
} from '../../../core/services/plugins/association.ts'
import { enableServices, listServices } from '../../../core/services/plugins/registry.ts'
import { type Frozen, type Route, route } from '../route.ts'
import { computeRoutes } from './compute.ts'
import { instanceRoutes } from './instances.ts'

const ServiceSchema = v.object({
  name: v.string(),
  aliases: v.array(v.string()),
  summary: v.string(),
  enabled: v.boolean(),
  default: v.boolean(),
})

const AssociationSchema = v.object({
  project_id: v.string(),
  network_service: v.pipe(v.nullable(v.string()), v.description('Null when the project has none of its own.')),
  in_effect: v.string(),
})

export type ServiceView = v.InferOutput<typeof ServiceSchema>
export type AssociationView = v.InferOutput<typeof AssociationSchema>

const services = v.object({ services: v.array(ServiceSchema) })

async function serviceViews(ctx: Context): Promise<Frozen<{ services: ServiceView[] }>> {
  const views = (await listServices(ctx)).map(({ service: { name, aliases = [], summary }, enabled, isDefault }) => ({
    ...{ name, aliases, summary, enabled },
    default: isDefault,
  }))
  return { services: views }
}

function associationView({ projectId, association, effective }: ProjectService): AssociationView {
  return { project_id: projectId, network_service: association, in_effect: effective }
}

export const serviceRoutes: readonly Route[] = [
  route(
    { method: 'GET', path: '/services', summary: 'List the installed network services', response: services },
    ({ ctx }) => serviceViews(ctx),
  ),
  route(
    {
      method: 'PUT',
      path: '/services',
      summary: 'Enable exactly the network services that a file lists, one a line',
      body: v.strictObject({ file: text(65_536) }),
      response: services,
    },
    async ({ ctx, body }) => {
      await enableServices(ctx, body.file)
      return serviceViews(ctx)
    },
  ),
  route(
    {
      method: 'GET',
      path: '/projects/:project/network_service',
      summary: "Show a project's network service, by the project's id or name",
      response: AssociationSchema,
    },
    async ({ ctx, params }) => associationView(await getProjectService(ctx, params.project)),
  ),
  route(
    {
      method: 'PUT',
      path: '/projects/:project/network_service',
      summary: "Set a project's network service, or with null return it to the default",
      body: v.strictObject({ network_service: v.nullable(text()) }),
      response: AssociationSchema,
    },
    async ({ ctx, params, body }) =>
      associationView(await setProjectService(ctx, params.project, body.network_service)),
  ),
  ...instanceRoutes,
  ...computeRoutes,
]
