import pMap from 'p-map'
import { requireAdminForSecrets, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { type DumpedPage, dumpPage, dumpRows } from '../../platform/store/dump.ts'
import { distinctKeys, type Key, keyId, type Row } from '../../platform/store/item.ts'
import { entryKey, JOURNAL_SHARDS, type JournalEntry, journalOf } from '../../platform/store/journal.ts'
import { MODE_KEY, type Mode, type Snapshot } from '../../platform/store/mode.ts'
import type { Dumped } from '../../platform/store/model.ts'
import { chunks, FAN_OUT } from '../../platform/store/read.ts'
import { walkShards } from '../../platform/store/shards.ts'
import { transact } from '../../platform/store/transaction.ts'
import { MAX_WRITES } from '../../platform/store/write.ts'
import { drain } from '../../platform/store/write-gate.ts'
import { backupError } from './errors.ts'
import {
  currentMode,
  DRAIN_MS,
  isBackedUp,
  isSoleProcess,
  PAUSE_LEASE_MS,
  type Pause,
  requireUnpaused,
} from './pause.ts'

// A snapshot is a scan while writes go on, and then rounds that read again what the journal says was written meanwhile.
// Once few changes are left, a round holds writes while it reads them. The result is the table as it was during that hold.

/** The longest that a write waits for the last round. */
export const HOLD_MS = 1000

/** Of one round. */
const MOST_ENTRIES = 400
const MOST_BYTES = 2_000_000
const KEYS_AT_ONCE = 1600

/** What a round's answer leaves for the next request to carry, so that a lost answer loses nothing. */
export interface Carried {
  /** The journal's entries that have been dealt with. */
  readonly entries: readonly string[]
  /** Their items that did not fit. */
  readonly unread: readonly Key[]
}

export interface Changes extends Carried {
  readonly rows: readonly Dumped[]
  readonly deleted: readonly Key[]
  /** Set by the last round: the moment that the backup shows. */
  readonly takenAt?: number
}

/** Has writers keep a journal, under an id of the caller's choosing. */
export async function beginSnapshot(ctx: Context, id: string): Promise<Pause> {
  requireRole(ctx, 'admin', 'Taking a backup')
  const since = ctx.clock.now()
  await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    requireUnpaused(ctx, row?.data)
    const other = row?.data.snapshot
    if (other && other.id !== id && since < other.until) {
      const way = `Wait for it to end. If it has died, that takes up to ${PAUSE_LEASE_MS / 1000} s.`
      throw backupError('snapshot_under_way', `Another backup is being taken. ${way}`)
    }
    const snapshot = { id, until: since + PAUSE_LEASE_MS }
    tx.save<Mode>(MODE_KEY, row, { since: 0, until: 0, ...row?.data, snapshot })
  })
  await drain(ctx)
  return { id, since, waitMs: isSoleProcess(ctx) ? 0 : DRAIN_MS }
}

export async function snapshotPage(ctx: Context, id: string, after?: Key): Promise<DumpedPage> {
  requireAdminForSecrets(ctx, 'Taking a backup')
  await renew(ctx, id)
  const { rows, next } = await dumpPage(ctx, after)
  return { rows: rows.filter(isBackedUp), next }
}

/** One round. Call it after the last page, and until it has `takenAt`. */
export async function readChanges(ctx: Context, id: string, carried: Carried): Promise<Changes> {
  requireAdminForSecrets(ctx, 'Taking a backup')
  await renew(ctx, id)
  await pMap(chunks(carried.entries, MAX_WRITES), (some) => discard(ctx, id, some), { concurrency: FAN_OUT })
  if (carried.unread.length > 0) return read(ctx, [], carried.unread)
  const { ended, open, whole } = await readJournal(ctx, id)
  const stuck = open.some(({ data }) => ctx.clock.now() - data.at > HOLD_MS)
  if (whole && !stuck) return readUnderHold(ctx, id)
  if (ended.length === 0) await ctx.clock.sleep(HOLD_MS)
  return read(ctx, ended)
}

function discard(ctx: Context, id: string, entries: readonly string[]): Promise<void> {
  return transact(ctx, (tx) => {
    for (const entry of entries) tx.discard(entryKey(id, entry))
  })
}

async function readUnderHold(ctx: Context, id: string): Promise<Changes> {
  const heldUntil = ctx.clock.now() + HOLD_MS
  await renew(ctx, id, heldUntil)
  let journal = await readJournal(ctx, id)
  while (journal.whole && journal.open.length > 0 && ctx.clock.now() < heldUntil) {
    await ctx.clock.sleep(10)
    journal = await readJournal(ctx, id)
  }
  const [takenAt, changes] = [ctx.clock.now(), await read(ctx, journal.ended)]
  const lasted = (await renew(ctx, id)).heldUntil === heldUntil
  const isLast = lasted && journal.whole && journal.open.length + changes.unread.length === 0
  return isLast ? { ...changes, takenAt } : changes
}

interface Journal {
  readonly ended: readonly Row<JournalEntry>[]
  /** Transactions that may yet commit. */
  readonly open: readonly Row<JournalEntry>[]
  /** There are no other entries. */
  readonly whole: boolean
}

async function readJournal(ctx: Context, id: string): Promise<Journal> {
  const tooOld = ctx.clock.now() - DRAIN_MS
  const [ended, open]: [Row<JournalEntry>[], Row<JournalEntry>[]] = [[], []]
  for await (const page of walkShards<JournalEntry>(ctx, journalOf(id), JOURNAL_SHARDS, {})) {
    for (const row of page) {
      if (ended.length === MOST_ENTRIES) return { ended, open, whole: false }
      if (row.data.ended || row.data.at < tooOld) ended.push(row)
      else open.push(row)
    }
  }
  return { ended, open, whole: true }
}

async function read(ctx: Context, entries: readonly Row<JournalEntry>[], more: readonly Key[] = []): Promise<Changes> {
  const keys = distinctKeys([...more, ...entries.flatMap(({ data }) => data.keys)]).filter(isBackedUp)
  const [rows, deleted]: [Dumped[], Key[]] = [[], []]
  const done = (): Changes => ({
    rows,
    deleted,
    entries: entries.map(({ sk }) => sk),
    unread: keys.slice(rows.length + deleted.length),
  })
  let bytes = 0
  for (const some of chunks(keys, KEYS_AT_ONCE)) {
    const found = new Map((await dumpRows(ctx, some)).map((row) => [keyId(row), row]))
    for (const key of some) {
      const row = found.get(keyId(key))
      if (row) rows.push(row)
      else deleted.push(key)
      bytes += Buffer.byteLength(JSON.stringify(row ?? key))
      if (bytes > MOST_BYTES) return done()
    }
  }
  return done()
}

/** Renews the lease, which proves that every write so far is in the journal. Answers the snapshot as it was. */
function renew(ctx: Context, id: string, heldUntil?: number): Promise<Snapshot> {
  return transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    const snapshot = row?.data.snapshot
    if (!row || snapshot?.id !== id || row.data.restoring) {
      throw backupError('snapshot_lost', 'The backup was silent for too long, and writes went unrecorded. Start again.')
    }
    tx.replace<Mode>(row, { ...row.data, snapshot: { id, until: ctx.clock.now() + PAUSE_LEASE_MS, heldUntil } })
    return snapshot
  })
}

/** Ends a snapshot, unless it has ended. What is left of its journal expires. */
export async function endSnapshot(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Ending a backup')
  await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    if (row?.data.snapshot?.id === id) tx.replace<Mode>(row, { ...row.data, snapshot: undefined })
  })
  await currentMode(ctx)
}
