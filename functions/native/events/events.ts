import { type BerthEvent, renderActor, timestamp } from '../../../contract/events/event.ts'
import { eventRoutes, type HistoryPage } from '../../../contract/native/events.ts'
import { addressHistory, type Holding } from '../../../core/network/history/addresses.ts'
import { readFeed } from '../../../core/platform/events/feed.ts'
import { recentEvents } from '../../../core/platform/events/recent.ts'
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
  }
}

export const eventEndpoints = implement(eventRoutes, {
  'GET /events': ({ ctx, query: { after, limit, type: types, resource_id: id, project_id: projectId } }) => {
    const matches = ({ type, resource_id }: BerthEvent): boolean =>
      (!types || isOfType(type, types)) && (!id || id === resource_id)
    return readFeed(ctx, { after: after || undefined, limit, projectId, matches })
  },
  'GET /events/recent': async ({ ctx, query }) => ({
    events: await recentEvents<BerthEvent>(ctx, query.limit, query.project_id),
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
