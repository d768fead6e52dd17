import { type Context, perInstance } from '../context.ts'
import type { Key, Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'

// A host's silence counts against it only while Berth is up to receive reports. On Lambda nothing starts or stops, and
// the API can be down while the sweeper runs. So uptime is inferred from the reports themselves: a long gap with no
// report from any host counts as an absence of Berth. One item, `attendance`, records this, and few reports write it.

export interface Absence {
  readonly from: number
  readonly until: number
}

export interface Uptime {
  /** When a recent report arrived. It may lag the latest by up to a fifth of a silence period. */
  readonly heardAt: number
  /** If this item has not been rewritten by then, Berth counts as absent. */
  readonly expectedBy: number
  /** The latest ones, oldest first. */
  readonly absences: readonly Absence[]
}

export const UPTIME_KEY: Key = { pk: 'attendance', sk: 'attendance' }

// Fractions of the silence period. A host can lose a report interval at each end of a gap, so by default (20 s of 75)
// a gap longer than LONGEST_GAP could make a punctual host seem silent.
const WRITE_EVERY = 0.2
const LONGEST_GAP = 35 / 75

/** If all hosts report rarely, every gap is an absence. Keeping only a few stops that from hiding a dead host. */
const ABSENCES_KEPT = 3

const known = perInstance((): { heardAt: number; noting?: Promise<void> } => ({ heardAt: 0 }))

export async function readUptime(ctx: Context): Promise<Uptime | undefined> {
  return (await getRow<Uptime>(ctx, UPTIME_KEY))?.data
}

/** Finds the time of the latest report, if there was any, in a table that has no uptime yet. */
export type LatestReport = () => Promise<number | undefined>

/** For every report, before it is stored. An instance reads the item about once for each time that it is written. */
export async function noteReport(ctx: Context, silenceMs: number, latest: LatestReport): Promise<void> {
  const state = known(ctx)
  const recent = (at: number): boolean => ctx.clock.now() - at < silenceMs * WRITE_EVERY
  if (recent(state.heardAt)) return
  state.noting ??= transact(ctx, async (tx) => {
    const [row, before] = await readOrDerive(ctx, silenceMs, latest)
    if (row && recent(row.data.heardAt)) return row.data
    const now = ctx.clock.now()
    return tx.save(UPTIME_KEY, row, heard(now, silenceMs, absencesUntil(before, now))).data
  })
    .then(({ heardAt }) => {
      state.heardAt = heardAt
    })
    .finally(() => {
      state.noting = undefined
    })
  await state.noting
}

/** Called by a starting process, which knows that an absence is over before any report arrives. */
export function noteReturn(ctx: Context, silenceMs: number, latest: LatestReport): Promise<void> {
  return transact(ctx, async (tx) => {
    const [row, before] = await readOrDerive(ctx, silenceMs, latest)
    if (before) tx.save(UPTIME_KEY, row, { ...before, absences: absencesUntil(before, ctx.clock.now()) })
  })
}

/** The recorded absences, plus the current one if there is one. That replaces any earlier record of itself. */
export function absencesUntil(uptime: Uptime | undefined, now: number): readonly Absence[] {
  if (!uptime || now <= uptime.expectedBy) return uptime?.absences ?? []
  const earlier = uptime.absences.filter(({ from }) => from !== uptime.heardAt)
  return [...earlier, { from: uptime.heardAt, until: now }].slice(-ABSENCES_KEPT)
}

/** The time at which liveness is evaluated. It stays at the start of an absence until `graceMs` after its end. */
export function livenessAsOf(moment: number, absences: readonly Absence[], graceMs: number): number {
  return absences
    .toSorted((a, b) => b.until - a.until)
    .reduce((at, { from, until }) => (at < until + graceMs ? Math.min(at, from) : at), moment)
}

function heard(at: number, silenceMs: number, absences: readonly Absence[]): Uptime {
  return { heardAt: at, expectedBy: at + Math.ceil(silenceMs * LONGEST_GAP), absences }
}

async function readOrDerive(
  ctx: Context,
  silenceMs: number,
  latest: LatestReport,
): Promise<[Row<Uptime> | undefined, Uptime | undefined]> {
  const row = await getRow<Uptime>(ctx, UPTIME_KEY)
  if (row) return [row, row.data]
  const at = await latest()
  return [undefined, at ? heard(at, silenceMs, []) : undefined]
}
