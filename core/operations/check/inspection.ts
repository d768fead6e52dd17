import { createHash } from 'node:crypto'
import { requireRole } from '../../platform/access.ts'
import type { ItemVersion, RepairWrite } from '../../platform/check/finding.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { type DumpedPage, dumpPage, isReadable } from '../../platform/store/dump.ts'
import { distinctKeys, FORMAT, familyOf, type Key, keyId } from '../../platform/store/item.ts'
import type { Dumped } from '../../platform/store/model.ts'
import { chunks, snapshotRows } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { MAX_WRITES } from '../../platform/store/write.ts'
import { everyCollection } from './check.ts'

// The server's side of a check. No request has the time or the memory for a whole table, so the rules run in the `berth
// check` command. These calls give it rows, and confirm or repair its findings.

/** No rule reads these, and they are large or confidential. */
const UNCHECKED = new Set(
  'config crossing feed feed.project history letter login mode receipt revoked stream tombstone'.split(' '),
)

/** A digest of what this release stores. A command must not check a table whose layout differs from its own. */
export function layout(): string {
  const families = everyCollection().flatMap(({ kind, indexFamilies }) => [kind, ...indexFamilies])
  return `${FORMAT}-${createHash('sha256').update(families.sort().join()).digest('hex').slice(0, 12)}`
}

/** A page of what the rules read, without secrets. */
export async function checkedPage(ctx: Context, after?: Key): Promise<DumpedPage> {
  requireRole(ctx, 'admin', 'Checking the stored data')
  const { rows, next } = await dumpPage(ctx, after)
  return { rows: rows.filter(isChecked).map(withoutSecrets), next }
}

export function isChecked(key: Key): boolean {
  return !UNCHECKED.has(familyOf(key))
}

function withoutSecrets(row: Dumped): Dumped {
  if (!row.data?.includes('"secrets":')) return row
  return { ...row, data: isReadable(row) ? JSON.stringify({ ...JSON.parse(row.data), secrets: undefined }) : '?' }
}

/** Whether every item is still as it was seen. */
export async function isUnchanged(ctx: Context, evidence: readonly ItemVersion[]): Promise<boolean> {
  requireRole(ctx, 'admin', 'Checking the stored data')
  const distinct = distinctKeys(evidence)
  const rows = await snapshotRows(ctx, distinct, { data: false })
  return distinct.every(({ stamp }, n) => rows[n]?.stamp === stamp)
}

/** Applies a finding's repair, unless its evidence has changed. Returns whether it did. */
export async function applyRepair(
  ctx: Context,
  evidence: readonly ItemVersion[],
  writes: readonly RepairWrite[],
): Promise<boolean> {
  requireRole(ctx, 'admin', 'Repairing the stored data')
  const indexes = everyCollection().flatMap((collection) => collection.indexFamilies)
  const derived = new Set([...indexes, ...ctx.domains.flatMap((domain) => domain.derived ?? [])])
  const foreign = writes.find((write) => !derived.has(familyOf(write)))
  if (foreign) throw refusal('invalid', `A repair writes only what is derived, and ${foreign.pk} is not.`)

  const watched = new Set(evidence.map(keyId))
  const unwatched = writes.filter((write) => !watched.has(keyId(write)))
  const [last = [], ...earlier] = chunks(unwatched.reverse(), MAX_WRITES - watched.size)
  for (const group of [...earlier.reverse(), [...last, ...writes.filter((write) => watched.has(keyId(write)))]]) {
    const done = await transact(ctx, async (tx) => {
      if (!(await isUnchanged(ctx, evidence))) return false
      for (const { pk, sk, stamp } of evidence) {
        tx.assert({ pk, sk }, stamp === undefined ? undefined : { pk, sk, stamp, data: undefined, counts: {} })
      }
      for (const { put, ...key } of group) {
        if (put) tx.overwrite(key, put.data, { counts: put.counts })
        else tx.discard(key)
      }
      return true
    })
    if (!done) return false
  }
  ctx.log.warn({ requestId: ctx.requestId, items: writes.map(({ pk, sk }) => `${pk} ${sk}`) }, 'repaired')
  return true
}
