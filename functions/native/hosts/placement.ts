import * as v from 'valibot'
import {
  type Aggregate,
  AggregateSchema,
  type Candidates,
  CandidatesSchema,
} from '../../../contract/native/placement.ts'
import { text } from '../../../contract/values.ts'
import { networkAggregates, type Aggregate as Placed, segmentAggregate } from '../../../core/placement/aggregates.ts'
import { networkCandidates, portCandidates } from '../../../core/placement/candidates.ts'
import { next, PageQuery, takePage } from '../hosts-paging.ts'
import { type Route, route } from '../route.ts'
import { renderSegment } from './render.ts'

export const placementRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/networks/:id/aggregates',
      summary: "List a network's segments, each with its hosts and its inventory of addresses",
      query: PageQuery,
      response: v.object({ aggregates: v.array(AggregateSchema), next }),
    },
    async ({ ctx, params, query }) => {
      const aggregates = await networkAggregates(ctx, params.id, query.after)
      const page = await takePage(aggregates, ({ segment }) => segment.id, renderAggregate, query.limit)
      return { aggregates: page.items, next: page.next }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/segments/:id/aggregate',
      summary: "Show a segment's hosts and its inventory of addresses",
      response: v.object({ aggregate: AggregateSchema }),
    },
    async ({ ctx, params }) => ({ aggregate: renderAggregate(await segmentAggregate(ctx, params.id)) }),
  ),
  route(
    {
      method: 'GET',
      path: '/networks/:id/candidates',
      summary: 'List the hosts that can take a new port on a network',
      query: v.strictObject({
        device_owner: v.optional(v.pipe(text(), v.description("Matched with subnets' service types."))),
      }),
      response: CandidatesSchema,
    },
    async ({ ctx, params, query }) => renderCandidates(await networkCandidates(ctx, params.id, query.device_owner)),
  ),
  route(
    {
      method: 'GET',
      path: '/ports/:id/candidates',
      summary: 'List the hosts to which a port can be bound',
      response: CandidatesSchema,
    },
    async ({ ctx, params }) => renderCandidates(await portCandidates(ctx, params.id)),
  ),
]

function renderAggregate({ segment, inventory, hosts }: Placed): Aggregate {
  return {
    ...renderSegment(segment),
    inventory: { ipv4: inventory[4], ipv6: inventory[6] },
    hosts: hosts.map((host) => host.name),
    disabled_hosts: hosts.filter((host) => !host.enabled).map((host) => host.name),
  }
}

function renderCandidates(aggregates: readonly Placed[]): Candidates {
  // Segments on one fabric share one list of hosts.
  const lists = new Set(aggregates.map((aggregate) => aggregate.hosts))
  return {
    hosts: [...new Set([...lists].flat().map((host) => host.name))].sort(),
    segments: aggregates.map(({ segment, inventory, hosts }) => ({
      ...renderSegment(segment),
      inventory: { ipv4: inventory[4], ipv6: inventory[6] },
      host_count: hosts.length,
    })),
  }
}
