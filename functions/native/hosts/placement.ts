import { type Aggregate, type Candidates, placementRoutes } from '../../../contract/native/placement.ts'
import { networkAggregates, type Aggregate as Placed, segmentAggregate } from '../../../core/placement/aggregates.ts'
import { type Candidate, networkCandidates, portCandidates } from '../../../core/placement/candidates.ts'
import { implement } from '../../http/endpoints.ts'
import { takePage } from '../../http/pager.ts'
import { renderSegment } from './render.ts'

export const placementEndpoints = implement(placementRoutes, {
  'GET /networks/:id/aggregates': async ({ ctx, params, query: { after, limit } }) => {
    const aggregates = await networkAggregates(ctx, params.id, after)
    return takePage('aggregates', aggregates, { cursorOf: ({ segment }) => segment.id, render: renderAggregate, limit })
  },
  'GET /segments/:id/aggregate': async ({ ctx, params }) => ({
    aggregate: renderAggregate(await segmentAggregate(ctx, params.id)),
  }),
  'GET /networks/:id/candidates': async ({ ctx, params, query }) =>
    renderCandidates(await networkCandidates(ctx, params.id, query.device_owner, query.ip_address), query.detail),
  'GET /ports/:id/candidates': async ({ ctx, params, query }) =>
    renderCandidates(await portCandidates(ctx, params.id), query.detail),
})

function renderAggregate({ segment, subnets, inventory, hosts }: Placed): Aggregate {
  return {
    ...renderSegment(segment),
    inventory: { ipv4: inventory[4], ipv6: inventory[6] },
    drained: segment.drained,
    drained_subnets: subnets.filter(({ drained }) => drained).map(({ id }) => id),
    hosts: hosts.map((host) => host.name),
    disabled_hosts: hosts.filter((host) => !host.enabled).map((host) => host.name),
  }
}

function renderCandidates(aggregates: readonly Candidate[], detail = false): Candidates {
  // Segments on one fabric share one list of hosts.
  const lists = new Set(aggregates.map((aggregate) => aggregate.hosts))
  return {
    hosts: [...new Set([...lists].flat().map((host) => host.name))].sort(),
    segments: aggregates.map(({ segment, inventory, hosts, room }) => ({
      ...renderSegment(segment),
      inventory: { ipv4: inventory[4], ipv6: inventory[6] },
      host_count: hosts.length,
      ...(detail && { hosts: hosts.map((host) => host.name), room }),
    })),
  }
}
