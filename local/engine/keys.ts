import db from 'dynalite/db/index.js'
import { invalid, raise } from './errors.ts'
import { byteString, type Item, KB, surelyWithin, type Value, valueSize } from './items.ts'
import { LAST, type Range, SPACE, sortable } from './storage.ts'
import type { Table } from './tables.ts'

// An item is stored under: table, hash of the partition key, length of that key, that key, sort key.
// The hash gives Scan an order that nobody can lean on, as on AWS. The length keeps partitions apart whatever they hold.

/** Where an item lives. */
export interface Address {
  table: Table
  key: Item
  /** The storage key, which also names the item's lock. */
  id: string
}

const HASHES = 0x10000
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))
const KEY_LIMITS = [2 * KB, KB] as const

/** Checks a key against its table. */
export function addressOf(table: Table, key: Item): Address {
  raise(db.validateKey(key, table))
  return { table, key, id: idOf(table, key) }
}

/** Checks an item's key against its table. */
export function addressOfItem(table: Table, item: Item): Address {
  raise(db.validateItem(item, table))
  return { table, key: keyOf(table, item), id: idOf(table, item) }
}

function idOf(table: Table, key: Item): string {
  const partition = key[table.KeySchema[0].AttributeName] ?? {}
  const sort = table.KeySchema[1] && key[table.KeySchema[1].AttributeName]
  checkKeyValue(partition, 0)
  if (sort) checkKeyValue(sort, 1)
  return partitionPrefix(table, partition) + (sort ? ordered(sort) : '')
}

/** Refuses an empty or oversized value for the partition key (0) or the sort key (1). */
export function checkKeyValue(value: Value, position: 0 | 1): void {
  if (value.S && surelyWithin(KEY_LIMITS[position], value.S.length)) return
  const size = valueSize(value)
  if (size > 0 && size <= KEY_LIMITS[position]) return
  const rule = `a ${position === 0 ? 'partition' : 'sort'} key has 1 to ${KEY_LIMITS[position]} bytes, not ${size}`
  throw invalid(`One or more parameter values were invalid: ${rule}`)
}

/** The key attributes of an item. */
export function keyOf(table: Table, item: Item): Item {
  const key: Item = {}
  for (const element of table.KeySchema) if (element) key[element.AttributeName] = item[element.AttributeName] ?? {}
  return key
}

/** A key value as text that sorts in DynamoDB's order. */
export function ordered(value: Value): string {
  return value.S === undefined ? db.toLexiStr(value) : byteString(value.S)
}

/** What the storage keys of one partition, and no others, start with. */
export function partitionPrefix(table: Table, value: Value): string {
  const text = ordered(value)
  let hash = 0x811c9dc5 // FNV-1a
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193)
  return `${hashPrefix(table, (hash ^ (hash >>> 16)) & (HASHES - 1))}${text.length}:${text}`
}

/** The storage keys of one of a table's `total` scan segments. */
export function segmentRange(table: Table, segment = 0, total = 1): Range {
  const start = (index: number): string => hashPrefix(table, Math.ceil((HASHES * index) / total))
  return { gte: start(segment), lt: start(segment + 1) }
}

function hashPrefix(table: Table, hash: number): string {
  return `${SPACE.item}${table.id}/${hash < HASHES ? `${HEX[hash >> 8]}${HEX[hash & 0xff]}` : LAST}`
}

/** Where a table's expiry index reaches a given second. */
export function expiryPrefix(table: Table, seconds: number): string {
  return `${SPACE.expiry}${table.id}/${sortable(seconds)}`
}

/** An item's entry in the expiry index, if it has a time to live that a clock can reach. */
export function expiryKey(table: Table, id: string, item: Item | undefined): string | undefined {
  const seconds = Math.floor(Number(table.ttl && item?.[table.ttl.attribute]?.N))
  return Number.isSafeInteger(seconds) && seconds >= 0 ? expiryPrefix(table, seconds) + id : undefined
}
