import db from 'dynalite/db/index.js'
import { type Action, bill, commit, type Effect, evaluate, parseAction } from './actions.ts'
import type { Call, Database } from './database.ts'
import { CONFLICT, invalid, refusal } from './errors.ts'
import { leftUnprocessed } from './faults.ts'
import type { Item } from './items.ts'
import { RATE } from './meter.ts'
import { boundedList, structure } from './requests.ts'

const MAX_BATCH_WRITES = 25

/** PutItem, UpdateItem and DeleteItem. */
export async function writeItem(kind: 'Put' | 'Update' | 'Delete', database: Database, call: Call): Promise<object> {
  const action = parseAction(database, kind, call.request)
  const { ReturnValues = 'NONE' } = action.request
  if (kind !== 'Update' && ReturnValues !== 'NONE' && ReturnValues !== 'ALL_OLD') {
    throw invalid('ReturnValues can only be ALL_OLD or NONE')
  }
  const effect = call.fault?.kind === 'conflict' ? undefined : await writeAlone(database, call, action)
  if (!effect) throw refusal('TransactionConflictException', CONFLICT.Message)
  if (!effect.failure) return { Attributes: returned(effect, ReturnValues) }
  const { Code, Message = '', Item } = effect.failure
  throw Code === 'ValidationError' ? invalid(Message) : refusal('ConditionalCheckFailedException', Message, { Item })
}

/** BatchWriteItem. Each write stands alone; one whose item is in a transaction comes back unprocessed. */
export async function batchWriteItem(database: Database, call: Call): Promise<object> {
  const writes = Object.entries(structure(call.request.RequestItems, 'RequestItems')).flatMap(([TableName, elements]) =>
    boundedList(elements, `RequestItems.${TableName}`, MAX_BATCH_WRITES).map((element) => {
      const { PutRequest, DeleteRequest } = structure(element, 'A write request')
      if (!PutRequest === !DeleteRequest) throw invalid('A write request has either a PutRequest or a DeleteRequest')
      const { Item, Key } = structure(PutRequest ?? DeleteRequest, 'A write request')
      return { element, action: parseAction(database, PutRequest ? 'Put' : 'Delete', { TableName, Item, Key }) }
    }),
  )
  boundedList(writes, 'RequestItems', MAX_BATCH_WRITES)
  if (new Set(writes.map(({ action }) => action.id)).size < writes.length) {
    throw invalid('Provided list of item keys contains duplicates')
  }
  const skipped = leftUnprocessed(writes, call.fault)
  const effects = await Promise.all(
    writes.map((write) => (skipped.has(write) ? undefined : writeAlone(database, call, write.action))),
  )
  const UnprocessedItems: Record<string, unknown[]> = Object.create(null)
  for (const { action, element } of writes.filter((_, index) => !effects[index])) {
    const name = action.table.TableName
    UnprocessedItems[name] = [...(UnprocessedItems[name] ?? []), element]
  }
  return { UnprocessedItems }
}

/** Plain writes to one item take turns. One that meets a transaction does nothing, and has no effect to return. */
async function writeAlone(database: Database, { meter }: Call, action: Action): Promise<Effect | undefined> {
  const { locks } = database
  for (let holder = locks.holder(action.id); holder; holder = locks.holder(action.id)) {
    if (holder.transactional) return undefined
    await holder.released
  }
  return locks.holding([action.id], false, async () => {
    const effect = evaluate(action, database.storage.get(action.id))
    if (meter) bill(meter, effect, RATE.plain)
    if (!effect.failure) await commit(database, [effect])
    return effect
  })
}

function returned({ action, old, next }: Effect, wanted: string): Item | undefined {
  if (wanted === 'NONE') return undefined
  const item = wanted.endsWith('_OLD') ? old : next
  if (!item || wanted.startsWith('ALL_')) return item
  const updated = db.mapPaths(action.request._updates?.paths ?? [], item)
  return Object.keys(updated).length > 0 ? updated : undefined
}
