import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import { isAdmin, requireRole } from '../access.ts'
import { type Context, perInstance } from '../context.ts'
import { type BerthError, refusal } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { keyPart } from '../store/item.ts'
import { FAN_OUT } from '../store/read.ts'
import { derivedId } from '../store/resource.ts'
import { shardKey } from '../store/shards.ts'
import { eventError } from './errors.ts'
import { append, type Line, lengthsOf, oldest, type Position, readLog } from './log.ts'

// Admins read every event, from a few logs. Each project has a log of its own, with only what its members may see, so
// a project's read costs what it returns, and has nothing to filter out.

const SHARDS = 4
const EVERYTHING = Array.from({ length: SHARDS }, (_, shard) => `feed#${shard}`)

/** A page ends after this many events, matching or not, or this many bytes. Lambda answers with up to 6 MB. */
export const MOST_SCANNED = 5000
export const MOST_BYTES = 2_000_000

/** The cursor that stands after every event so far. */
const NOW = 'now'

export interface Posting {
  readonly id: string
  readonly at: number
  readonly projectId: string | null
  /** The event as JSON: for admins, and for the project if it may know of it. */
  readonly full: string
  readonly forProject?: string
}

export interface FeedQuery<E> {
  /** Without one, from the oldest event kept. */
  readonly after?: string
  readonly limit: number
  /** For an admin, to read the feed as that project sees it. */
  readonly projectId?: string
  readonly matches?: (event: E) => boolean
}

export interface FeedPage<E> {
  readonly events: E[]
  readonly next: string
  /** Whether reading on at once would find more. */
  readonly more: boolean
}

function projectLog(projectId: string): string {
  return `feed.project#${keyPart(projectId)}`
}

/** A repeated batch usually reaches the same instance, so this filters out most duplicates. */
const appended = perInstance(() => new LRUCache<string, true>({ max: 10_000 }))

/** A project's events share a log, and so keep the order in which they were posted. */
export async function appendToFeed(ctx: Context, postings: readonly Posting[]): Promise<void> {
  const seen = appended(ctx)
  const lines = new Map<string, Line & { log: string; key: string }>()
  const add = (log: string, { id, at }: Posting, json: string): void => {
    const key = `${log} ${id}`
    if (!seen.has(key)) lines.set(key, { log, key, at, json })
  }
  for (const posting of postings) {
    add(shardKey('feed', SHARDS, derivedId(posting.projectId ?? '')), posting, posting.full)
    if (posting.projectId && posting.forProject) add(projectLog(posting.projectId), posting, posting.forProject)
  }
  const write = async ([log, batch]: [string, (Line & { key: string })[]]): Promise<void> => {
    await append(ctx, log, batch)
    for (const { key } of batch) seen.set(key, true)
  }
  const byLog = groupBy(lines.values(), ({ log }) => log)
  await pMap(byLog, write, { concurrency: FAN_OUT })
}

/** One page. When there is nothing new it costs one call. */
export async function readFeed<E>(ctx: Context, query: FeedQuery<E>): Promise<FeedPage<E>> {
  const logs = logsFor(ctx, query.projectId)
  const lengths = await lengthsOf(ctx, logs)
  const given = query.after === undefined || query.after === NOW ? undefined : parseCursor(query.after, logs, lengths)
  const readers = await pMap(logs, async (log, n) => {
    const length = lengths[n] ?? 0
    const position: Position = given?.[n] ?? (query.after === NOW ? [length, 0] : await oldest(ctx, log, length))
    const rest = readLog(ctx, log, position, length)
    return { position, rest, first: await rest.next() }
  })
  const events: E[] = []
  for (
    let scanned = 0, bytes = 0;
    events.length < query.limit && scanned < MOST_SCANNED && bytes < MOST_BYTES;
    scanned++
  ) {
    const [reader] = readers.filter(({ first }) => !first.done).sort((a, b) => a.first.value.at - b.first.value.at)
    if (!reader) break
    const event: E = reader.first.value.event
    bytes += Buffer.byteLength(JSON.stringify(event))
    if (query.matches?.(event) ?? true) events.push(event)
    reader.position = reader.first.value.next
    reader.first = await reader.rest.next()
  }
  const next = cursorOf(
    logs,
    readers.map(({ position }) => position),
  )
  return { events, next, more: readers.some(({ first }) => !first.done) }
}

export function logsFor(ctx: Context, projectId: string | undefined): string[] {
  requireRole(ctx, 'reader', 'Reading events')
  if (isAdmin(ctx)) return projectId === undefined ? EVERYTHING : [projectLog(projectId)]
  if (projectId === undefined || projectId === ctx.caller.projectId) return [projectLog(ctx.caller.projectId)]
  throw refusal('forbidden', `Reading the events of project ${projectId} needs the admin role.`)
}

/** Ties a cursor to its logs: in others, its positions would skip events. */
function scopeOf(logs: readonly string[]): string {
  return derivedId(...logs).slice(0, 8)
}

export function cursorOf(logs: readonly string[], positions: readonly Position[]): string {
  return [scopeOf(logs), ...positions.map((position) => position.join('-'))].join('.')
}

export function parseCursor(cursor: string, logs: readonly string[], lengths: readonly number[]): Position[] {
  const refuse = (why: string): BerthError =>
    eventError('cursor_invalid', `The cursor '${cursor}' ${why}. Pass the "next" of an earlier answer, "now", or none.`)
  if (!/^[0-9a-f]{8}(\.\d{1,15}-\d{1,3})+$/.test(cursor)) throw refuse('is not one that Berth gave out')
  const [scope, ...parts] = cursor.split('.')
  if (scope !== scopeOf(logs) || parts.length !== logs.length)
    throw refuse('belongs to the feed of another project or role')
  return parts.map((part, n) => {
    const [entries = 0, events = 0] = part.split('-').map(Number)
    if (entries + Math.sign(events) > (lengths[n] ?? 0)) throw refuse("lies beyond the end of this deployment's feed")
    return [entries, events]
  })
}
