import type { BerthEvent } from '../contract/events/event.ts'
import type {
  DeadLetterContents,
  DeadLetterView,
  EventPage,
  HistoryPage,
  RecentPage,
} from '../contract/native/events.ts'
import { Calls } from './calls.ts'
import { ApiError, ConnectionError } from './errors.ts'

export type { BerthEvent, DeadLetterContents, DeadLetterView, EventPage, HistoryPage, RecentPage }

export interface EventQuery {
  /** The `next` of an earlier page, or `now`. Without it, from the oldest event kept. */
  readonly after?: string
  readonly limit?: number
  /** Such as `port.created` or `port.*`. */
  readonly type?: readonly string[]
  readonly resource_id?: string
  /** The beginning of the resource's id, or of a word of its name. */
  readonly resource?: string
  /** Who made the change. */
  readonly user_id?: string
  readonly project_id?: string
}

export interface FollowOptions {
  readonly signal?: AbortSignal
  /** The wait between two looks at a feed that has nothing new. 500 ms unless given. */
  readonly intervalMs?: number
  /** Told when Berth stops answering. Following goes on, from the same cursor, once it is back. */
  readonly onOutage?: (error: Error) => void
}

export class EventCalls extends Calls {
  page(query: EventQuery = {}, signal?: AbortSignal): Promise<EventPage> {
    return this.call('GET /events', { query, signal })
  }

  /** Pages, empty ones too, until the signal aborts. Store a page's `next` when you have dealt with its events. */
  async *follow(query: EventQuery = {}, options: FollowOptions = {}): AsyncGenerator<EventPage> {
    const { signal, intervalMs = 500, onOutage } = options
    let { after } = query
    let state: 'new' | 'up' | 'down' = 'new'
    while (!signal?.aborted) {
      const page = await this.page({ ...query, after }, signal).catch((error: Error) => {
        if (signal?.aborted) return undefined
        // A first call that fails is more likely a wrong address than an outage.
        if (state === 'new' || !isOutage(error)) throw error
        if (state === 'up') onOutage?.(error)
        return undefined
      })
      state = page ? 'up' : 'down'
      after = page?.next ?? after
      if (page) yield page
      if (!page?.more && !signal?.aborted) await new Promise((resolve) => setTimeout(resolve, intervalMs))
    }
  }

  /** Newest first. */
  async recent(query: Pick<EventQuery, 'limit' | 'project_id'> = {}): Promise<BerthEvent[]> {
    return (await this.call('GET /events/recent', { query })).events
  }

  /** Newest first, as far back as the feed goes. Pass `next` as `before` until it is null. */
  recentPage(query: Omit<EventQuery, 'after'> & { readonly before?: string } = {}): Promise<RecentPage> {
    return this.call('GET /events/recent', { query })
  }

  history(address: string, query: { network_id?: string; at?: string; limit?: number } = {}): Promise<HistoryPage> {
    return this.call('GET /addresses/:address/history', { address, query })
  }

  deadLetters(): Promise<DeadLetterView[]> {
    return this.all('dead_letters', 'GET /dead-letters', {})
  }

  async deadLetter(id: string): Promise<DeadLetterContents> {
    return (await this.call('GET /dead-letters/:id', { id })).dead_letter
  }

  replay(id: string): Promise<void> {
    return this.call('POST /dead-letters/:id/replay', { id })
  }

  discard(id: string): Promise<void> {
    return this.call('DELETE /dead-letters/:id', { id })
  }
}

function isOutage(error: Error): boolean {
  return (
    error instanceof ConnectionError || (error instanceof ApiError && (error.status >= 500 || error.status === 429))
  )
}
