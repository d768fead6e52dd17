import * as v from 'valibot'
import { nextOrNull, ProjectPageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { text } from '../values.ts'

const InstanceSchema = v.object({
  id: v.string(),
  name: v.string(),
  project_id: v.string(),
  vnic_ids: v.array(v.string()),
})

export type InstanceView = v.InferOutput<typeof InstanceSchema>

const OneInstance = v.object({ instance: InstanceSchema })
const instances = v.array(InstanceSchema)

const id = v.optional(v.pipe(v.string(), v.uuid('must be a UUID'), v.toLowerCase()))
const count = v.optional(v.pipe(v.number(), v.integer('must be a whole number')))
const nameAndProject = { name: v.optional(text()), project_id: v.optional(text()) }

export const instanceRoutes = {
  'GET /instances': {
    summary: 'List instances',
    query: ProjectPageQuery,
    answer: v.object({ instances, ...nextOrNull }),
  },
  'POST /instances': {
    summary: 'Record an instance with its VNICs',
    body: v.strictObject({ instance: v.strictObject({ id, vnic_ids: v.array(text()), ...nameAndProject }) }),
    answer: OneInstance,
    status: 201,
  },
  'POST /instances/legacy': {
    summary: 'Record instances that each get one default VNIC',
    body: v.optional(v.strictObject({ count, ...nameAndProject })),
    answer: v.object({ instances }),
    status: 201,
  },
  'GET /instances/:id': { summary: 'Show an instance', answer: OneInstance },
  'DELETE /instances/:id': { summary: 'Delete an instance and its default VNIC' },
  'PUT /instances/:id/vnics/:vnic': { summary: 'Attach a VNIC to an instance', answer: OneInstance },
  'DELETE /instances/:id/vnics/:vnic': { summary: 'Detach a VNIC' },
} satisfies Routes
