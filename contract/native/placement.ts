import * as v from 'valibot'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { bigCount, described, ipAddress, queryBoolean, text } from '../values.ts'
import { SegmentSchema } from './segment.ts'

const CountsSchema = v.object({
  total: described(bigCount, 'The size of the allocation pools.'),
  used: described(bigCount, 'Held by ports, in the pools or not, but for the reserved ones.'),
  reserved: described(bigCount, 'Held by DHCP servers.'),
  free: described(bigCount, 'In the pools and not held. It includes the resting ones.'),
  resting: described(bigCount, 'Released lately, and handed out only when nothing else is left.'),
})

const inventory = described(
  v.object({ ipv4: CountsSchema, ipv6: CountsSchema }),
  'On a network that is not routed, every segment shows the same addresses.',
)

const AggregateSchema = v.object({
  ...SegmentSchema.entries,
  inventory,
  drained: v.boolean(),
  drained_subnets: described(v.array(v.string()), 'The ids of those with a drain of their own.'),
  hosts: v.array(v.string()),
  disabled_hosts: described(v.array(v.string()), 'Those of the hosts that are disabled.'),
})

const CandidatesSchema = v.object({
  hosts: v.array(v.string()),
  segments: v.array(
    v.object({
      ...SegmentSchema.entries,
      inventory,
      host_count: v.number(),
      hosts: v.optional(described(v.array(v.string()), 'Only with `detail`.')),
      room: v.optional(
        described(v.nullable(bigCount), 'Only with `detail`: how many such ports fit, or null for any number.'),
      ),
    }),
  ),
})

const detail = v.optional(described(queryBoolean, "Adds each segment's `hosts` and `room`."))

export type AddressCounts = v.InferOutput<typeof CountsSchema>
export type Aggregate = v.InferOutput<typeof AggregateSchema>
export type Candidates = v.InferOutput<typeof CandidatesSchema>

export const placementRoutes = {
  'GET /networks/:id/aggregates': {
    summary: "List a network's segments, each with its hosts and its inventory of addresses",
    query: PageQuery,
    answer: v.object({ aggregates: v.array(AggregateSchema), next }),
  },
  'GET /segments/:id/aggregate': {
    summary: "Show a segment's hosts and its inventory of addresses",
    answer: v.object({ aggregate: AggregateSchema }),
  },
  'GET /networks/:id/candidates': {
    summary: 'List the hosts that can take a new port on a network',
    query: v.strictObject({
      device_owner: v.optional(described(text(), "Matched with subnets' service types.")),
      ip_address: v.optional(described(ipAddress, 'For a port that will ask for this address.')),
      detail,
    }),
    answer: CandidatesSchema,
  },
  'GET /ports/:id/candidates': {
    summary: 'List the hosts to which a port can be bound',
    query: v.object({ detail }),
    answer: CandidatesSchema,
  },
} satisfies Routes
