import { actorOf, type Context } from '../context.ts'
import { type BerthError, notFound } from '../errors.ts'
import { type Key, keyId, keyPart, type Row } from './item.ts'
import { chunks, getRow, getRows } from './read.ts'
import type { Resource } from './resource.ts'
import { type Shards, shardKey, type Walk, walkShards } from './shards.ts'
import { withoutStaged } from './staging.ts'
import type { Transaction } from './transaction.ts'
import { fillDefaults, registerDefaults, registerUpgrade, type Upgrade, upgraded } from './upgrades.ts'

/** A way to list resources by a value. It is written with the resource, so it never lags. */
export interface Index<T> {
  /** The values under which a resource is listed. Empty ones get no row. */
  of(resource: T): string | null | undefined | readonly string[]
  readonly shards?: Shards
  /** Makes the index unique: this is the refusal for a second resource with the same value. */
  readonly taken?: (resource: T) => BerthError
}

export interface CollectionOptions<T, I extends string> {
  /** Singular and snake_case. It begins keys, event types and "not found" codes. */
  readonly kind: string
  readonly shards?: Shards
  readonly indexes?: Record<I, Index<T>>
  /** Berth's own bookkeeping: its changes are no events, and its deletes leave no tombstone. */
  readonly internal?: boolean
  /** For fields that came after the first release: what a resource has that is stored without them. Never change one. */
  readonly defaults?: Partial<T>
  /** For any other change of the stored shape. It runs after the defaults. */
  readonly upgrade?: Upgrade<T>
}

/** What a delete leaves behind, for the stream handler to say who did it. */
export interface Tombstone {
  readonly kind: string
  readonly resource: Resource
  readonly deletedAt: number
}

export interface ListOptions extends Walk {
  /** Also what an unfinished bulk request has staged. */
  readonly staged?: boolean
}

const TOMBSTONE_MS = 24 * 3600_000
export const POINTERS_PER_READ = 500

/** The resources of one kind: their keys, their indexes and their revisions. */
export class Collection<T extends Resource, I extends string = never> {
  readonly kind: string
  readonly internal: boolean
  private readonly shards: Shards
  private readonly indexes: Record<I, Index<T>>

  constructor(options: CollectionOptions<T, I>) {
    this.kind = options.kind
    this.internal = options.internal ?? false
    this.shards = options.shards ?? 1
    this.indexes = options.indexes ?? ({} as Record<I, Index<T>>)
    const { defaults, upgrade = (stored) => stored } = options
    if (defaults) registerDefaults(this.kind, defaults)
    if (defaults || options.upgrade) registerUpgrade<T>(this.kind, (stored) => upgrade(fillDefaults(this.kind, stored)))
  }

  /** Upgrades a resource stored inside another item, such as an idempotency record. Other reads do this themselves. */
  readonly upgrade = <View>(stored: View): View => upgraded(this.kind, stored)

  /** How the partition keys of its index rows begin. */
  get indexFamilies(): string[] {
    return Object.keys(this.indexes).map((name) => `${this.kind}.${name}`)
  }

  key(id: string): Key {
    return { pk: shardKey(this.kind, this.shards, id), sk: keyPart(id) }
  }

  async get(ctx: Context, id: string, options: Pick<ListOptions, 'staged'> = {}): Promise<Row<T> | undefined> {
    const row = await getRow<T>(ctx, this.key(id))
    return row?.bulkId && !options.staged ? (await withoutStaged(ctx, [row]))[0] : row
  }

  async require(ctx: Context, id: string): Promise<Row<T>> {
    const row = await this.get(ctx, id)
    if (!row) throw notFound(this.kind, id)
    return row
  }

  /** Those that exist, in the order of `ids`. */
  async getMany(ctx: Context, ids: readonly string[], options: Pick<ListOptions, 'staged'> = {}): Promise<Row<T>[]> {
    const keys = ids.map((id) => this.key(id))
    const rows = (await getRows<T>(ctx, keys)).filter((row) => row !== undefined)
    return options.staged ? rows : withoutStaged(ctx, rows)
  }

  /** Every resource, in order of id. */
  async *all(ctx: Context, options: ListOptions = {}): AsyncGenerator<Row<T>> {
    for await (const page of walkShards<T>(ctx, this.kind, this.shards, safe(options))) {
      yield* options.staged ? page : await withoutStaged(ctx, page)
    }
  }

  /** The resources listed under `value`, in order of id. It costs what it returns. */
  async *by(ctx: Context, name: I, value: string, options: ListOptions = {}): AsyncGenerator<Row<T>> {
    for await (const ids of this.pointers(ctx, name, value, options)) {
      // The resource may have changed since its pointer was read.
      yield* (await this.getMany(ctx, ids, options)).filter((row) => this.valuesIn(name, row.data).includes(value))
    }
  }

  /** The ids that an index has under `value`, in order. Their resources may be staged, or have changed since. */
  async *idsBy(ctx: Context, name: I, value: string, walk: Walk): AsyncGenerator<string> {
    for await (const ids of this.pointers(ctx, name, value, walk)) yield* ids
  }

  /** The values under which an index lists a resource. */
  valuesIn(name: I, resource: T): string[] {
    return valuesOf(this.indexes[name], resource)
  }

  /** How many calls it takes to look up one value, even if nothing is listed under it. */
  shardsOf(name: I): number {
    return this.indexes[name].shards ?? 1
  }

  /** The first resource listed under `value`; for a unique index, the only one. */
  async find(ctx: Context, name: I, value: string): Promise<Row<T> | undefined> {
    for await (const row of this.by(ctx, name, value, { pageSize: 4 })) return row
    return undefined
  }

  /** Adds a resource. `taken` is the refusal if its id is in use; without it the plan is retried. */
  insert(tx: Transaction, resource: T, taken?: () => BerthError): Row<T> {
    const options = { bulkId: tx.ctx.bulkId, refusal: taken, ...this.labels(tx) }
    const row = tx.create(this.key(resource.id), resource, options)
    this.reindex(tx, undefined, resource)
    return row
  }

  /** Stores `next` as the next revision of `row`. */
  update(tx: Transaction, row: Row<T>, next: T): Row<T> {
    const revised = { ...next, revision: row.data.revision + 1, updatedAt: tx.ctx.clock.now() }
    this.reindex(tx, row.data, revised)
    return tx.replace(row, revised, this.labels(tx))
  }

  remove(tx: Transaction, row: Row<T>): void {
    this.erase(tx, row)
    if (this.internal) return
    const deletedAt = tx.ctx.clock.now()
    const tombstone: Tombstone = { kind: this.kind, resource: { ...row.data, secrets: undefined }, deletedAt }
    const labels = {
      kind: 'tombstone',
      actor: actorOf(tx.ctx),
      bulkId: row.bulkId,
      expiresAt: deletedAt + TOMBSTONE_MS,
    }
    tx.overwrite({ pk: `tombstone#${this.kind}#${row.sk}`, sk: tx.stamp }, tombstone, labels)
  }

  /** Removes a staged resource of a bulk request that failed, so that it was never there. */
  erase(tx: Transaction, row: Row<T>): void {
    tx.remove(row)
    this.reindex(tx, row.data, undefined)
  }

  /** Unstages a resource of a bulk request that succeeded. */
  reveal(tx: Transaction, row: Row<T>): Row<T> {
    return tx.replace(row, row.data, { kind: row.kind, actor: row.actor })
  }

  /** The index rows that should exist for a resource. The data of each is the resource's id. */
  indexKeys(resource: T, names = Object.keys(this.indexes) as I[]): { key: Key; taken?: () => BerthError }[] {
    const keys = []
    for (const name of names) {
      const taken = this.indexes[name].taken?.bind(undefined, resource)
      for (const value of this.valuesIn(name, resource))
        keys.push({ key: this.pointerKey(name, value, resource.id), taken })
    }
    return keys
  }

  countIndexRows(resource: T): number {
    return Object.values<Index<T>>(this.indexes).reduce((sum, index) => sum + valuesOf(index, resource).length, 0)
  }

  private labels(tx: Transaction): Pick<Row, 'kind' | 'actor'> {
    return this.internal ? {} : { kind: this.kind, actor: actorOf(tx.ctx) }
  }

  private indexSet(name: I, value: string): string {
    return `${this.kind}.${name}#${keyPart(value)}`
  }

  private pointerKey(name: I, value: string, id: string): Key {
    const { shards = 1, taken } = this.indexes[name]
    const set = this.indexSet(name, value)
    return taken ? { pk: set, sk: 'unique' } : { pk: shardKey(set, shards, id), sk: keyPart(id) }
  }

  private async *pointers(ctx: Context, name: I, value: string, walk: Walk): AsyncGenerator<string[]> {
    const { shards = 1, taken } = this.indexes[name]
    if (taken) {
      const id = (await getRow<string>(ctx, this.pointerKey(name, value, '')))?.data
      if (id && (!walk.after || (walk.reverse ? id < walk.after : id > walk.after))) yield [id]
      return
    }
    let ids: string[] = []
    for await (const page of walkShards<string>(ctx, this.indexSet(name, value), shards, safe(walk))) {
      ids = ids.concat(page.map((pointer) => pointer.data))
      if (ids.length >= (walk.pageSize ?? POINTERS_PER_READ)) yield* chunks(ids.splice(0), POINTERS_PER_READ)
    }
    if (ids.length > 0) yield ids
  }

  private reindex(tx: Transaction, before: T | undefined, after: T | undefined): void {
    const stale = new Map(before ? this.indexKeys(before).map(({ key }) => [keyId(key), key]) : [])
    for (const { key, taken } of after ? this.indexKeys(after) : []) {
      if (!after || (before && stale.delete(keyId(key)))) continue
      if (taken) tx.create(key, after.id, { refusal: taken })
      else tx.overwrite(key, after.id)
    }
    for (const key of stale.values()) tx.discard(key)
  }
}

function valuesOf<T>(index: Index<T>, resource: T): string[] {
  const values = index.of(resource)
  if (!values) return []
  if (typeof values === 'string') return [values]
  return (values.length > 1 ? [...new Set(values)] : values).filter((value) => value !== '')
}

/** A caller's page marker may be any text, so it is made safe for use in a key. */
function safe(walk: Walk): Walk {
  return walk.after ? { ...walk, after: keyPart(walk.after) } : walk
}
