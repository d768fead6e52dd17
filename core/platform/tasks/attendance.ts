import { type Context, perInstance } from '../context.ts'
import type { Key, Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'

// A host can only be blamed for silence while Berth is there to hear it. On Lambda nothing starts or stops, and the API
// can be away while the sweeper runs, so the evidence is the hosts' reports themselves: a long gap in which none
// arrived, from any host, is taken as Berth's own absence. One item records this, and few reports write it.

export interface Absence {
  readonly from: number
  readonly until: number
}

export interface Attendance {
  /** When a report arrived. Later ones may have, for up to a fifth of a silence period. */
  readonly heardAt: number
  /** If this has not been written again by then, Berth is away. */
  readonly expectedBy: number
  /** The latest ones, oldest first. */
  readonly absences: readonly Absence[]
}

export const ATTENDANCE_KEY: Key = { pk: 'attendance', sk: 'attendance' }

// As shares of the silence period. A longer gap than the second could make a host that reports on time seem silent.
const WRITE_EVERY = 0.2
const LONGEST_GAP = 0.6

/** Hosts that all report rarely make every gap an absence. Forgetting old ones keeps that from excusing a dead host. */
const ABSENCES_KEPT = 3

const known = perInstance((): { heardAt: number; noting?: Promise<void> } => ({ heardAt: 0 }))

export async function readAttendance(ctx: Context): Promise<Attendance | undefined> {
  return (await getRow<Attendance>(ctx, ATTENDANCE_KEY))?.data
}

/** Finds the time of the latest report, if there was any, in a table that has no attendance yet. */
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
    return tx.save(ATTENDANCE_KEY, row, heard(now, silenceMs, absencesUntil(before, now))).data
  })
    .then(({ heardAt }) => {
      state.heardAt = heardAt
    })
    .finally(() => {
      state.noting = undefined
    })
  await state.noting
}

/** For a process that starts: it knows that an absence is over before any report arrives. */
export function noteReturn(ctx: Context, silenceMs: number, latest: LatestReport): Promise<void> {
  return transact(ctx, async (tx) => {
    const [row, before] = await readOrDerive(ctx, silenceMs, latest)
    if (before) tx.save(ATTENDANCE_KEY, row, { ...before, absences: absencesUntil(before, ctx.clock.now()) })
  })
}

/** With the absence that is under way, if one is. It takes the place of its own earlier record. */
export function absencesUntil(attendance: Attendance | undefined, now: number): readonly Absence[] {
  if (!attendance || now <= attendance.expectedBy) return attendance?.absences ?? []
  const earlier = attendance.absences.filter(({ from }) => from !== attendance.heardAt)
  return [...earlier, { from: attendance.heardAt, until: now }].slice(-ABSENCES_KEPT)
}

/** The moment as of which hosts are judged. It stays at the start of an absence until `graceMs` after its end. */
export function livenessAsOf(moment: number, absences: readonly Absence[], graceMs: number): number {
  return absences
    .toSorted((a, b) => b.until - a.until)
    .reduce((at, { from, until }) => (at < until + graceMs ? Math.min(at, from) : at), moment)
}

function heard(at: number, silenceMs: number, absences: readonly Absence[]): Attendance {
  return { heardAt: at, expectedBy: at + Math.ceil(silenceMs * LONGEST_GAP), absences }
}

async function readOrDerive(
  ctx: Context,
  silenceMs: number,
  latest: LatestReport,
): Promise<[Row<Attendance> | undefined, Attendance | undefined]> {
  const row = await getRow<Attendance>(ctx, ATTENDANCE_KEY)
  if (row) return [row, row.data]
  const at = await latest()
  return [undefined, at ? heard(at, silenceMs, []) : undefined]
}
