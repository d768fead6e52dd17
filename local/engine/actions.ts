import db from 'dynalite/db/index.js'
import deleteRules from 'dynalite/validations/deleteItem.js'
import putRules from 'dynalite/validations/putItem.js'
import updateRules from 'dynalite/validations/updateItem.js'
import { encodeChange } from './changes.ts'
import type { Database } from './database.ts'
import { invalid, isRefusal, type Reason, raise } from './errors.ts'
import { applyUpdate, holds } from './evaluation.ts'
import { checkRequest } from './forms.ts'
import { decodeItem, type Item, itemSize, MAX_ITEM_BYTES, sameValue, surelyWithin } from './items.ts'
import { type Address, addressOf, addressOfItem, expiryKey } from './keys.ts'
import type { Meter } from './meter.ts'
import type { TableRequest, Unchecked } from './requests.ts'
import type { Edit } from './storage.ts'

const RULES = { Put: putRules, Update: updateRules, Delete: deleteRules, ConditionCheck: deleteRules }

export type ActionKind = keyof typeof RULES

/** A checked write to one item, alone or in a batch or transaction. */
export interface Action extends Address {
  kind: ActionKind
  request: TableRequest
  /** The item of a put, as it is to be stored. */
  encoded?: string
  returnOldOnFailure?: boolean
}

/** What an action would make of its item as it now stands. */
export interface Effect {
  action: Action
  stored: string | undefined
  old: Item | undefined
  next: Item | undefined
  failure?: Reason
}

/** Whether a member of a transaction's element names an action. */
export function isActionKind(name: string | undefined): name is ActionKind {
  return name !== undefined && Object.hasOwn(RULES, name)
}

/** Checks all about an action that does not depend on its item. */
export function parseAction({ tables }: Database, kind: ActionKind, unchecked: Unchecked): Action {
  const request = checkRequest(unchecked, RULES[kind])
  const table = tables.get(request.TableName)
  if (kind === 'ConditionCheck' && !request._condition) throw invalid('ConditionCheck needs a ConditionExpression')
  const { key, id } = request.Item ? addressOfItem(table, request.Item) : addressOf(table, request.Key ?? {})
  const encoded = request.Item && JSON.stringify(request.Item)
  if (encoded && !surelyWithin(MAX_ITEM_BYTES, encoded.length) && itemSize(request.Item) > MAX_ITEM_BYTES)
    throw invalid('Item size has exceeded the maximum allowed size')
  raise(db.validateUpdates(undefined, request._updates, table))
  const returnOldOnFailure = unchecked.ReturnValuesOnConditionCheckFailure === 'ALL_OLD'
  return { kind, request, encoded, returnOldOnFailure, table, key, id }
}

/** Works out an action's effect, and stores nothing. */
export function evaluate(action: Action, stored: string | undefined): Effect {
  const { kind, request, table, key } = action
  const old = decodeItem(stored)
  const effect: Effect = { action, stored, old, next: old }
  if (request._condition && !holds(request._condition.expression, old ?? {})) {
    const Item = action.returnOldOnFailure ? old : undefined
    effect.failure = { Code: 'ConditionalCheckFailed', Message: 'The conditional request failed', Item }
  } else if (kind === 'Update') {
    try {
      effect.next = applyUpdate(table, key, old, request._updates)
    } catch (error) {
      if (!isRefusal(error)) throw error
      effect.failure = { Code: 'ValidationError', Message: error.message }
    }
  } else if (kind !== 'ConditionCheck') {
    effect.next = request.Item
  }
  return effect
}

/**
 * Whether an action can be evaluated as if its item were absent. That holds for a put without a condition or a stream
 * record, and most index rows are that. An expiry entry that it leaves behind is only a hint.
 */
export function isBlind(database: Database, { request }: Action): boolean {
  return request.Item !== undefined && !request._condition && !database.streamed(request.Item)
}

/** Bills an effect, failed or not, by the largest form of its item. */
export function bill(meter: Meter, { action, old, next }: Effect, rate: number): void {
  meter.touch(action.table, action.key)
  meter.write(action.table, Math.max(itemSize(old), itemSize(next), itemSize(action.request.Item)), rate)
}

/** Whether an effect leaves its item other than it was. */
export function isChange({ old, next }: Effect): boolean {
  return old !== next && !(old && next && sameValue({ M: old }, { M: next }))
}

/**
 * Commits effects in one step with their expiry entries, their stream records and any `edits`. As on AWS, a write that
 * changes nothing leaves no record. `expired` marks the records as deletions by TTL. Answers the number after which the
 * records come.
 */
export function commit(database: Database, effects: Effect[], edits: Edit[] = [], expired = false): Promise<number> {
  const changes: string[] = []
  const at = database.now()
  for (const { action, stored, old, next } of effects.filter(isChange)) {
    const encoded = next && (action.encoded ?? JSON.stringify(next))
    edits.push([action.id, encoded])
    // TTL may have been enabled since the action was parsed.
    const table = database.tables.get(action.table.TableName)
    const before = expiryKey(table, action.id, old)
    const after = expiryKey(table, action.id, next)
    if (before && before !== after) edits.push([before, undefined])
    if (after && before !== after) edits.push([after, action.id])
    if (database.streamed(next))
      changes.push(encodeChange(table, action.key, { old: stored, next: encoded, at, expired }))
  }
  return database.journal.commit(edits, changes)
}
