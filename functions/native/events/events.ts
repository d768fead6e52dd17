import * as v from 'valibot'
import { actorSchema, type BerthEvent, eventSchema, renderActor, timestamp } from '../../../contract/events/event.ts'
import { instant, ipAddress, parse, queryInteger, text } from '../../../contract/values.ts'
import { addressHistory, type Holding } from '../../../core/network/history/addresses.ts'
import { readFeed } from '../../../core/platform/events/feed.ts'
import { fitting } from '../../http/page.ts'
import { type Route, route } from '../route.ts'
import { deadLetterRoutes } from './dead-letters.ts'

const pageSchema = v.object({ events: v.array(eventSchema), next: v.string(), more: v.boolean() })

const holdingSchema = v.object({
  ip_address: v.string(),
  from: v.nullable(v.string()),
  until: v.nullable(v.string()),
  project_id: v.string(),
  network_id: v.string(),
  subnet_id: v.string(),
  port_id: v.string(),
  name: v.string(),
  mac_address: v.string(),
  device_id: v.string(),
  device_owner: v.string(),
  started_by: v.nullable(actorSchema),
  ended_by: v.nullable(actorSchema),
})

const historySchema = v.object({ history: v.array(holdingSchema), more: v.boolean() })

export type EventPage = v.InferOutput<typeof pageSchema>
export type HistoryPage = v.InferOutput<typeof historySchema>

const eventType = v.pipe(
  v.string(),
  v.regex(/^[\w.-]{1,100}\.(\*|[a-z_]{1,50})$/, 'must be a type of event, such as port.created or port.*'),
)

function renderHolding(holding: Holding): v.InferOutput<typeof holdingSchema> {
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
    started_by: holding.fromActor && renderActor(holding.fromActor),
    ended_by: holding.untilActor && renderActor(holding.untilActor),
  }
}

export const eventRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/events',
      summary: 'Read the feed of events from a cursor',
      query: v.strictObject({
        after: v.optional(text()),
        limit: v.optional(queryInteger(1, 1000), '500'),
        type: v.optional(v.array(eventType)),
        resource_id: v.optional(text()),
        project_id: v.optional(text()),
      }),
      response: pageSchema,
    },
    ({ ctx, query: { after, limit, type: types, resource_id: id, project_id: projectId } }) => {
      const matches = ({ type, resource_type, resource_id }: BerthEvent): boolean =>
        (!types || types.includes(type) || types.includes(`${resource_type}.*`)) && (!id || id === resource_id)
      return readFeed(ctx, { after: after || undefined, limit, projectId, matches })
    },
  ),
  ...deadLetterRoutes,
  route(
    {
      method: 'GET',
      path: '/addresses/:address/history',
      summary: 'List who held an address, and when',
      query: v.strictObject({
        network_id: v.optional(text()),
        at: v.optional(instant),
        limit: v.optional(queryInteger(1, 1000), '1000'),
      }),
      response: historySchema,
    },
    async ({ ctx, params, query: { network_id: networkId, at, limit } }) => {
      const { address } = parse(v.object({ address: ipAddress }), params)
      const holdings = await addressHistory(ctx, address, { networkId, at })
      const history = fitting(holdings.slice(0, limit).map(renderHolding))
      return { history, more: holdings.length > history.length }
    },
  ),
]
