import { commit, type Effect } from './actions.ts'
import type { Database } from './database.ts'
import { decodeItem } from './items.ts'
import { expiryKey, expiryPrefix, keyOf, segmentRange } from './keys.ts'
import type { Edit, Entry } from './storage.ts'
import type { Table } from './tables.ts'
import { pruneTokens } from './tokens.ts'

/** AWS takes a time further back than this for a mistake, and keeps the item. */
const FIVE_YEARS_S = 5 * 365 * 86_400

/** Deletes the items whose time to live has passed, and counts them. It reads the expiry index, not the tables. */
export async function expire(database: Database): Promise<number> {
  await database.journal.recover()
  let deleted = 0
  for (const table of database.tables.all()) {
    if (!table.ttl) continue
    if (!table.ttl.indexed) await indexOlderItems(database, table)
    const seconds = Math.floor(database.now() / 1000)
    const due = { gte: expiryPrefix(table, Math.max(0, seconds - FIVE_YEARS_S)), lt: expiryPrefix(table, seconds) }
    for await (const entries of database.storage.read(due)) deleted += await deleteDue(database, table, entries)
  }
  await pruneTokens(database)
  return deleted
}

/** An entry is only a hint: the item decides. One that is being written is left for the next sweep. */
async function deleteDue(database: Database, { TableName }: Table, entries: Entry[]): Promise<number> {
  const table = database.tables.get(TableName)
  const effects: Effect[] = []
  const stale: Edit[] = []
  for (const [entry, id] of entries) {
    if (database.locks.holder(id)) continue
    const stored = database.storage.get(id)
    const old = decodeItem(stored)
    if (old && expiryKey(table, id, old) === entry) {
      const action = { kind: 'Delete', table, id, key: keyOf(table, old), request: { TableName } } as const
      effects.push({ action, stored, old, next: undefined })
    } else {
      stale.push([entry, undefined])
    }
  }
  const ids = effects.map(({ action }) => action.id)
  await database.locks.holding(ids, false, () => commit(database, effects, stale, true))
  return effects.length
}

/** The one scan of a table, at the first sweep after TTL is enabled. A crash only makes it start again. */
async function indexOlderItems(database: Database, table: Table): Promise<void> {
  const { storage, journal, tables } = database
  // Writes that were queued before TTL took effect have no entries: let them land first.
  await journal.commit([])
  for await (const entries of storage.read(segmentRange(table))) {
    const edits = entries.flatMap(([id, stored]): Edit[] => {
      const entry = expiryKey(table, id, decodeItem(stored))
      return entry ? [[entry, id]] : []
    })
    if (edits.length > 0) await journal.commit(edits)
  }
  await tables.change(database, () => {
    const current = tables.get(table.TableName)
    return current === table && table.ttl ? { ...table, ttl: { ...table.ttl, indexed: true } } : current
  })
}
