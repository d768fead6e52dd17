import type { Context } from '../context.ts'
import type { Key, Row } from './item.ts'
import { MODE_KEY, type Mode, readControls, readMode } from './mode.ts'
import { getRow } from './read.ts'
import { backOff } from './retry.ts'
import { shardKey } from './shards.ts'
import { commitWrites, newStamp, type Write } from './write.ts'

// While a snapshot is being taken, each transaction first lists its keys in a journal, so that the backup can read those
// items again. The entry is a write of its own, since a transaction may have no room for another item.
//
// For its last reads the backup holds writes. A writer stores its entry and then looks for a hold; the backup stores
// its hold and then looks for entries. So at least one of them sees the other.

export interface JournalEntry {
  readonly keys: readonly Key[]
  readonly at: number
  /** The transaction has committed, or never will. */
  readonly ended: boolean
}

export const JOURNAL = 'journal'
export const JOURNAL_SHARDS = 16

/** For entries that a backup which has died leaves behind. */
const KEPT_MS = 24 * 3600_000

export function journalOf(snapshotId: string): string {
  return `${JOURNAL}#${snapshotId}`
}

export function entryKey(snapshotId: string, id: string): Key {
  return { pk: shardKey(journalOf(snapshotId), JOURNAL_SHARDS, id), sk: id }
}

/** Sends one copy of a transaction, which the journal lists if there is a snapshot. */
export async function journaled<T>(ctx: Context, written: readonly Key[], send: () => Promise<T>): Promise<T> {
  const snapshot = (await readMode(ctx))?.snapshot
  if (!snapshot) return send()
  const keys = written.map(({ pk, sk }) => ({ pk, sk }))
  for (let attempt = 1; ; attempt++) {
    const [key, at] = [entryKey(snapshot.id, newStamp(ctx)), ctx.clock.now()]
    const note = async (entry: Omit<JournalEntry, 'at'>): Promise<void> => {
      for (let tries = 1; !(await put(ctx, key, { ...entry, at }, 'anything', at + KEPT_MS)); tries++) {
        await backOff(ctx, tries, 'the journal is busy')
      }
    }
    await note({ keys, ended: false })
    const mode = await settledMode(ctx)
    if (mode?.snapshot?.id !== snapshot.id)
      return readControls(ctx, { fresh: true }).then(() => journaled(ctx, keys, send))
    if (mode.snapshot.heldUntil === undefined) return sendAndEnd(send, () => note({ keys, ended: true }))
    await note({ keys: [], ended: true })
    while ((await settledMode(ctx))?.snapshot?.heldUntil) await backOff(ctx, ++attempt + 2, 'a backup is ending')
  }
}

/** An entry stays open if the table's answer never came. The backup then waits until the request can no longer land. */
async function sendAndEnd<T>(send: () => Promise<T>, end: () => Promise<void>): Promise<T> {
  const ended = (): Promise<void> => end().catch(() => {})
  try {
    const answer = await send()
    await ended()
    return answer
  } catch (error) {
    if (/^(TransactionCanceled|Throttling|Validation)Exception$/.test((error as Error).name)) await ended()
    throw error
  }
}

/** The mode as it is now. A lease or hold that has run out is ended in the table first, so the backup is sure to notice. */
async function settledMode(ctx: Context): Promise<Mode | undefined> {
  for (let attempt = 1; ; attempt++) {
    const row: Row<Mode> | undefined = await getRow(ctx, MODE_KEY)
    const [snapshot, now] = [row?.data.snapshot, ctx.clock.now()]
    if (!row || !snapshot || now < (snapshot.heldUntil ?? snapshot.until)) return row?.data
    const data = { ...row.data, snapshot: now < snapshot.until ? { ...snapshot, heldUntil: undefined } : undefined }
    if (await put(ctx, MODE_KEY, data, { stamp: row.stamp })) return data
    await backOff(ctx, attempt, 'an expired snapshot could not be ended')
  }
}

/** Past the write gate. Returns whether it was stored. */
async function put(
  ctx: Context,
  key: Key,
  data: unknown,
  expect: Write['expect'],
  expiresAt?: number,
): Promise<boolean> {
  const write: Write = { key, action: { type: 'put', data, labels: { expiresAt }, counts: {} }, expect }
  return !(await commitWrites(ctx, newStamp(ctx), [write], (_ctx, _keys, _first, send) => send()))
}
