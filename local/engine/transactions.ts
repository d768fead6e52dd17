import {
  type Action,
  bill,
  commit,
  type Effect,
  evaluate,
  isActionKind,
  isBlind,
  isChange,
  parseAction,
} from './actions.ts'
import type { Call, Database } from './database.ts'
import { CONFLICT, cancellation, invalid, NO_REASON, type Reason, refusal, THROTTLED } from './errors.ts'
import { project } from './evaluation.ts'
import type { Injection } from './faults.ts'
import { type Item, itemSize, MB, surelyWithin } from './items.ts'
import type { Address } from './keys.ts'
import { RATE } from './meter.ts'
import { parseGet, readItem } from './reads.ts'
import { boundedList, structure } from './requests.ts'
import type { Edit } from './storage.ts'
import { isRepeat, parseToken, tokenEdits } from './tokens.ts'

const MAX_ITEMS = 100
const MAX_BYTES = 4 * MB

/** TransactWriteItems. It never waits for an item: it takes all of them at once, or is cancelled. */
export async function transactWriteItems(database: Database, call: Call): Promise<object> {
  const { request, meter, fault } = call
  const actions = boundedList(request.TransactItems, 'TransactItems', MAX_ITEMS).map((element) =>
    parseElement(database, element),
  )
  checkDistinct(actions)
  const text = actions.map(textOf).join('\n')
  if (!surelyWithin(MAX_BYTES, text.length))
    checkSize(actions.flatMap(({ request }) => [request.Item ?? request.Key, request.ExpressionAttributeValues]))

  const token = parseToken(request, text)
  if (token && database.locks.holder(token.id)) {
    throw refusal('TransactionInProgressException', 'The transaction with the given request token is in progress')
  }
  if (token && isRepeat(database, token)) {
    // AWS bills a repeat as a read of the items.
    if (meter) for (const action of actions) readItem(database, call, action, RATE.transactional)
    return {}
  }
  const obstacles = findObstacles(database, actions, fault)
  if (obstacles) {
    if (meter)
      for (const action of actions) bill(meter, evaluate(action, database.storage.get(action.id)), RATE.transactional)
    throw cancellation(obstacles)
  }

  const ids = actions.map((action) => action.id)
  await database.locks.holding(token ? [...ids, token.id] : ids, true, async () => {
    // On disk the sync is the time in which others can run into the locks.
    if (database.inMemory) await database.pause()
    const read = actions.filter((action) => meter || !isBlind(database, action))
    const stored = await database.storage.getMany(read.map(({ id }) => id))
    const effects = actions.map((action) => evaluate(action, stored.get(action.id)))
    if (meter) for (const effect of effects) bill(meter, effect, RATE.transactional)
    if (effects.some(({ failure }) => failure)) throw cancellation(effects.map(({ failure }) => failure ?? NO_REASON))
    const updates = effects.filter(({ action }) => action.kind === 'Update').map(({ next }) => next)
    if (!surelyWithin(MAX_BYTES - sizeOf(updates), text.length))
      checkSize(effects.map(({ action, next }) => (action.kind === 'ConditionCheck' ? undefined : next)))
    const edits = token ? tokenEdits(token, database.now()) : []
    await (fault?.kind === 'tornCommit'
      ? commitTorn(database, fault.shuffle(effects), edits)
      : commit(database, effects, edits))
  })
  return {}
}

/** TransactGetItems. It reads in one turn, so it holds no locks, but a running write cancels it. */
export function transactGetItems(database: Database, call: Call): object {
  const gets = boundedList(call.request.TransactItems, 'TransactItems', MAX_ITEMS).map((element) =>
    parseGet(database, structure(structure(element, 'An element of TransactItems').Get, 'Get')),
  )
  checkDistinct(gets)
  const items = gets.map((get) => readItem(database, call, get, RATE.transactional))
  const obstacles = findObstacles(database, gets, call.fault)
  if (obstacles) throw cancellation(obstacles)
  checkSize(items)
  return { Responses: gets.map(({ request }, index) => ({ Item: items[index] && project(items[index], request) })) }
}

function parseElement(database: Database, element: unknown): Action {
  const members = structure(element, 'An element of TransactItems')
  const [kind, ...others] = Object.keys(members)
  if (!isActionKind(kind) || others.length > 0) {
    throw invalid('TransactItems can only contain one of ConditionCheck, Put, Update or Delete')
  }
  const action = parseAction(database, kind, structure(members[kind], kind))
  if (kind === 'Update' && !action.request._updates)
    throw invalid('An Update in a transaction needs an UpdateExpression')
  return action
}

function checkDistinct(addresses: Address[]): void {
  if (new Set(addresses.map(({ id }) => id)).size === addresses.length) return
  throw invalid('Transaction request cannot include multiple operations on one item')
}

/** All that an action says. */
function textOf({ kind, request, encoded, returnOldOnFailure }: Action): string {
  const { TableName, ConditionExpression = '', UpdateExpression = '', Key } = request
  const { ExpressionAttributeNames: names, ExpressionAttributeValues: values } = request
  const placeholders = names || values ? JSON.stringify([names, values]) : ''
  const item = encoded ?? JSON.stringify(Key)
  return `${kind} ${TableName} ${item} ${ConditionExpression};${UpdateExpression};${placeholders} ${returnOldOnFailure}`
}

function sizeOf(items: (Item | undefined)[]): number {
  return items.reduce((sum, item) => sum + itemSize(item), 0)
}

function checkSize(items: (Item | undefined)[]): void {
  const size = sizeOf(items)
  if (size > MAX_BYTES) throw invalid(`Transaction request cannot be larger than 4 MB: its items have ${size} bytes`)
}

/** One reason per item if any of them is locked, or is struck by a fault. */
function findObstacles({ locks }: Database, addresses: Address[], fault: Injection | undefined): Reason[] | undefined {
  const injected = fault?.kind === 'conflict' ? CONFLICT : fault?.kind === 'throttledItem' ? THROTTLED : undefined
  const struck = injected && fault?.shuffle(addresses)[0]
  const reasons = addresses.map((address) => {
    if (injected && address === struck) return injected
    return locks.holder(address.id) ? CONFLICT : NO_REASON
  })
  return reasons.some((reason) => reason !== NO_REASON) ? reasons : undefined
}

/**
 * Commits as a whole, so that a crash tears nothing. Then, as DynamoDB's storage nodes do, it shows, unlocks and streams
 * each item by itself, so others may act on one while the next still reads as it was.
 */
async function commitTorn(database: Database, effects: Effect[], edits: Edit[]): Promise<void> {
  const { view, changes, locks } = database
  const publish = changes.hold()
  const veiled = new Set(effects.map(({ action }) => action.id))
  let unpublished = effects.filter((effect) => isChange(effect) && database.streamed(effect.next))
  try {
    for (const id of veiled) view.veil(id)
    let sequence = await commit(database, effects, edits)
    for (const effect of effects) {
      const { id } = effect.action
      if (effect !== effects[0]) await (effect === effects.at(-1) ? database.straggle() : database.pause())
      veiled.delete(id)
      view.unveil(id)
      locks.free(id)
      if (effect === unpublished[0]) [sequence, unpublished] = [sequence + 1, unpublished.slice(1)]
      publish(unpublished.length > 0 ? sequence : undefined)
      await database.pause()
    }
  } finally {
    for (const id of veiled) view.unveil(id)
    publish()
  }
}
