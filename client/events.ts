import type { BerthEvent } from '../contract/events/event.ts'
import type { DeadLetterContents, DeadLetterView } from '../functions/native/events/dead-letters.ts'
import type { EventPage, HistoryPage } from '../functions/native/events/events.ts'
import { Calls, path } from './connection.ts'
import { ApiError, ConnectionError } from './errors.ts'
import { everyPage } from './pages.ts'

export type { BerthEvent, DeadLetterContents, DeadLetterView, EventPage, HistoryPage }

export interface EventQuery {
  /** The `next` of an earlier page, or `now`. Without it, from the oldest event kept. */
  readonly after?: string
  readonly limit?: number
  /** Such as `port.created` or `port.*`. */
  readonly type?: readonly string[]
  readonly resource_id?: string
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
    return this.connection.request('GET', '/v1/events', { query: { ...query }, signal })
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
    return (await this.connection.request<{ events: BerthEvent[] }>('GET', '/v1/events/recent', { query })).events
  }

  history(address: string, query: { network_id?: string; at?: string; limit?: number } = {}): Promise<HistoryPage> {
    return this.connection.request('GET', path`/v1/addresses/${address}/history`, { query })
  }

  async deadLetters(): Promise<DeadLetterView[]> {
    const pages = await everyPage<{ dead_letters: DeadLetterView[]; next: string | null }>((after) =>
      this.connection.request('GET', '/v1/dead-letters', { query: { after } }),
    )
    return pages.flatMap((page) => page.dead_letters)
  }

  async deadLetter(id: string): Promise<DeadLetterContents> {
    const target = path`/v1/dead-letters/${id}`
    return (await this.connection.request<{ dead_letter: DeadLetterContents }>('GET', target)).dead_letter
  }

  replay(id: string): Promise<void> {
    return this.connection.request('POST', path`/v1/dead-letters/${id}/replay`)
  }

  discard(id: string): Promise<void> {
    return this.connection.request('DELETE', path`/v1/dead-letters/${id}`)
  }
}

function isOutage(error: Error): boolean {
  return (
    error instanceof ConnectionError || (error instanceof ApiError && (error.status >= 500 || error.status === 429))
  )
}
