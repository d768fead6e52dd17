import db from 'dynalite/db/index.js'
import getRules from 'dynalite/validations/getItem.js'
import type { Call, Database } from './database.ts'
import { invalid, raise } from './errors.ts'
import { project } from './evaluation.ts'
import { leftUnprocessed } from './faults.ts'
import { checkRequest } from './forms.ts'
import { type Item, itemSize, MB } from './items.ts'
import { type Address, addressOf } from './keys.ts'
import { readRate } from './meter.ts'
import { boundedList, structure, type TableRequest, type Unchecked } from './requests.ts'

/** A checked read of one item. */
export interface Get extends Address {
  request: TableRequest
}

const MAX_BATCH_KEYS = 100
const MAX_BATCH_BYTES = 16 * MB

/** Checks a read of one item, alone or in a batch or transaction. */
export function parseGet({ tables }: Database, unchecked: Unchecked): Get {
  const request = checkRequest(unchecked, getRules)
  const table = tables.get(request.TableName)
  raise(db.validateKeyPaths(request._projection?.nestedPaths, table))
  const { key, id } = addressOf(table, request.Key ?? {})
  return { request, table, key, id }
}

/** Reads one item, and bills all of it whatever the projection. */
export function readItem({ view }: Database, { meter }: Call, address: Address, rate: number): Item | undefined {
  const item = view.get(address.id)
  meter?.touch(address.table, address.key)
  meter?.read(address.table, item ? 1 : 0, itemSize(item), rate)
  return item
}

/** GetItem. */
export function getItem(database: Database, call: Call): object {
  const get = parseGet(database, call.request)
  const item = readItem(database, call, get, readRate(get.request))
  return { Item: item && project(item, get.request) }
}

/** BatchGetItem. As on AWS, the answer is not in the order of the request. */
export async function batchGetItem(database: Database, call: Call): Promise<object> {
  const gets = Object.entries(structure(call.request.RequestItems, 'RequestItems')).flatMap(([TableName, wanted]) => {
    const { Keys, ...options } = structure(wanted, `RequestItems.${TableName}`)
    const keys = boundedList(Keys, `RequestItems.${TableName}.Keys`, MAX_BATCH_KEYS)
    const shared = { ...options, TableName, Key: undefined }
    return keys.map((Key) => Object.assign(parseGet(database, { ...shared, Key }), { options }))
  })
  boundedList(gets, 'RequestItems', MAX_BATCH_KEYS)
  if (new Set(gets.map(({ id }) => id)).size < gets.length)
    throw invalid('Provided list of item keys contains duplicates')
  gets.sort((a, b) => (a.id < b.id ? 1 : -1))

  const skipped = leftUnprocessed(gets, call.fault)
  const Responses: Record<string, Item[]> = Object.create(null)
  const UnprocessedKeys: Record<string, { Keys: Item[] }> = Object.create(null)
  const items = await database.view.getMany(gets.map(({ id }) => id))
  let bytes = 0
  for (const [n, get] of gets.entries()) {
    const name = get.table.TableName
    const item = skipped.has(get) || bytes > MAX_BATCH_BYTES ? undefined : items[n]
    const size = itemSize(item)
    bytes += size
    Responses[name] ??= []
    if (skipped.has(get) || bytes > MAX_BATCH_BYTES) {
      UnprocessedKeys[name] ??= { ...get.options, Keys: [] }
      UnprocessedKeys[name].Keys.push(get.key)
      continue
    }
    call.meter?.touch(get.table, get.key)
    call.meter?.read(get.table, item ? 1 : 0, size, readRate(get.request))
    if (item) Responses[name].push(project(item, get.request))
  }
  return { Responses, UnprocessedKeys }
}
