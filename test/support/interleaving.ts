import { GetItemCommand } from '@aws-sdk/client-dynamodb'
import { type Context, createContext } from '../../core/platform/context.ts'
import { ADMIN, type World } from './world.ts'

const idOf = ({ pk, sk }) => `${pk.S} ${sk.S}`
const keyOf = ({ pk, sk }) => ({ pk, sk })
const targetOf = (element) => {
  const [action] = Object.values<{ Key?: object; Item?: object }>(element)
  return keyOf(action.Key ?? action.Item)
}

/**
 * Applies transactions as DynamoDB may: some items at once, and those for which `late` holds afterwards. A late item reads
 * as it was and cancels a transaction that names it. It is applied after so many `reads` or `conflicts`, so that whoever
 * waits for it gets on. Unlike the engine's torn commit, this lets a test choose the item.
 */
export function applyingLate(
  world: World,
  late: (pk: string, transaction: string[], sk: string) => boolean,
  { reads = 4, conflicts = 1 } = {},
) {
  const { table } = world.runtime
  const { client } = table
  const waiting = new Map<string, { key: { pk; sk }; item?: object; reads: number; conflicts: number }>()
  let choosing = true

  const stale = (items, asked: (key) => boolean) => {
    const hidden = [...waiting.values()].filter(({ key }) => asked(key))
    const shown = [...items.filter((item) => !waiting.has(idOf(item))), ...hidden.flatMap(({ item }) => item ?? [])]
    for (const entry of hidden) if (++entry.reads >= reads) waiting.delete(idOf(entry.key))
    return structuredClone(shown).sort((a, b) => (a.sk.S < b.sk.S ? -1 : 1))
  }

  async function transaction(command) {
    const elements = command.input.TransactItems
    const keys = elements.map(targetOf)
    const CancellationReasons = keys.map((key) => {
      const entry = waiting.get(idOf(key))
      if (entry && ++entry.conflicts >= conflicts) waiting.delete(idOf(key))
      return { Code: entry ? 'TransactionConflict' : 'None' }
    })
    if (CancellationReasons.some(({ Code }) => Code !== 'None')) {
      throw Object.assign(new Error('Cancelled.'), { name: 'TransactionCanceledException', CancellationReasons })
    }
    const written = keys.filter((_, n) => !elements[n].Get && !elements[n].ConditionCheck)
    const partitions = written.map(({ pk }) => pk.S)
    const chosen = written.filter(({ pk, sk }) => choosing && late(pk.S, partitions, sk.S))
    const before = await Promise.all(
      chosen.map((Key) => client.send(new GetItemCommand({ TableName: table.name, Key, ConsistentRead: true }))),
    )
    const answer = await client.send(command)
    for (const [n, key] of chosen.entries())
      waiting.set(idOf(key), { key, item: before[n].Item, reads: 0, conflicts: 0 })
    return answer
  }

  async function send(command) {
    const { input } = command
    if (input.TransactItems) return transaction(command)
    const answer = await client.send(command)
    if (input.Key) {
      return { Item: stale(answer.Item ? [answer.Item] : [], (key) => idOf(key) === idOf(input.Key))[0] }
    }
    if (input.RequestItems) {
      const ids = input.RequestItems[table.name].Keys.map(idOf)
      return { Responses: { [table.name]: stale(answer.Responses[table.name], (key) => ids.includes(idOf(key))) } }
    }
    if (!input.KeyConditionExpression) return answer
    return { ...answer, Items: stale(answer.Items, (key) => key.pk.S === input.ExpressionAttributeValues[':pk'].S) }
  }

  table.client = { send }
  return {
    /** Later transactions are applied whole. */
    stop() {
      choosing = false
    },
    /** Applies whatever is still late. */
    catchUp: () => waiting.clear(),
  }
}

/** An admin's request on a new instance, which waits for `meanwhile` before the first call whose text matches. */
export function pausingAt(world: World, call: RegExp, meanwhile: () => Promise<unknown>): Context {
  const { table, ...rest } = world.instance()
  let paused: Promise<unknown> | undefined
  const send = async (command) => {
    if (call.test(`${command.constructor.name} ${JSON.stringify(command.input)}`)) paused ??= meanwhile()
    await paused
    return table.client.send(command)
  }
  return createContext({ ...rest, table: { ...table, client: { send } } }, ADMIN)
}
