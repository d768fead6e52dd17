import * as v from 'valibot'
import { actorSchema, eventSchema } from '../events/event.ts'
import { nextOrNull, shortPage } from '../paging.ts'
import type { Routes } from '../route.ts'
import { described, instant, ipAddress, optionalText, queryInteger, text } from '../values.ts'

const events = v.array(eventSchema)
const EventPageSchema = v.object({ events, next: v.string(), more: v.boolean() })

const RecentPageSchema = v.object({
  events,
  next: described(optionalText, 'The `before` of the next page. Until it is null, go on even after an empty page.'),
})

const DeadLetterSchema = v.object({ id: v.string(), consumer: v.string(), error: v.string(), created_at: v.string() })
/** `unreadable` names what cannot be shown as an event. It is kept whole, but may hold secrets. */
const ContentsSchema = v.object({ ...DeadLetterSchema.entries, events, unreadable: v.array(v.string()) })

const HoldingSchema = v.object({
  ip_address: v.string(),
  from: optionalText,
  until: optionalText,
  project_id: v.string(),
  network_id: v.string(),
  subnet_id: v.string(),
  port_id: v.string(),
  name: v.string(),
  mac_address: v.string(),
  device_id: v.string(),
  device_owner: v.string(),
  dns_name: v.string(),
  started_by: v.nullable(actorSchema),
  ended_by: v.nullable(actorSchema),
  released: described(v.boolean(), 'False while it lasts, and if it ended only by a change of name, MAC or device.'),
})

const HistorySchema = v.object({ history: v.array(HoldingSchema), more: v.boolean() })

export type EventPage = v.InferOutput<typeof EventPageSchema>
export type RecentPage = v.InferOutput<typeof RecentPageSchema>
export type DeadLetterView = v.InferOutput<typeof DeadLetterSchema>
export type DeadLetterContents = v.InferOutput<typeof ContentsSchema>
export type HistoryPage = v.InferOutput<typeof HistorySchema>

const TYPE_RULE = 'must be a type of event, such as port.created or port.*'

const filters = {
  type: v.optional(v.array(v.pipe(v.string(), v.regex(/^[\w.-]{1,100}\.(\*|[a-z_]{1,50})$/, TYPE_RULE)))),
  resource_id: v.optional(text()),
  resource: described(v.optional(text()), "The beginning of the resource's id, or of a word of its name or CIDR."),
  user_id: described(v.optional(text()), 'Who made the change.'),
  project_id: v.optional(text()),
}

export type EventFilters = v.InferOutput<v.ObjectSchema<typeof filters, undefined>>

export const eventRoutes = {
  'GET /events': {
    summary: 'Read the feed of events from a cursor',
    query: v.strictObject({
      after: v.optional(text()),
      limit: v.optional(queryInteger(1, 1000), '500'),
      ...filters,
    }),
    answer: EventPageSchema,
  },
  'GET /events/recent': {
    summary: 'List the latest events, newest first',
    query: v.strictObject({ before: v.optional(text()), limit: v.optional(queryInteger(1, 500), '100'), ...filters }),
    answer: RecentPageSchema,
  },
  'GET /addresses/:address/history': {
    summary: 'List who held an address, and when',
    params: v.object({ address: ipAddress }),
    query: v.strictObject({ network_id: v.optional(text()), at: v.optional(instant), limit: shortPage.limit }),
    answer: HistorySchema,
  },
} satisfies Routes

export const deadLetterRoutes = {
  'GET /dead-letters': {
    summary: 'List the events that could not be delivered',
    query: v.strictObject(shortPage),
    answer: v.object({ dead_letters: v.array(DeadLetterSchema), ...nextOrNull }),
  },
  'GET /dead-letters/:id': {
    summary: 'Show a dead letter with its events',
    answer: v.object({ dead_letter: ContentsSchema }),
  },
  'POST /dead-letters/:id/replay': { summary: 'Deliver a dead letter again' },
  'DELETE /dead-letters/:id': { summary: 'Discard a dead letter' },
} satisfies Routes
