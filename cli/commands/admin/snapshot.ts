import { randomUUID } from 'node:crypto'
import type { AdminCalls, Dumped } from '../../../client/admin.ts'
import { keyId } from '../../../core/platform/store/item.ts'
import { chunks } from '../../../core/platform/store/read.ts'
import type { Progress } from '../../progress.ts'
import type { Draft, Header, Summary } from './backup-file.ts'

const LONGEST_CATCH_UP_MS = 3600_000

/** By key. Null for a row that is gone. */
type Changed = Map<string, Dumped | null>

/** Reads the table into `scanned` while writes go on, and writes it to `draft` with what has changed since. */
export async function writeSnapshot(
  admin: AdminCalls,
  draft: Draft,
  scanned: Draft,
  progress: Progress,
): Promise<Summary> {
  const changed: Changed = new Map()
  const { id, format, since, wait_ms } = await admin.beginSnapshot(randomUUID())
  let header: Header
  try {
    if (wait_ms > 0) progress.say(`Waiting ${wait_ms / 1000} s for every instance to notice the backup. Writes go on.`)
    await progress.wait(wait_ms)
    await scanned.write({ format, taken_at: since }, progress.pages('Read', admin.snapshotRows(id)))
    header = { format, taken_at: await catchUp(admin, id, changed, progress) }
  } finally {
    // Otherwise its lease runs out.
    await admin.endSnapshot(id).catch(() => {})
  }
  return draft.write(header, merged(scanned, changed))
}

/** Answers the moment at which the table was as the changes leave it. */
async function catchUp(admin: AdminCalls, id: string, changed: Changed, progress: Progress): Promise<number> {
  const deadline = performance.now() + LONGEST_CATCH_UP_MS
  for await (const { rows, deleted, taken_at } of admin.snapshotChanges(id)) {
    for (const row of rows) changed.set(keyId(row), row)
    for (const key of deleted) changed.set(keyId(key), null)
    progress.count('Read again', changed.size)
    if (taken_at !== null) return taken_at
    if (performance.now() > deadline) break
  }
  throw new Error('Rows change faster than the backup can read them again. Take it at a quieter time, or add --pause.')
}

async function* merged(scanned: Draft, changed: Changed): AsyncGenerator<readonly Dumped[]> {
  for await (const rows of scanned.pages()) yield rows.filter((row) => !changed.has(keyId(row)))
  yield* chunks(
    [...changed.values()].filter((row) => row !== null),
    1000,
  )
}
