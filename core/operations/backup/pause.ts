import { requireAdminForSecrets, requireRole } from '../../platform/access.ts'
import type { Context, Runtime } from '../../platform/context.ts'
import { BOOKMARK_KEY } from '../../platform/events/bookmark.ts'
import { PULSE_KEY } from '../../platform/events/pulse.ts'
import { type DumpedPage, dumpPage } from '../../platform/store/dump.ts'
import { familyOf, type Key, type Row } from '../../platform/store/item.ts'
import { JOURNAL } from '../../platform/store/journal.ts'
import { CACHE_MS, MODE_KEY, type Mode, readControls } from '../../platform/store/mode.ts'
import { transact } from '../../platform/store/transaction.ts'
import { drain } from '../../platform/store/write-gate.ts'
import { UPTIME_KEY } from '../../platform/tasks/uptime.ts'
import { backupError } from './errors.ts'

// A scan shows one instant only if writes are paused. Work that the pause interrupts is left
// as a crash would leave it, and its task finishes it afterwards, here or wherever the backup is restored.

/** Writes resume this long after the holder of a pause was last heard from. */
export const PAUSE_LEASE_MS = 60_000

/** How long writes can land after a pause begins: an instance's cache of the mode, plus the 10 s request timeout. */
export const DRAIN_MS = CACHE_MS + 10_000

/**
 * Items that are specific to one table, exist only to cause an event, or are written during a pause and can be lost.
 */
const NOT_BACKED_UP = new Set([
  MODE_KEY.pk,
  BOOKMARK_KEY.pk,
  UPTIME_KEY.pk,
  PULSE_KEY.pk,
  'tombstone',
  'crossing',
  'login',
  'dhcp_watch',
  'host_alert',
  JOURNAL,
  'topic',
  'topic_notice',
  'topic_wake',
  'topic_watch',
])

const alone = new WeakSet<Runtime>()

export interface Pause {
  readonly id: string
  readonly since: number
  /** How long to wait before reading, for writes that are under way elsewhere. */
  readonly waitMs: number
}

/** Called at start by the only process on a table. Its pauses need no wait, and a pause left by a crash is ended. */
export async function markSoleProcess(ctx: Context): Promise<void> {
  alone.add(ctx.runtime)
  const mode = (await currentMode(ctx))?.data
  if (mode?.holder && !mode.restoring) await resumeWrites(ctx, mode.holder)
}

export function isSoleProcess(ctx: Context): boolean {
  return alone.has(ctx.runtime)
}

export async function currentMode(ctx: Context): Promise<Row<Mode> | undefined> {
  return (await readControls(ctx, { fresh: true })).mode
}

/** Pauses all writes under an id of the caller's choosing. Asking again with the same id starts the wait afresh. */
export async function pauseWrites(ctx: Context, id: string): Promise<Pause> {
  requireRole(ctx, 'admin', 'Pausing writes')
  const { data } = await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    const since = ctx.clock.now()
    requireUnpaused(ctx, row?.data.holder === id && !row.data.restoring ? undefined : row?.data)
    return tx.save<Mode>(MODE_KEY, row, { ...row?.data, holder: id, since, until: since + PAUSE_LEASE_MS })
  })
  await drain(ctx)
  return { id, since: data.since, waitMs: isSoleProcess(ctx) ? 0 : DRAIN_MS }
}

export function requireUnpaused(ctx: Context, mode: Mode | undefined): void {
  if (mode?.restoring) {
    throw backupError('already_paused', 'A restore has begun here. Finish it first: run `berth restore` again.')
  }
  if (mode?.holder && ctx.clock.now() < mode.until) {
    const way = `Wait for it to end. If it has died, that takes up to ${PAUSE_LEASE_MS / 1000} s.`
    throw backupError('already_paused', `Another backup or check has paused writes. ${way}`)
  }
}

/** A page of what a backup holds. The lease is renewed after the read, which proves that nothing was written. */
export async function pausedPage(ctx: Context, id: string, after?: Key): Promise<DumpedPage> {
  requireAdminForSecrets(ctx, 'Taking a backup')
  const { rows, next } = await dumpPage(ctx, after)
  await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    if (row?.data.holder !== id || row.data.restoring) {
      throw backupError('pause_lost', 'Writes resumed before the table was read to its end. Start again.')
    }
    tx.replace(row, { ...row.data, until: ctx.clock.now() + PAUSE_LEASE_MS })
  })
  return { rows: rows.filter(isBackedUp), next }
}

export function isBackedUp(key: Key): boolean {
  return !NOT_BACKED_UP.has(familyOf(key))
}

/** Ends a pause, unless it has ended. */
export async function resumeWrites(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Resuming writes')
  await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    if (row?.data.holder !== id || row.data.restoring) return
    tx.replace(row, { ...row.data, holder: undefined, until: ctx.clock.now() })
  })
  await currentMode(ctx)
}
