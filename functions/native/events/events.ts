import { type BerthEvent, renderActor, timestamp } from '../../../contract/events/event.ts'
import { type EventFilters, eventRoutes, type HistoryPage } from '../../../contract/native/events.ts'
import { addressHistory, type Holding } from '../../../core/network/history/addresses.ts'
import { readFeed } from '../../../core/platform/events/feed.ts'
import { recentEvents } from '../../../core/platform/events/recent.ts'
import { phrasesOf } from '../../../core/search/words.ts'
import { isOfType } from '../../events/render.ts'
import { implement } from '../../http/endpoints.ts'
import { takePage } from '../../http/pager.ts'

function renderHolding(holding: Holding): HistoryPage['history'][number] {
  return {
    ip_address: holding.address,
    from: holding.from === null ? null : timestamp(holding.from),
    until: holding.until === null ? null : timestamp(holding.until),
    project_id: holding.projectId,
    network_id: holding.networkId,
    subnet_id: holding.subnetId,
    port_id: holding.portId,
    name: holding.name,
    mac_address: holding.mac,
    device_id: holding.deviceId,
    device_owner: holding.deviceOwner,
    dns_name: holding.dnsName ?? '',
    started_by: holding.fromActor && renderActor(holding.fromActor),
    ended_by: holding.untilActor && renderActor(holding.untilActor),
    released: holding.released,
  }
}

/** A shorter beginning of an id would match by chance. */
const SHORT_ID = 8

function matcherOf({
  type: types,
  resource_id: id,
  resource,
  user_id: userId,
}: EventFilters): (event: BerthEvent) => boolean {
  const [phrase] = phrasesOf(resource ?? '')
  const isNamed = ({ before, after }: BerthEvent): boolean =>
    [before?.name, after?.name, (after ?? before)?.cidr].some(
      (name) => phrase && typeof name === 'string' && phrasesOf(name).some((each) => each.startsWith(phrase)),
    )
  return (event) =>
    (!types || isOfType(event.type, types)) &&
    (!id || id === event.resource_id) &&
    (!userId || userId === event.actor.user_id) &&
    (!resource ||
      (resource.length >= SHORT_ID && event.resource_id.startsWith(resource.toLowerCase())) ||
      isNamed(event))
}

export const eventEndpoints = implement(eventRoutes, {
  'GET /events': ({ ctx, query: { after, limit, ...filters } }) =>
    readFeed(ctx, { after: after || undefined, limit, projectId: filters.project_id, matches: matcherOf(filters) }),
  'GET /events/recent': ({ ctx, query: { before, limit, ...filters } }) =>
    recentEvents(ctx, {
      before: before || undefined,
      limit,
      projectId: filters.project_id,
      matches: matcherOf(filters),
    }),
  'GET /addresses/:address/history': async ({ ctx, params, query: { network_id: networkId, at, limit } }) => {
    const holdings = await addressHistory(ctx, params.address, { networkId, at })
    const { history, next } = await takePage('history', holdings, {
      cursorOf: ({ portId }) => portId,
      render: renderHolding,
      limit,
    })
    return { history, more: next !== undefined }
  },
})
