import pMap from 'p-map'
import type { Context } from '../context.ts'
import { collect } from '../store/read.ts'
import { cursorOf, type FeedQuery, logsFor, MOST_BYTES, MOST_SCANNED, parseCursor } from './feed.ts'
import { type Logged, lengthsOf, oldest, type Position, readLog } from './log.ts'

export interface RecentQuery<E> extends Omit<FeedQuery<E>, 'after'> {
  /** The `next` of an earlier page. Without one, from the latest event. */
  readonly before?: string
}

export interface RecentPage<E> {
  readonly events: E[]
  /** Null once the oldest event kept has been read. A page may be short, or empty, before that. */
  readonly next: string | null
}

const MOST_ENTRIES_AT_ONCE = 32

/** One page of the events that the caller may see, newest first. */
export async function recentEvents<E extends { readonly id: string }>(
  ctx: Context,
  { before, limit, projectId, matches }: RecentQuery<E>,
): Promise<RecentPage<E>> {
  const logs = logsFor(ctx, projectId)
  const lengths = await lengthsOf(ctx, logs)
  const given = before === undefined ? undefined : parseCursor(before, logs, lengths)
  const readers = await pMap(logs, async (log, n) => {
    const position: Position = given?.[n] ?? [lengths[n] ?? 0, 0]
    const rest = readBackwards(ctx, log, position, lengths[n] ?? 0)
    return { position, rest, first: (await rest.next()).value as Logged | undefined }
  })
  // An event may have been posted twice.
  const found = new Map<string, Logged>()
  for (let scanned = 0, bytes = 0; found.size < limit && scanned < MOST_SCANNED && bytes < MOST_BYTES; scanned++) {
    const [reader] = readers.filter(({ first }) => first).sort((a, b) => (b.first?.at ?? 0) - (a.first?.at ?? 0))
    if (!reader?.first) break
    const event = reader.first.event as E
    if (matches?.(event) ?? true) {
      found.set(event.id, reader.first)
      bytes += Buffer.byteLength(JSON.stringify(event))
    }
    reader.position = reader.first.position
    reader.first = (await reader.rest.next()).value
  }
  const events = [...found.values()].sort((a, b) => b.at - a.at).map(({ event }) => event as E)
  const positions = readers.map(({ position }) => position)
  return { events, next: readers.some(({ first }) => first) ? cursorOf(logs, positions) : null }
}

/** The events before a position. It reads in steps that double, since an entry holds from one event to hundreds. */
async function* readBackwards(
  ctx: Context,
  log: string,
  [entries, events]: Position,
  length: number,
): AsyncGenerator<Logged> {
  const [expired] = await oldest(ctx, log, length)
  for (
    let end = entries + Math.sign(events), step = 1;
    end > expired;
    end -= step, step = Math.min(step * 2, MOST_ENTRIES_AT_ONCE)
  ) {
    const run = await collect(readLog(ctx, log, [Math.max(expired, end - step), 0], end))
    yield* run.reverse().filter(({ position }) => position[0] < entries || position[1] < events)
  }
}
