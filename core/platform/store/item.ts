import { createHash } from 'node:crypto'
import type { AttributeValue } from '@aws-sdk/client-dynamodb'
import type { Actor } from '../context.ts'
import { refusal } from '../errors.ts'
import { upgraded, withoutDefaults } from './upgrades.ts'

/** The version of the stored format that this release writes. See docs/internals/storage.md. */
export const FORMAT = 1

export interface Key {
  readonly pk: string
  readonly sk: string
}

/** What an item says about itself, besides its data. */
export interface Labels {
  /** Set on resources, tombstones and tasks: the items that the stream handler reads. */
  readonly kind?: string
  readonly actor?: Actor
  /** Set while the item is staged under a bulk request. */
  readonly bulkId?: string
  /** In milliseconds. DynamoDB deletes the item up to days later, and it stays readable until then. */
  readonly expiresAt?: number
}

/** An item as it was read. */
export interface Row<T = unknown> extends Key, Labels {
  /** Names the transaction that last wrote the item. Unlike a counter, it never repeats after a delete. */
  readonly stamp: string
  readonly data: T
  /** Numbers that writers change without reading them first. */
  readonly counts: Readonly<Record<string, number>>
}

export type Item = Record<string, AttributeValue>

/** Sets counts apart from the other attributes. */
export const COUNT_PREFIX = 'n_'

/**
 * Makes any text safe as part of a key. Short, plain text stays readable. Anything else becomes a digest, so that it can
 * neither be empty, outgrow a key nor contain the `#` that separates parts.
 */
export function keyPart(text: string): string {
  return /^[\w.:@-]{1,128}$/.test(text) ? text : `~${createHash('sha256').update(text, 'utf16le').digest('base64url')}`
}

export function keyId({ pk, sk }: Key): string {
  return `${pk}\n${sk}`
}

export function distinctKeys<K extends Key>(keys: readonly K[]): K[] {
  return [...new Map(keys.map((key) => [keyId(key), key])).values()]
}

/** The first part of a partition key, which says what sort of item it is: `port`, `port.name`, `address`. */
export function familyOf({ pk }: Pick<Key, 'pk'>): string {
  const end = pk.indexOf('#')
  return end < 0 ? pk : pk.slice(0, end)
}

export function encodeKey({ pk, sk }: Key): Item {
  return { pk: { S: pk }, sk: { S: sk } }
}

export function encodeItem(row: Row): Item {
  const item: Item = { pk: { S: row.pk }, sk: { S: row.sk }, f: { N: String(FORMAT) }, v: { S: row.stamp } }
  if (row.data !== undefined)
    item.d = { S: JSON.stringify(typeof row.data === 'object' ? withoutDefaults(familyOf(row), row.data) : row.data) }
  if (row.kind) item.kind = { S: row.kind }
  if (row.actor) item.by = { S: JSON.stringify([row.actor.userId, row.actor.projectId, row.actor.requestId]) }
  if (row.bulkId) item.bulk = { S: row.bulkId }
  if (row.expiresAt) item.ttl = { N: String(Math.ceil(row.expiresAt / 1000)) }
  for (const name in row.counts) item[COUNT_PREFIX + name] = { N: String(row.counts[name]) }
  return item
}

/** Also reads the images in a stream record. */
export function decodeItem<T>(item: Readonly<Record<string, { S?: string; N?: string }>>): Row<T> {
  const format = Number(item.f?.N)
  if (format > FORMAT) {
    throw refusal('newer_format', `The table holds format ${format}; this Berth reads up to ${FORMAT}. Upgrade Berth.`)
  }
  const counts: Record<string, number> = {}
  for (const name in item) {
    if (name.startsWith(COUNT_PREFIX)) counts[name.slice(COUNT_PREFIX.length)] = Number(item[name]?.N)
  }
  const pk = item.pk?.S ?? ''
  return {
    pk,
    sk: item.sk?.S ?? '',
    stamp: item.v?.S ?? '',
    data: decodeData({ pk }, item.d?.S),
    counts,
    kind: item.kind?.S,
    actor: item.by?.S === undefined ? undefined : decodeActor(item.by.S),
    bulkId: item.bulk?.S,
    expiresAt: item.ttl?.N === undefined ? undefined : Number(item.ttl.N) * 1000,
  }
}

export function decodeData<T>(key: Pick<Key, 'pk'>, text: string | undefined): T {
  return upgraded(familyOf(key), text === undefined ? undefined : JSON.parse(text))
}

function decodeActor(text: string): Actor {
  const [userId, projectId, requestId]: [string, string, string] = JSON.parse(text)
  return { userId, projectId, requestId }
}

/** One count, added up over the items that it is split into. */
export function sumOf(rows: readonly (Row | undefined)[], count: string): number {
  return rows.reduce((sum, row) => sum + (row?.counts[count] ?? 0), 0)
}
