import { type Mirror, requireMirrors } from '../../platform/check/derived.ts'
import { nameOf, type Scan, sentence } from '../../platform/check/scan.ts'
import type { AnyCollection } from '../../platform/domain.ts'
import { familyOf, keyId, type Row } from '../../platform/store/item.ts'
import type { Resource } from '../../platform/store/resource.ts'

/** Excludes items that are stored as resources but are malformed. It must run before any other rule. */
export function checkShapes(scan: Scan, collections: readonly AnyCollection[]): void {
  for (const collection of collections) {
    for (const row of scan.all(collection)) {
      try {
        if (keyId(collection.key(row.data.id)) !== keyId(row)) scan.setAside(row, 'its id does not match its key.')
        else collection.indexKeys(row.data)
      } catch {
        scan.setAside(row, `it lacks fields that every ${collection.kind} has.`)
      }
    }
  }
}

/** Each resource has its index rows, and each index row its resource. */
export function checkIndexes(scan: Scan, collections: readonly AnyCollection[]): void {
  for (const collection of collections) {
    requireMirrors(scan, 'index', collection.indexFamilies, pointersOf(scan, collection))
  }
}

function* pointersOf(scan: Scan, collection: AnyCollection): Generator<Mirror> {
  for (const owner of scan.all(collection)) {
    for (const { key } of collection.indexKeys(owner.data)) {
      yield { key, data: owner.data.id, owner, what: `this value in the index ${familyOf(key)}` }
    }
  }
}

/** What is staged or retiring is hidden from readers, so only a task will ever finish it. */
export function checkUnfinished(scan: Scan, collections: readonly AnyCollection[]): void {
  const way = 'and no task is at work on it. `berth tasks list` shows whether one has failed.'
  for (const collection of collections) {
    const rows: Row<Resource & { retiring?: true; networkId?: string }>[] = scan.all(collection)
    for (const row of rows) {
      const { id, retiring, networkId } = row.data
      if (!row.bulkId && !retiring) continue
      if ([row.bulkId, id, networkId].some((subject) => subject && scan.underWay(subject))) continue
      const state = row.bulkId ? `is staged under bulk request ${row.bulkId}` : 'is half deleted'
      scan.report('abandoned', row, `${sentence(nameOf(row))} ${state}, ${way}`, [row])
    }
  }
  for (const record of scan.family('bulk')) {
    const bulkId = record.pk.slice('bulk#'.length)
    if (!scan.underWay(bulkId)) scan.report('abandoned', record, `Bulk request ${bulkId} is open, ${way}`, [record])
  }
}
