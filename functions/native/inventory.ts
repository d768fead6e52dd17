import { type InventoryRecord, RECORDS } from '../../contract/inventory/records.ts'
import { inventoryRoutes } from '../../contract/native/inventory.ts'
import { openToDhcp } from '../../core/operations/inventory/dhcp.ts'
import { dryRunEntries } from '../../core/operations/inventory/dry-run.ts'
import { type Listed, listEntries } from '../../core/operations/inventory/export.ts'
import { importEntries } from '../../core/operations/inventory/import.ts'
import type { Entry } from '../../core/operations/inventory/model.ts'
import { implement } from '../http/endpoints.ts'
import { takePage } from '../http/pager.ts'

// A record is an entry in snake case. The types make the compiler object if core renames a field that records promise.

type CamelName<S> = S extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelName<Tail> & string>}` : S
type Camel<T> = { [K in keyof T as CamelName<K>]: T[K] }

const camelNames = new Map(
  Object.values(RECORDS)
    .flatMap(({ entries }) => Object.keys(entries))
    .map((name) => [name, name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]),
)

function camel<T extends object>(record: T): Camel<T> {
  const entry: [string, unknown][] = []
  for (const name in record) entry.push([camelNames.get(name) ?? name, record[name]])
  return Object.fromEntries(entry) as Camel<T>
}

function entryOf(record: InventoryRecord): Entry {
  if (record.kind !== 'network') return camel(record)
  return { ...camel(record), firstSegment: record.first_segment && camel(record.first_segment) }
}

function recordOf([, entry]: Listed): InventoryRecord {
  const names = Object.keys(RECORDS[entry.kind].entries)
  return Object.fromEntries(
    names.map((name) => [name, Reflect.get(entry, camelNames.get(name) ?? name)]),
  ) as InventoryRecord
}

export const inventoryEndpoints = implement(inventoryRoutes, {
  'GET /inventory/:part': async ({ ctx, params, query }) => {
    const listed = listEntries(ctx, params.part, { after: query.after, networkId: query.network_id })
    return takePage('records', listed, { cursorOf: ([cursor]) => cursor, render: recordOf, limit: query.limit })
  },
  'PUT /inventory': async ({ ctx, body }) => ({
    outcomes: await (body.dry_run ? dryRunEntries : importEntries)(ctx, body.records.map(entryOf)),
  }),
  'PUT /inventory/segments/:id/dhcp': ({ ctx, params }) => openToDhcp(ctx, params.id),
})
