import { Collection } from '../store/collection.ts'
import { derivedId, newResource, type Resource } from '../store/resource.ts'
import type { Transaction } from '../store/transaction.ts'

/** One key that differs. Its values are left out, since they may be secrets. */
export interface ConfigChange {
  readonly section: string
  readonly key: string
  readonly change: 'added' | 'changed' | 'removed'
}

/** What the last applied file changed. Unlike the configuration this is a resource, so a change causes an event. */
export interface ConfigRecord extends Resource {
  readonly changes: readonly ConfigChange[]
}

export const configRecords = new Collection<ConfigRecord>({ kind: 'configuration' })

const ID = derivedId('configuration')
const MOST_LISTED = 500

export async function recordChanges(tx: Transaction, all: readonly ConfigChange[]): Promise<void> {
  const changes = all.slice(0, MOST_LISTED)
  const row = await configRecords.get(tx.ctx, ID)
  if (row) configRecords.update(tx, row, { ...row.data, changes })
  else configRecords.insert(tx, { ...newResource(tx.ctx, ID), changes })
}
