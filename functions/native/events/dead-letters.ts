import { type BerthEvent, timestamp } from '../../../contract/events/event.ts'
import { type DeadLetterContents, type DeadLetterView, deadLetterRoutes } from '../../../contract/native/events.ts'
import type { Change } from '../../../core/platform/domain.ts'
import {
  type Delivery,
  discardDeadLetter,
  getDeadLetter,
  listDeadLetters,
  readContents,
  replayDeadLetter,
} from '../../../core/platform/events/deliveries.ts'
import { renderEvent } from '../../events/render.ts'
import { implement } from '../../http/endpoints.ts'
import { byId, takePage } from '../../http/pager.ts'

function renderDeadLetter({ id, input, lastError = '', createdAt }: Delivery): DeadLetterView {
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

export const deadLetterEndpoints = implement(deadLetterRoutes, {
  'GET /dead-letters': ({ ctx, query: { after, limit } }) => {
    const paging = { cursorOf: byId, render: renderDeadLetter, limit, sort: { after }, end: null }
    return takePage('dead_letters', listDeadLetters(ctx), paging)
  },
  'GET /dead-letters/:id': async ({ ctx, params }) => {
    const delivery = await getDeadLetter(ctx, params.id)
    const { changes, writes } = await readContents(ctx, delivery)
    const { events, unreadable } = renderChanges(changes)
    const items = writes.map(({ after }) => `item ${after?.pk?.S} ${after?.sk?.S}`)
    return { dead_letter: { ...renderDeadLetter(delivery), events, unreadable: [...unreadable, ...items] } }
  },
  'POST /dead-letters/:id/replay': ({ ctx, params }) => replayDeadLetter(ctx, params.id),
  'DELETE /dead-letters/:id': ({ ctx, params }) => discardDeadLetter(ctx, params.id),
})
