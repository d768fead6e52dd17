import {
  BatchGetItemCommand,
  GetItemCommand,
  QueryCommand,
  type QueryCommandInput,
  ScanCommand,
  TransactGetItemsCommand,
} from '@aws-sdk/client-dynamodb'
import pMap from 'p-map'
import type { Context } from '../context.ts'
import { decodeItem, distinctKeys, encodeKey, type Item, type Key, keyId, type Row } from './item.ts'
import { backOff, withRetries } from './retry.ts'

// Every read here is strongly consistent: it shows every acknowledged write. But a transaction that is still in flight
// reaches its items one by one, and every read except snapshotRows can see it half applied.

export const KEYS_PER_CALL = 100

/** How many calls one request keeps in flight when it fans out. */
export const FAN_OUT = 16

export async function getRow<T>(ctx: Context, key: Key): Promise<Row<T> | undefined> {
  const input = { TableName: ctx.table.name, Key: encodeKey(key), ConsistentRead: true }
  const { Item } = await withRetries(ctx, () => ctx.table.client.send(new GetItemCommand(input)))
  return Item && decodeItem(Item)
}

/** Any number of keys. The answer is in their order, with `undefined` for an item that does not exist. */
export async function getRows<T>(ctx: Context, keys: readonly Key[]): Promise<(Row<T> | undefined)[]> {
  const rows = (await getItems(ctx, keys)).map((item) => decodeItem<T>(item))
  const found = new Map(rows.map((row) => [keyId(row), row]))
  return keys.map((key) => found.get(keyId(key)))
}

/** Those that exist, undecoded and in any order. */
export async function getItems(ctx: Context, keys: readonly Key[]): Promise<Item[]> {
  const batches = chunks(distinctKeys(keys), KEYS_PER_CALL)
  return (await pMap(batches, (batch) => getBatch(ctx, batch), { concurrency: FAN_OUT })).flat()
}

async function getBatch(ctx: Context, keys: readonly Key[]): Promise<Item[]> {
  const { client, name } = ctx.table
  const items: Item[] = []
  let pending = keys.map(encodeKey)
  for (let attempt = 1; ; attempt++) {
    const input = { RequestItems: { [name]: { Keys: pending, ConsistentRead: true } } }
    const answer = await withRetries(ctx, () => client.send(new BatchGetItemCommand(input)))
    items.push(...(answer.Responses?.[name] ?? []))
    pending = answer.UnprocessedKeys?.[name]?.Keys ?? []
    if (pending.length === 0) return items
    await backOff(ctx, attempt, `the table left ${pending.length} keys unread`)
  }
}

/** Up to 100 distinct items as they all were at one instant, after any transaction that had begun to write them. */
export async function snapshotRows<T>(
  ctx: Context,
  keys: readonly Key[],
  { data = true } = {},
): Promise<(Row<T> | undefined)[]> {
  if (keys.length === 0) return []
  const input = { TransactItems: keys.map((key) => ({ Get: { TableName: ctx.table.name, Key: encodeKey(key) } })) }
  for (let attempt = 1; ; attempt++) {
    try {
      const { Responses = [] } = await withRetries(ctx, () => ctx.table.client.send(new TransactGetItemsCommand(input)))
      return keys.map((_, index) => {
        const item = Responses[index]?.Item
        if (!data) delete item?.d
        return item && decodeItem(item)
      })
    } catch (error) {
      if ((error as Error).name !== 'TransactionCanceledException') throw error
      await backOff(ctx, attempt, error as Error)
    }
  }
}

export interface Span {
  /** Only sort keys that begin so. */
  readonly prefix?: string
  /** Start beyond this sort key, in the direction of reading. It must begin with the prefix. */
  readonly after?: string
  readonly reverse?: boolean
  /** Items per call, for a reader that may stop early. */
  readonly pageSize?: number
  /** Items in the first call, if that differs. */
  readonly firstPageSize?: number
}

/** One partition in the order of its sort keys, a call's worth at a time. */
export async function* queryPages<T>(ctx: Context, pk: string, span: Span = {}): AsyncGenerator<Row<T>[]> {
  const input: QueryCommandInput = {
    TableName: ctx.table.name,
    ConsistentRead: true,
    KeyConditionExpression: span.prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
    ExpressionAttributeValues: { ':pk': { S: pk }, ...(span.prefix ? { ':prefix': { S: span.prefix } } : {}) },
    ScanIndexForward: !span.reverse,
  }
  let start = span.after ? encodeKey({ pk, sk: span.after }) : undefined
  let limit = span.firstPageSize ?? span.pageSize
  do {
    const page = await withRetries(ctx, () =>
      ctx.table.client.send(new QueryCommand({ ...input, Limit: limit, ExclusiveStartKey: start })),
    )
    if (page.Items?.length) yield page.Items.map((item) => decodeItem<T>(item))
    start = page.LastEvaluatedKey
    limit = span.pageSize
  } while (start)
}

/** A whole partition, or the part of it in `span`. */
export async function queryRows<T>(ctx: Context, pk: string, span: Span = {}): Promise<Row<T>[]> {
  return (await collect(queryPages<T>(ctx, pk, span))).flat()
}

/** One page of the whole table, for checks and backups only. Pass `next` back until there is none. */
export async function scanPage(ctx: Context, after?: Key, limit?: number): Promise<{ rows: Row[]; next?: Key }> {
  const { items, next } = await scanItems(ctx, after, limit)
  return { rows: items.map((item) => decodeItem(item)), next }
}

/** {@link scanPage}, undecoded. */
export async function scanItems(ctx: Context, after?: Key, limit?: number): Promise<{ items: Item[]; next?: Key }> {
  const input = {
    TableName: ctx.table.name,
    ConsistentRead: true,
    ExclusiveStartKey: after && encodeKey(after),
    Limit: limit,
  }
  const { Items = [], LastEvaluatedKey } = await withRetries(ctx, () => ctx.table.client.send(new ScanCommand(input)))
  return { items: Items, next: LastEvaluatedKey && decodeKey(LastEvaluatedKey) }
}

function decodeKey(item: Item): Key {
  return { pk: item.pk?.S ?? '', sk: item.sk?.S ?? '' }
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size))
}

/** {@link chunks}, for a list that is read as it is consumed. */
export async function* inBatches<T>(items: AsyncIterable<T>, size: number): AsyncGenerator<T[]> {
  const batch: T[] = []
  for await (const item of items) if (batch.push(item) >= size) yield batch.splice(0)
  if (batch.length > 0) yield batch
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = []
  for await (const item of items) all.push(item)
  return all
}
