import pMap from 'p-map'
import { type User, users } from '../../identity/model.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { BOOKMARK_KEY } from '../../platform/events/bookmark.ts'
import { dumpPage, isReadable, undump } from '../../platform/store/dump.ts'
import { familyOf, type Key, keyId, type Row } from '../../platform/store/item.ts'
import { MODE_KEY, type Mode, PAUSED_CACHE_MS, type Restoring } from '../../platform/store/mode.ts'
import type { Dumped } from '../../platform/store/model.ts'
import { chunks } from '../../platform/store/read.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { MAX_WRITES } from '../../platform/store/write.ts'
import { drain } from '../../platform/store/write-gate.ts'
import { backupError } from './errors.ts'
import { adminKeys, findExtraResource } from './first-admin.ts'
import { currentMode, DRAIN_MS, isBackedUp, isSoleProcess, requireUnpaused } from './pause.ts'

// A restore closes the deployment, clears the table, loads the backup's rows and opens it again. The mode records how
// far it has come. Each transaction writes that, or checks one of several fences, which keeps out any other attempt. The
// admin's own rows stay until the last one, so that they can log in again and go on.

export interface Progress {
  readonly phase: Restoring['phase']
  /** How many of the backup's rows have been dealt with. */
  readonly loaded: number
  /** Until the next step. */
  readonly waitMs: number
  /** Rows with these keys are skipped by {@link loadRows}, and must be given to {@link finishRestore}. */
  readonly lastKeys: readonly Key[]
}

const ROWS_PER_WRITE = MAX_WRITES - 1
/** Transactions that check one item conflict, so each of those in flight has a fence of its own. */
const FENCES: Key[] = Array.from({ length: 16 }, (_, n) => ({ pk: MODE_KEY.pk, sk: `fence#${n}` }))

/** A request starts no transaction this close to its deadline. */
const MARGIN_MS = 8000

/** Begins a restore, or takes its next step. Call it until the phase is `loading`. A different file starts over. */
export async function prepareRestore(ctx: Context, checksum: string): Promise<Progress> {
  requireRole(ctx, 'admin', 'Restoring a backup')
  if ((await currentMode(ctx))?.data.restoring?.checksum !== checksum) await begin(ctx, checksum)
  const { mode, restoring } = await held(ctx, checksum)
  const lastKeys = await adminKeys(ctx, restoring.userId)
  const waitMs = restoring.phase === 'settling' ? Math.max(0, mode.data.until - ctx.clock.now()) : 0
  if (waitMs === 0 && restoring.phase === 'settling') await confirmEmpty(ctx, checksum)
  if (waitMs === 0 && restoring.phase !== 'loading') await clear(ctx, checksum, lastKeys)
  const { phase, loaded } = (await held(ctx, checksum)).restoring
  return { phase, loaded, waitMs, lastKeys }
}

async function begin(ctx: Context, checksum: string): Promise<void> {
  await transact(ctx, async (tx) => {
    const row = await currentMode(ctx)
    const earlier = row?.data.restoring
    if (!earlier) {
      requireUnpaused(ctx, row?.data)
      const surplus = await findExtraResource(ctx)
      if (surplus) throw notEmpty(surplus)
    }
    const phase = !earlier || earlier.phase === 'settling' ? 'settling' : 'clearing'
    const restoring = { checksum, userId: ctx.caller.userId, phase, loaded: 0 } as const
    const since = ctx.clock.now()
    const until = since + (isSoleProcess(ctx) ? 0 : DRAIN_MS)
    tx.save<Mode>(MODE_KEY, row, { ...row?.data, holder: checksum, since, until, restoring })
    for (const fence of FENCES) tx.discard(fence)
  })
  await drain(ctx)
}

/** Another instance may have accepted a write before it saw the pause. The restore then stops, and the write stays. */
async function confirmEmpty(ctx: Context, checksum: string): Promise<void> {
  const surplus = await transact(ctx, async (tx) => {
    const { mode, restoring } = await held(ctx, checksum)
    if (restoring.phase !== 'settling') return undefined
    const found = await findExtraResource(ctx)
    const next = found
      ? { holder: undefined, restoring: undefined }
      : { restoring: { ...restoring, phase: 'clearing' } }
    tx.replace(mode, { ...mode.data, ...next })
    return found
  })
  await currentMode(ctx)
  if (surplus) throw notEmpty(surplus)
}

/** Even an empty deployment has counters, events and a configuration, which must not mix with the backup's. */
async function clear(ctx: Context, checksum: string, lastKeys: readonly Key[]): Promise<void> {
  const kept = new Set([MODE_KEY, BOOKMARK_KEY, ...lastKeys].map(keyId))
  const whileClearing = (plan: (tx: Transaction) => Partial<Restoring>): Promise<unknown> =>
    step(ctx, checksum, (tx, { phase }) => (phase === 'clearing' ? plan(tx) : {}))
  let after: Key | undefined
  do {
    const page = await dumpPage(ctx, after)
    const doomed = page.rows.filter((row) => !kept.has(keyId(row)) && familyOf(row) !== 'login')
    for (const group of chunks(doomed, ROWS_PER_WRITE)) {
      await whileClearing((tx) => {
        for (const { pk, sk } of group) tx.discard({ pk, sk })
        return {}
      })
      if (isLate(ctx)) return
    }
    after = page.next
  } while (after)
  await whileClearing(() => ({ phase: 'loading' }))
}

/** Stores as many as there is time for of the rows that follow the first `offset`. Returns how many are loaded now. */
export async function loadRows(
  ctx: Context,
  checksum: string,
  offset: number,
  rows: readonly Dumped[],
): Promise<number> {
  requireRole(ctx, 'admin', 'Restoring a backup')
  requireRestorable(rows)
  const { restoring } = await held(ctx, checksum)
  const passedOver = new Set((await adminKeys(ctx, restoring.userId)).map(keyId))
  const run = Number.parseInt(checksum.slice(0, 12), 16)
  let { loaded } = await step(ctx, checksum, (tx, now) => {
    requireLoaded(now, offset)
    for (const fence of FENCES) tx.count(fence, { set: { run } })
    return {}
  })
  while (loaded < offset + rows.length) {
    let end = loaded
    const groups = FENCES.map((fence) => {
      const group = fitting(rows.slice(end - offset))
      end += group.length
      return { fence, group: group.filter((row) => !passedOver.has(keyId(row))) }
    })
    const loading = groups.filter(({ group }) => group.length > 0)
    await pMap(loading, ({ fence, group }) =>
      transact(ctx, async (tx) => {
        if (tx.attempt > 1) await held(ctx, checksum)
        tx.count(fence, {}, { anyOf: [[['run', '=', run]]] })
        for (const row of group) store(tx, undump(row))
      }),
    )
    ;({ loaded } = await step(ctx, checksum, (_, now) => ({ loaded: Math.max(now.loaded, end) })))
    if (isLate(ctx)) break
  }
  return loaded
}

export interface Ending {
  /** How many rows the backup has. */
  readonly total: number
  readonly takenAt: number
  /** Those of its rows that have one of the last keys. */
  readonly rows: readonly Dumped[]
}

/** Replaces this deployment's admin with the backup's, keeping the current password, and resumes writes. */
export async function finishRestore(ctx: Context, checksum: string, { total, takenAt, rows }: Ending): Promise<void> {
  requireRole(ctx, 'admin', 'Restoring a backup')
  requireRestorable(rows)
  await transact(ctx, async (tx) => {
    const before = (await currentMode(ctx))?.data
    if (!before?.restoring && before?.generation?.startsWith(checksum)) return
    const { mode, restoring } = await held(ctx, checksum)
    requireLoaded(restoring, total)
    const admin = await users.require(ctx, restoring.userId)
    for (const key of [...FENCES, ...(await adminKeys(ctx, restoring.userId))]) tx.discard(key)
    for (const row of rows.map(undump)) {
      const isAdmin = keyId(row) === keyId(admin)
      store(tx, isAdmin ? { ...row, data: { ...(row.data as User), secrets: admin.data.secrets } } : row)
    }
    // For host liveness and task leases, all the time since the backup counts as one pause.
    tx.replace<Mode>(mode, { since: takenAt, until: ctx.clock.now(), generation: `${checksum} ${tx.stamp}` })
  })
  await currentMode(ctx)
  if (!isSoleProcess(ctx)) await ctx.clock.sleep(2 * PAUSED_CACHE_MS)
}

/** A row without `kind` causes no event. A staged row keeps it, for the event that is due when it is revealed. */
function store(tx: Transaction, row: Row): void {
  tx.overwrite(row, row.data, { ...row, kind: row.bulkId ? row.kind : undefined })
}

/** As many of the first rows as one transaction takes. */
function fitting(rows: readonly Dumped[]): Dumped[] {
  let bytes = 0
  return rows.slice(0, ROWS_PER_WRITE).filter(({ data = '' }) => {
    bytes += Buffer.byteLength(data)
    return bytes <= 3_000_000
  })
}

function step(
  ctx: Context,
  checksum: string,
  plan: (tx: Transaction, restoring: Restoring) => Partial<Restoring>,
): Promise<Restoring> {
  return transact(ctx, async (tx) => {
    const { mode, restoring } = await held(ctx, checksum)
    const next = { ...restoring, ...plan(tx, restoring) }
    tx.replace(mode, { ...mode.data, restoring: next })
    return next
  })
}

async function held(ctx: Context, checksum: string): Promise<{ mode: Row<Mode>; restoring: Restoring }> {
  const mode = await currentMode(ctx)
  const restoring = mode?.data.restoring
  if (mode && restoring?.checksum === checksum) return { mode, restoring }
  throw backupError('restore_superseded', 'This backup is not being restored here: another restore has taken over.')
}

function requireLoaded({ phase, loaded }: Restoring, count: number): void {
  if (phase === 'loading' && loaded >= count) return
  throw backupError('restore_superseded', `The restore has loaded ${loaded} rows, not ${count}. Run it again.`)
}

function requireRestorable(rows: readonly Dumped[]): void {
  const bad = rows.find((row) => !isBackedUp(row) || !isReadable(row))
  if (bad) throw refusal('invalid', `The row ${bad.pk} ${bad.sk} is none that a backup holds.`)
}

function isLate(ctx: Context): boolean {
  return ctx.clock.now() >= ctx.deadline - MARGIN_MS
}

function notEmpty(surplus: string): Error {
  const message = `This deployment holds more than its first admin, such as ${surplus}. Restore into a new one.`
  return backupError('deployment_not_empty', message)
}
