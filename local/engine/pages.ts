import db from 'dynalite/db/index.js'
import validations from 'dynalite/validations/index.js'
import queryRules from 'dynalite/validations/query.js'
import scanRules from 'dynalite/validations/scan.js'
import type { Call, Database } from './database.ts'
import { invalid, raise } from './errors.ts'
import { holds, project } from './evaluation.ts'
import { checkRequest } from './forms.ts'
import { decodeItem, type Item, itemSize, MB, type Value } from './items.ts'
import { addressOf, checkKeyValue, keyOf, ordered, partitionPrefix, segmentRange } from './keys.ts'
import { readRate } from './meter.ts'
import type { TableRequest } from './requests.ts'
import { LAST, type Range, under } from './storage.ts'
import type { Table } from './tables.ts'

interface KeyCondition {
  ComparisonOperator: string
  AttributeValueList: [Value, Value?]
}

const PAGE_BYTES = MB
/** Appended to a key, it gives the very next one. */
const NEXT = '\0'

/** Query. */
export function query(database: Database, call: Call): Promise<object> {
  const request = checkRequest(call.request, queryRules)
  const table = database.tables.get(request.TableName)
  const [partition, sort] = keyConditions(table, request)
  const [value] = partition.AttributeValueList
  call.meter?.touch(table, { [table.KeySchema[0].AttributeName]: value })
  const prefix = partitionPrefix(table, value)
  const range = { ...under(prefix), ...(sort && sortBounds(prefix, sort)), reverse: request.ScanIndexForward === false }
  return readPage(database, call, request, range)
}

/** Scan. */
export function scan(database: Database, call: Call): Promise<object> {
  const request = checkRequest(call.request, scanRules)
  const { Segment, TotalSegments } = request
  if ((Segment === undefined) !== (TotalSegments === undefined) || (Segment ?? 0) >= (TotalSegments ?? 1)) {
    throw invalid('Segment and TotalSegments go together, and Segment must be less than TotalSegments')
  }
  return readPage(database, call, request, segmentRange(database.tables.get(request.TableName), Segment, TotalSegments))
}

function keyConditions(table: Table, { _keyCondition, _filter }: TableRequest): [KeyCondition, KeyCondition?] {
  if (!_keyCondition) throw invalid('The KeyConditionExpression parameter must be specified in the request')
  const conditions = validations.convertKeyCondition(_keyCondition.expression)
  if (typeof conditions === 'string') throw invalid(conditions)

  const [partition, sort] = table.KeySchema.map((element, position) => {
    const name = element?.AttributeName ?? ''
    if (_filter?.pathHeads[name]) {
      throw invalid(`Filter Expression can only contain non-primary key attributes: Primary key attribute: ${name}`)
    }
    const type = table.AttributeDefinitions.find(({ AttributeName }) => AttributeName === name)?.AttributeType ?? ''
    for (const value of conditions[name]?.AttributeValueList ?? []) {
      if (!value || !(type in value)) throw invalid(`Condition parameter type does not match schema type of ${name}`)
      checkKeyValue(value, position === 0 ? 0 : 1)
    }
    return conditions[name]
  })
  if (!partition) throw invalid(`Query condition missed key schema element: ${table.KeySchema[0].AttributeName}`)
  if (partition.ComparisonOperator !== 'EQ' || Object.keys(conditions).length > (sort ? 2 : 1)) {
    throw invalid('Query key condition not supported')
  }
  return [partition, sort]
}

function sortBounds(prefix: string, { ComparisonOperator, AttributeValueList }: KeyCondition): Partial<Range> {
  const [first, second = first] = AttributeValueList
  const low = prefix + ordered(first)
  const high = prefix + ordered(second)
  const bounds: Record<string, Partial<Range>> = {
    LT: { lt: low },
    LE: { lt: low + NEXT },
    GT: { gte: low + NEXT },
    GE: { gte: low },
    BEGINS_WITH: { gte: low, lt: low + LAST },
  }
  return bounds[ComparisonOperator] ?? { gte: low, lt: high + NEXT }
}

/** What is left of a range after the key that the last page ended on. */
function resume(table: Table, range: Range, start: Item | undefined): Range {
  if (!start) return range
  const { id } = addressOf(table, start)
  if (id < range.gte || id >= range.lt) {
    throw invalid('The provided starting key is outside query boundaries based on provided conditions')
  }
  return range.reverse ? { ...range, lt: id } : { ...range, gte: id + NEXT }
}

function checkSelection(table: Table, { Select, _projection, _filter }: TableRequest): void {
  raise(db.validateKeyPaths(_projection?.nestedPaths, table) ?? db.validateKeyPaths(_filter?.nestedPaths, table))
  if (Select === 'ALL_PROJECTED_ATTRIBUTES') throw invalid('ALL_PROJECTED_ATTRIBUTES can be used only with an index')
  if (Select && (Select === 'SPECIFIC_ATTRIBUTES') !== Boolean(_projection)) {
    throw invalid('A ProjectionExpression goes with Select SPECIFIC_ATTRIBUTES, and with no other')
  }
}

/** Limit and the 1 MB count items before the filter. A full page has a `LastEvaluatedKey` even if nothing follows. */
async function readPage(database: Database, { meter }: Call, request: TableRequest, range: Range): Promise<object> {
  const table = database.tables.get(request.TableName)
  checkSelection(table, request)
  const { Limit, _filter } = request
  const items: Item[] = []
  let scanned = 0
  let bytes = 0
  let last: Item | undefined
  // LevelDB takes a 32-bit limit; a page cannot have more items than bytes.
  const limit = Math.min(Limit ?? PAGE_BYTES, PAGE_BYTES)
  for await (const entries of database.view.read({ ...resume(table, range, request.ExclusiveStartKey), limit })) {
    for (const [, stored] of entries) {
      const item = decodeItem(stored)
      if (!item) continue
      scanned++
      bytes += itemSize(item)
      meter?.touch(table, item)
      if (!_filter || holds(_filter.expression, item)) items.push(project(item, request))
      if (scanned === limit || bytes >= PAGE_BYTES) last = keyOf(table, item)
      if (last) break
    }
    if (last) break
  }
  meter?.read(table, scanned, bytes, readRate(request))
  const Items = request.Select === 'COUNT' ? undefined : items
  return { Items, Count: items.length, ScannedCount: scanned, LastEvaluatedKey: last }
}
