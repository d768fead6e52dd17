import { type CancellationReason, type TransactWriteItem, TransactWriteItemsCommand } from '@aws-sdk/client-dynamodb'
import type { Context } from '../context.ts'
import { refusal } from '../errors.ts'
import { COUNT_PREFIX, encodeItem, encodeKey, FORMAT, type Item, type Key, type Labels } from './item.ts'
import { backOff, withRetries } from './retry.ts'

/** DynamoDB's limits. Those in bytes leave room for keys, labels and expressions. */
export const MAX_WRITES = 100
const MAX_ITEM_BYTES = 390_000
const MAX_TRANSACTION_BYTES = 3_800_000

export type CountTest = readonly [name: string, test: '=' | '<' | '>=', value: number] | readonly [string, 'absent']

/** Tests of an item's counts, and perhaps of its stamp too. `anyOf` is an OR of ANDs. */
export interface CountTests {
  readonly anyOf: readonly (readonly CountTest[])[]
  readonly stamp?: string
}

/** What must hold of an item for its transaction to commit. */
export type Expectation = 'anything' | 'absent' | { readonly stamp: string } | CountTests

export type Counts = Readonly<Record<string, number>>

export type Action =
  | { readonly type: 'put'; readonly data: unknown; readonly labels: Labels; readonly counts: Counts }
  | { readonly type: 'count'; readonly add: Counts; readonly set: Counts }
  | { readonly type: 'delete' }
  | { readonly type: 'check' }

export interface Write {
  readonly key: Key
  readonly action: Action
  readonly expect: Expectation
}

/** Why a transaction was cancelled. */
export interface Cancellation<W> {
  /** Writes whose expectation did not hold. */
  readonly failed: readonly W[]
  /** Writes whose item was in another running transaction. With neither, it was throttled. */
  readonly contended: readonly W[]
  /** A copy of the request went unanswered. It may yet arrive and commit. */
  readonly doubtful: boolean
}

/** Decides whether one copy of a transaction may be sent, and sends it. `first` is false for a resend. */
export type Gate = (
  ctx: Context,
  keys: readonly Key[],
  first: boolean,
  send: () => Promise<unknown>,
) => Promise<unknown>

/** Marks every item that one transaction writes, and is that transaction's request token. */
export function newStamp(ctx: Context): string {
  return ctx.random.uuid().replaceAll('-', '').slice(-20)
}

/**
 * Commits all of the writes or none, and returns `undefined` on success. A request whose response is lost is sent again
 * with the same token, so DynamoDB applies it once. The first copy may still be in flight, and could commit after the
 * second was cancelled: after the caller was refused, or alongside the next attempt. To prevent that, the token is then
 * used up on an empty transaction, so that DynamoDB rejects the late copy.
 */
export async function commitWrites<W extends Write>(
  ctx: Context,
  stamp: string,
  writes: readonly W[],
  gate: Gate,
): Promise<Cancellation<W> | undefined> {
  const cancelled = await sendWrites(ctx, stamp, writes, gate)
  if (!cancelled?.doubtful) return cancelled
  if (await spendToken(ctx, stamp, gate)) return { ...cancelled, doubtful: false }
  // If the late copy took the token, this succeeds as its repeat. AWS does not say whether a cancelled one can take it.
  const again = await sendWrites(ctx, stamp, writes, gate, { first: false })
  return again && { ...again, doubtful: true }
}

/** Returns false if another request has used the token. */
async function spendToken(ctx: Context, stamp: string, gate: Gate): Promise<boolean> {
  const nothing: Write = { key: { pk: `token#${stamp}`, sk: 'none' }, action: { type: 'check' }, expect: 'absent' }
  try {
    for (let attempt = 1; await sendWrites(ctx, stamp, [nothing], gate); attempt++) {
      await backOff(ctx, attempt, 'throttled')
    }
    return true
  } catch (error) {
    if ((error as Error).name === 'IdempotentParameterMismatchException') return false
    throw error
  }
}

async function sendWrites<W extends Write>(
  ctx: Context,
  stamp: string,
  writes: readonly W[],
  gate: Gate,
  { first = true } = {},
): Promise<Cancellation<W> | undefined> {
  const items = writes.map((write) => encodeWrite(ctx.table.name, stamp, write))
  requireWithinLimits(items)
  const keys = writes.map((write) => write.key)
  let doubtful = false
  try {
    await withRetries(ctx, (attempt) => {
      doubtful = attempt > 1
      const command = new TransactWriteItemsCommand({ TransactItems: items, ClientRequestToken: stamp })
      return gate(ctx, keys, first && !doubtful, () => ctx.table.client.send(command))
    })
    return undefined
  } catch (error) {
    const reasons = (error as { CancellationReasons?: CancellationReason[] }).CancellationReasons
    if (!reasons || reasons.some((reason) => reason.Code === 'ValidationError')) throw error
    const withCode = (code: string): W[] => writes.filter((_, index) => reasons[index]?.Code === code)
    return { failed: withCode('ConditionalCheckFailed'), contended: withCode('TransactionConflict'), doubtful }
  }
}

function requireWithinLimits(items: readonly TransactWriteItem[]): void {
  const sizes = items.map((item) => Buffer.byteLength(item.Put?.Item?.d?.S ?? ''))
  // A tombstone wraps its resource, and whatever was stored must be deletable.
  const room = (n: number): number => MAX_ITEM_BYTES + (items[n]?.Put?.Item?.kind?.S === 'tombstone' ? 1000 : 0)
  if (sizes.some((size, n) => size > room(n))) {
    throw refusal('too_large', `A resource may take up to ${MAX_ITEM_BYTES} bytes to store. Make it smaller.`)
  }
  if (items.length > MAX_WRITES || sizes.reduce((sum, size) => sum + size, 0) > MAX_TRANSACTION_BYTES) {
    throw refusal('too_large', 'This request changes more than can be stored in one step. Split it in two.')
  }
}

/** The placeholders of one write's expressions. */
class Placeholders {
  names: Record<string, string> | undefined
  values: Item | undefined
  private used = 0

  count(name: string): string {
    const placeholder = `#${this.used++}`
    this.names ??= {}
    this.names[placeholder] = COUNT_PREFIX + name
    return placeholder
  }

  value(value: string | number): string {
    const placeholder = `:${this.used++}`
    this.values ??= {}
    this.values[placeholder] = typeof value === 'string' ? { S: value } : { N: String(value) }
    return placeholder
  }
}

function encodeWrite(TableName: string, stamp: string, { key, action, expect }: Write): TransactWriteItem {
  const placeholders = new Placeholders()
  const ConditionExpression = encodeExpectation(expect, placeholders)
  const UpdateExpression = action.type === 'count' ? encodeCounting(stamp, action, placeholders) : undefined
  const { names: ExpressionAttributeNames, values: ExpressionAttributeValues } = placeholders
  if (action.type === 'put') {
    const { kind, actor, bulkId, expiresAt } = action.labels
    const { data, counts } = action
    const Item = encodeItem({ pk: key.pk, sk: key.sk, stamp, data, counts, kind, actor, bulkId, expiresAt })
    return { Put: { Item, TableName, ConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues } }
  }
  const keyed = {
    Key: encodeKey(key),
    TableName,
    ConditionExpression,
    ExpressionAttributeNames,
    ExpressionAttributeValues,
  }
  if (action.type === 'count') return { Update: { UpdateExpression, ...keyed } }
  return action.type === 'delete' ? { Delete: keyed } : { ConditionCheck: keyed }
}

function encodeExpectation(expect: Expectation, placeholders: Placeholders): string | undefined {
  if (expect === 'anything') return undefined
  if (expect === 'absent') return 'attribute_not_exists(pk)'
  const stamped = expect.stamp === undefined ? [] : [`v = ${placeholders.value(expect.stamp)}`]
  if (!('anyOf' in expect)) return stamped[0]
  const encodeTest = (test: CountTest): string =>
    test[1] === 'absent'
      ? `attribute_not_exists(${placeholders.count(test[0])})`
      : `${placeholders.count(test[0])} ${test[1]} ${placeholders.value(test[2])}`
  return expect.anyOf.map((tests) => [...stamped, ...tests.map(encodeTest)].join(' AND ')).join(' OR ')
}

function encodeCounting(stamp: string, { add, set }: { add: Counts; set: Counts }, placeholders: Placeholders): string {
  const pairs = (counts: Counts, between: string): string[] =>
    Object.entries(counts).map(([name, value]) => placeholders.count(name) + between + placeholders.value(value))
  const sets = [`f = ${placeholders.value(FORMAT)}`, `v = ${placeholders.value(stamp)}`, ...pairs(set, ' = ')]
  const adds = pairs(add, ' ')
  return `SET ${sets.join(', ')}${adds.length > 0 ? ` ADD ${adds.join(', ')}` : ''}`
}
