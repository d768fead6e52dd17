import * as v from 'valibot'
import {
  type InventoryRecord,
  MAX_RECORDS,
  OutcomeSchema,
  RECORDS,
  RecordSchema,
} from '../../contract/inventory/records.ts'
import { parse, text } from '../../contract/values.ts'
import { openToDhcp } from '../../core/operations/inventory/dhcp.ts'
import { rehearseEntries } from '../../core/operations/inventory/dry-run.ts'
import { type Listed, listEntries } from '../../core/operations/inventory/export.ts'
import { importEntries } from '../../core/operations/inventory/import.ts'
import type { Entry } from '../../core/operations/inventory/model.ts'
import { PARTS } from '../../core/operations/inventory/model.ts'
import { next, PageQuery, takePage } from './hosts-paging.ts'
import { type Route, route } from './route.ts'

// A record is an entry in snake case. The types make the compiler object if core renames a field that records promise.

type CamelName<S> = S extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelName<Tail> & string>}` : S
type Camel<T> = { [K in keyof T as CamelName<K>]: T[K] }

const camelNames = new Map(
  Object.values(RECORDS)
    .flatMap(({ entries }) => Object.keys(entries))
    .map((name) => [name, name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]),
)

function camel<T extends object>(record: T): Camel<T> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [camelNames.get(name), value])) as Camel<T>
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

const Part = v.object({ part: v.picklist(PARTS, `must be one of ${PARTS.join(', ')}`) })

export const inventoryRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/inventory/:part',
      summary: `Export one part of the inventory: ${PARTS.join(', ')}`,
      query: v.strictObject({
        ...PageQuery.entries,
        network_id: v.optional(v.pipe(text(), v.description('Only the ports of this network.'))),
      }),
      response: v.object({ records: v.array(RecordSchema), next }),
    },
    async ({ ctx, params, query }) => {
      const listed = listEntries(ctx, parse(Part, params).part, { after: query.after, networkId: query.network_id })
      const page = await takePage(listed, ([cursor]) => cursor, recordOf, query.limit)
      return { records: page.items, next: page.next }
    },
  ),
  route(
    {
      method: 'PUT',
      path: '/inventory',
      summary: 'Create the records whose ids are new, and leave the others as they are',
      body: v.strictObject({
        records: v.pipe(v.array(RecordSchema), v.maxLength(MAX_RECORDS, `must be at most ${MAX_RECORDS} records`)),
        dry_run: v.optional(v.boolean('must be true or false'), false),
      }),
      response: v.object({ outcomes: v.array(OutcomeSchema) }),
    },
    async ({ ctx, body }) => ({
      outcomes: await (body.dry_run ? rehearseEntries : importEntries)(ctx, body.records.map(entryOf)),
    }),
  ),
  route(
    {
      method: 'PUT',
      path: '/inventory/segments/:id/dhcp',
      summary: 'Turn on DHCP for an imported segment, and give its servers the imported DHCP ports',
    },
    ({ ctx, params }) => openToDhcp(ctx, params.id),
  ),
]
