import * as v from 'valibot'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { bigCount, described, optionalText } from '../values.ts'

const DrainSchema = v.object({
  kind: v.picklist(['subnet', 'segment']),
  id: v.string(),
  name: optionalText,
  network_id: v.string(),
  drained: v.boolean(),
  subnets: v.array(
    v.object({
      id: v.string(),
      name: v.string(),
      cidr: v.string(),
      drained: described(v.boolean(), 'By a drain of its own, or by that of its segment.'),
      held: described(bigCount, 'The addresses that ports hold, but for those of DHCP servers.'),
    }),
  ),
})

const RemainingPortSchema = v.object({
  id: v.string(),
  name: v.string(),
  project_id: v.string(),
  device_owner: v.string(),
  device_id: v.string(),
  host: described(v.string(), 'Empty while the port is unbound.'),
  addresses: v.array(v.string()),
})

export type Drain = v.InferOutput<typeof DrainSchema>
export type RemainingPort = v.InferOutput<typeof RemainingPortSchema>

const answer = v.object({ drain: DrainSchema })
const listing = {
  query: PageQuery,
  answer: v.object({ drain: DrainSchema, ports: v.array(RemainingPortSchema), next }),
}

export const drainRoutes = {
  'PUT /subnets/:id/drain': { summary: 'Take a subnet out of automatic allocation', answer },
  'DELETE /subnets/:id/drain': { summary: "Undo a subnet's drain", answer },
  'GET /subnets/:id/drain': { summary: 'Show whether a subnet is drained, and the ports that are in it', ...listing },
  'PUT /segments/:id/drain': { summary: 'Take a segment out of automatic allocation and of the candidates', answer },
  'DELETE /segments/:id/drain': { summary: "Undo a segment's drain", answer },
  'GET /segments/:id/drain': { summary: 'Show whether a segment is drained, and the ports that are in it', ...listing },
} satisfies Routes
