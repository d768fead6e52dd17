import type { Context } from '../context.ts'
import { pack, unpack } from '../store/blob.ts'
import type { Key, Row } from '../store/item.ts'
import { getRow, getRows, queryPages } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { eventError } from './errors.ts'
import { runsOf } from './packing.ts'
import { DAY_MS, eventSettings } from './settings.ts'

// A log is one partition: a head, and entries numbered from 1 without gaps. An entry holds a batch of events, and is
// written in one transaction with the head that counts it. Whoever appends later gets a higher number, however old
// their events are, which is why a position never passes an event that has yet to arrive.

interface Head {
  readonly entries: number
  /** Of the last entry. None expires before an earlier one, even if the retention is shortened. */
  readonly expiresAt: number
}

/** How many whole entries of a log have been read, and how many events of the next. */
export type Position = readonly [entries: number, events: number]

/** An event as JSON, with the time of its change. */
export interface Line {
  readonly at: number
  readonly json: string
}

export interface Logged {
  readonly at: number
  readonly event: unknown
  /** Just before it, and just after it. */
  readonly position: Position
  readonly next: Position
}

/** Small enough that an entry fits in an item even if it does not compress. */
const PER_ENTRY = { count: 200, bytes: 250_000 }
const ENTRIES_PER_READ = 25

function headKey(log: string): Key {
  return { pk: log, sk: 'head' }
}

const ENTRY_PREFIX = 'entry#'

function entryKey(log: string, number: number): Key {
  return { pk: log, sk: ENTRY_PREFIX + String(number).padStart(16, '0') }
}

export async function append(ctx: Context, log: string, lines: readonly Line[]): Promise<void> {
  const retention = (await eventSettings.read(ctx)).feed_retention_days * DAY_MS
  for (const run of runsOf(lines, PER_ENTRY, ({ json }) => Buffer.byteLength(json))) {
    const packed = pack(`[${run.map(({ at, json }) => `[${at},${json}]`).join(',')}]`)
    await transact(ctx, async (tx) => {
      const head = await getRow<Head>(ctx, headKey(log))
      const entries = (head?.data.entries ?? 0) + 1
      const expiresAt = Math.max(head?.data.expiresAt ?? 0, ctx.clock.now() + retention)
      tx.save<Head>(headKey(log), head, { entries, expiresAt })
      tx.overwrite(entryKey(log, entries), packed, { expiresAt })
    })
  }
}

/** How many entries each log has ever had. */
export async function lengthsOf(ctx: Context, logs: readonly string[]): Promise<number[]> {
  return (await getRows<Head>(ctx, logs.map(headKey))).map((head) => head?.data.entries ?? 0)
}

/** The position before the oldest unexpired entry. Expired ones are deleted in any order, so none is a safe start. */
export async function oldest(ctx: Context, log: string, length: number): Promise<Position> {
  let [expired, kept] = [0, length + 1]
  for (let probe = 1; kept - expired > 1; probe = Math.floor((expired + kept) / 2)) {
    const entry = await transactGetRow(ctx, entryKey(log, probe))
    if ((entry?.expiresAt ?? 0) > ctx.clock.now()) kept = probe
    else expired = probe
  }
  return [expired, 0]
}

/** The events from a position up to the end of entry `length`, with none left out. */
export async function* readLog(ctx: Context, log: string, from: Position, length: number): AsyncGenerator<Logged> {
  const after = entryKey(log, from[0]).sk
  const pages = queryPages<string>(ctx, log, { prefix: ENTRY_PREFIX, after, pageSize: ENTRIES_PER_READ })
  let ahead: Row<string>[] = []
  for (let number = from[0] + 1; number <= length; number++) {
    if (ahead.length === 0) ahead = (await pages.next()).value ?? []
    const key = entryKey(log, number)
    // A plain read can miss an entry that the head already counts. One that a transactional read misses has expired.
    const entry = ahead[0]?.sk === key.sk ? ahead.shift() : await transactGetRow<string>(ctx, key)
    if (!entry) {
      throw eventError(
        'cursor_expired',
        'Events after this cursor have passed their retention and are gone. List the resources again, then follow the feed from "now"; or leave the cursor out to start at the oldest event kept.',
      )
    }
    const events = unpack<[number, unknown][]>(entry.data)
    for (const [index, [at, event]] of events.entries()) {
      if (number === from[0] + 1 && index < from[1]) continue
      yield {
        at,
        event,
        position: [number - 1, index],
        next: index + 1 < events.length ? [number - 1, index + 1] : [number, 0],
      }
    }
  }
}
