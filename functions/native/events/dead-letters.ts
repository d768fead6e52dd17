import * as v from 'valibot'
import { type BerthEvent, eventSchema, timestamp } from '../../../contract/events/event.ts'
import { queryInteger, text } from '../../../contract/values.ts'
import type { Change } from '../../../core/platform/domain.ts'
import {
  discardDeadLetter,
  getDeadLetter,
  type Letter,
  listDeadLetters,
  readContents,
  replayDeadLetter,
} from '../../../core/platform/events/deliveries.ts'
import { renderEvent } from '../../events/render.ts'
import { fitted, pageById } from '../../http/page.ts'
import { type Route, route } from '../route.ts'

const letterSchema = v.object({
  id: v.string(),
  consumer: v.string(),
  error: v.string(),
  created_at: v.string(),
})

const contentsSchema = v.object({
  ...letterSchema.entries,
  events: v.array(eventSchema),
  /** Names what cannot be shown as an event. It is kept whole, but may hold secrets. */
  unreadable: v.array(v.string()),
})

export type DeadLetterView = v.InferOutput<typeof letterSchema>
export type DeadLetterContents = v.InferOutput<typeof contentsSchema>

function renderLetter({ id, input, lastError = '', createdAt }: Letter): DeadLetterView {
  return { id, consumer: input.consumer, error: lastError, created_at: timestamp(createdAt) }
}

function renderChanges(changes: readonly Change[]): Pick<DeadLetterContents, 'events' | 'unreadable'> {
  const events: BerthEvent[] = []
  const unreadable: string[] = []
  for (const change of changes) {
    try {
      events.push(renderEvent(change))
    } catch {
      unreadable.push(`${change.kind} ${(change.after ?? change.before)?.id}`)
    }
  }
  return { events, unreadable }
}

export const deadLetterRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/dead-letters',
      summary: 'List the events that could not be delivered',
      query: v.strictObject({ after: v.optional(text()), limit: v.optional(queryInteger(1, 1000), '1000') }),
      response: v.object({ dead_letters: v.array(letterSchema), next: v.nullable(v.string()) }),
    },
    async ({ ctx, query }) => {
      const found = await pageById(listDeadLetters(ctx), query)
      const { items, next } = fitted(found.items.map(renderLetter), found.next)
      return { dead_letters: items, next }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/dead-letters/:id',
      summary: 'Show a dead letter with its events',
      response: v.object({ dead_letter: contentsSchema }),
    },
    async ({ ctx, params }) => {
      const letter = await getDeadLetter(ctx, params.id)
      const { changes, writes } = await readContents(ctx, letter)
      const { events, unreadable } = renderChanges(changes)
      const items = writes.map(({ after }) => `item ${after?.pk?.S} ${after?.sk?.S}`)
      return { dead_letter: { ...renderLetter(letter), events, unreadable: [...unreadable, ...items] } }
    },
  ),
  route(
    { method: 'POST', path: '/dead-letters/:id/replay', summary: 'Deliver a dead letter again' },
    ({ ctx, params }) => replayDeadLetter(ctx, params.id),
  ),
  route({ method: 'DELETE', path: '/dead-letters/:id', summary: 'Discard a dead letter' }, ({ ctx, params }) =>
    discardDeadLetter(ctx, params.id),
  ),
]
