import * as v from 'valibot'
import { CONCERN_KINDS } from '../../core/operations/status/model.ts'
import type { Routes } from '../route.ts'
import { described, optionalText } from '../values.ts'

const ConcernSchema = v.object({
  kind: v.picklist(CONCERN_KINDS),
  id: v.string(),
  name: v.string(),
  message: v.string(),
  since: optionalText,
  network_id: optionalText,
})

const count = v.number()

const StatusSchema = v.object({
  concerns: described(v.array(ConcernSchema), 'What needs attention: up to 50 of each kind.'),
  omitted: described(v.record(v.string(), count), 'How many more there are of a kind.'),
  hosts: v.object({ healthy: count, failing: count, silent: count, unwatched: count }),
  unmeasured_subnets: described(count, 'Those that there was no time for. Ask again.'),
})

export type Concern = v.InferOutput<typeof ConcernSchema>
export type Status = v.InferOutput<typeof StatusSchema>

export const statusRoutes = {
  'GET /status': { summary: 'Show what needs attention in the whole deployment', answer: StatusSchema },
} satisfies Routes
