import { randomUUID } from 'node:crypto'
import { constants } from 'node:os'
import type { AdminCalls, Dumped, Pause } from '../../../client/admin.ts'
import { keyId } from '../../../core/platform/store/item.ts'
import type { Progress } from '../../progress.ts'
import { Draft, readBackup, type Summary } from './backup-file.ts'
import { writeSnapshot } from './snapshot.ts'

/** Escaped once more for the request, and again by Lambda, a batch still fits in 6 MB. */
const BATCH = { rows: 5000, bytes: 600_000 }
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** The table as it is at one instant. Writes resume when `read` ends, in whatever way, and on Ctrl-C. */
export async function whilePaused<T>(
  admin: AdminCalls,
  progress: Progress,
  read: (pause: Pause) => Promise<T>,
): Promise<T> {
  const id = randomUUID()
  const started = performance.now()
  const interrupted = (signal: NodeJS.Signals): void => {
    const exit = (): never => process.exit(128 + constants.signals[signal])
    admin.resume(id).then(exit, exit)
  }
  const pause = await admin.pause(id)
  for (const signal of SIGNALS) process.once(signal, interrupted)
  try {
    progress.say('Writes are paused: they get 503 until the table has been read. Reads and logins go on.')
    if (pause.wait_ms > 0) progress.say(`Waiting ${pause.wait_ms / 1000} s for writes that are under way.`)
    await progress.wait(pause.wait_ms)
    return await read(pause)
  } finally {
    await admin.resume(id).then(
      () => progress.say(`Writes have resumed, after ${((performance.now() - started) / 1000).toFixed(1)} s.`),
      () => progress.say('Berth could not be told to resume writes. It does so by itself within a minute.'),
    )
    for (const signal of SIGNALS) process.off(signal, interrupted)
  }
}

export async function backUp(
  admin: AdminCalls,
  path: string,
  progress: Progress,
  { pause = false } = {},
): Promise<Summary> {
  const [draft, scanned] = [await Draft.open(path), await Draft.open(path)]
  const discard = (): void => {
    for (const file of [draft, scanned]) file.discard()
  }
  const interrupted = (signal: NodeJS.Signals): never => process.exit(128 + constants.signals[signal])
  process.once('exit', discard)
  // A pause has its own listeners, which first let writes resume.
  if (!pause) for (const signal of SIGNALS) process.once(signal, interrupted)
  try {
    const summary = await (pause
      ? whilePaused(admin, progress, (paused) =>
          draft.write({ format: paused.format, taken_at: paused.since }, progress.pages('Read', admin.rows(paused))),
        )
      : writeSnapshot(admin, draft, scanned, progress))
    await draft.commit()
    return summary
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupted)
    process.off('exit', discard)
    discard()
  }
}

/** Reads the file twice: nothing is sent until all of it has been verified. */
export async function restore(admin: AdminCalls, path: string, progress: Progress): Promise<Summary> {
  let verified = 0
  const summary = await readBackup(path, () => progress.count('Verified', ++verified))
  const { sha256: checksum, rows: total } = summary
  let state = await admin.prepareRestore(checksum, summary.format)
  progress.say('The deployment is closed until the restore ends. If it is interrupted, run it again.')
  while (state.phase !== 'loading') {
    await progress.wait(state.wait_ms)
    state = await admin.prepareRestore(checksum, summary.format)
  }
  if (state.loaded > 0) progress.say(`Resuming after ${state.loaded} of ${total} rows.`)

  const lastKeys = new Set(state.last_keys.map(keyId))
  const last: Dumped[] = []
  const batch: Dumped[] = []
  let [seen, bytes, loaded] = [0, 0, state.loaded]
  const flush = async (): Promise<void> => {
    while (loaded < seen) loaded = await admin.loadRows(checksum, loaded, batch.slice(loaded - seen))
    batch.length = bytes = 0
    progress.advance(loaded, total, 'row')
  }
  const again = await readBackup(path, async (row) => {
    if (lastKeys.has(keyId(row))) last.push(row)
    if (seen < loaded) return void seen++
    const size = Buffer.byteLength(JSON.stringify(row))
    if (batch.length >= BATCH.rows || bytes + size > BATCH.bytes) await flush()
    batch.push(row)
    bytes += size
    seen++
  })
  if (again.sha256 !== checksum) throw new Error(`${path} changed while it was being restored. Run the restore again.`)
  await flush()
  await admin.finishRestore(checksum, { total, taken_at: summary.taken_at, rows: last })
  return summary
}
