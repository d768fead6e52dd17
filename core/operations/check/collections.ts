import { type Mirror, requireMirrors } from '../../platform/check/derived.ts'
import { nameOf, type Survey, sentence } from '../../platform/check/snapshot.ts'
import type { AnyCollection } from '../../platform/domain.ts'
import { familyOf, keyId, type Row } from '../../platform/store/item.ts'
import type { Resource } from '../../platform/store/resource.ts'

/** Sets aside what is stored as a resource and is none. It must run before any other rule. */
export function checkShapes(survey: Survey, collections: readonly AnyCollection[]): void {
  for (const collection of collections) {
    for (const row of survey.all(collection)) {
      try {
        if (keyId(collection.key(row.data.id)) !== keyId(row)) survey.setAside(row, 'its id does not match its key.')
        else collection.indexKeys(row.data)
      } catch {
        survey.setAside(row, `it lacks fields that every ${collection.kind} has.`)
      }
    }
  }
}

/** Each resource has its index rows, and each index row its resource. */
export function checkIndexes(survey: Survey, collections: readonly AnyCollection[]): void {
  for (const collection of collections) {
    requireMirrors(survey, 'index', collection.indexFamilies, pointersOf(survey, collection))
  }
}

function* pointersOf(survey: Survey, collection: AnyCollection): Generator<Mirror> {
  for (const owner of survey.all(collection)) {
    for (const { key } of collection.indexKeys(owner.data)) {
      yield { key, data: owner.data.id, owner, what: `this value in the index ${familyOf(key)}` }
    }
  }
}

/** What is staged or retiring is hidden from readers, so only a task will ever finish it. */
export function checkUnfinished(survey: Survey, collections: readonly AnyCollection[]): void {
  const way = 'and no task is at work on it. `berth tasks list` shows whether one has failed.'
  for (const collection of collections) {
    const rows: Row<Resource & { retiring?: true; networkId?: string }>[] = survey.all(collection)
    for (const row of rows) {
      const { id, retiring, networkId } = row.data
      if (!row.bulkId && !retiring) continue
      if ([row.bulkId, id, networkId].some((subject) => subject && survey.underWay(subject))) continue
      const state = row.bulkId ? `is staged under bulk request ${row.bulkId}` : 'is half deleted'
      survey.report('abandoned', row, `${sentence(nameOf(row))} ${state}, ${way}`, [row])
    }
  }
  for (const record of survey.family('bulk')) {
    const bulkId = record.pk.slice('bulk#'.length)
    if (!survey.underWay(bulkId)) survey.report('abandoned', record, `Bulk request ${bulkId} is open, ${way}`, [record])
  }
}
