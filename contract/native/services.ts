import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { described, optionalText, text } from '../values.ts'

const ServiceSchema = v.object({
  name: v.string(),
  aliases: v.array(v.string()),
  summary: v.string(),
  enabled: v.boolean(),
  default: v.boolean(),
})

const Services = v.object({ services: v.array(ServiceSchema) })

const AssociationSchema = v.object({
  project_id: v.string(),
  network_service: described(optionalText, 'Null when the project has none of its own.'),
  in_effect: v.string(),
})

export type ServiceView = v.InferOutput<typeof ServiceSchema>
export type AssociationView = v.InferOutput<typeof AssociationSchema>

export const serviceRoutes = {
  'GET /services': { summary: 'List the installed network services', answer: Services },
  'PUT /services': {
    summary: 'Enable exactly the network services that a file lists, one a line',
    body: v.strictObject({ file: text(65_536) }),
    answer: Services,
  },
  'GET /projects/:project/network_service': {
    summary: "Show a project's network service, by the project's id or name",
    answer: AssociationSchema,
  },
  'PUT /projects/:project/network_service': {
    summary: "Set a project's network service, or with null return it to the default",
    body: v.strictObject({ network_service: v.nullable(text()) }),
    answer: AssociationSchema,
  },
} satisfies Routes
