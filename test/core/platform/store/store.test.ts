import { PutItemCommand } from '@aws-sdk/client-dynamodb'
import { describe, expect, test } from 'vitest'
import { refusal } from '../../../../core/platform/errors.ts'
import { Collection } from '../../../../core/platform/store/collection.ts'
import { collect, getRow } from '../../../../core/platform/store/read.ts'
import { newResource } from '../../../../core/platform/store/resource.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { outcome } from '../../../support/network.ts'
import { createWorld } from '../../../support/world.ts'

const KEY = { pk: 'test', sk: 'test' }

const things = new Collection({
  kind: 'thing',
  shards: 16,
  indexes: {
    colour: { of: (thing) => thing.colour, shards: 4 },
    name: { of: (thing) => thing.name, taken: () => refusal('conflict', 'That name is taken.') },
  },
})
const add = (ctx, fields) =>
  transact(ctx, (tx) => things.insert(tx, { ...newResource(ctx, ctx.random.uuid()), ...fields }))
const ids = async (rows) => (await collect(rows)).map(({ data }) => data.id)

describe('a transaction', () => {
  test('whose answer is lost is applied once', async () => {
    const world = await createWorld()
    const faults = ['lostAnswer', 'lateServerError', 'throttle']
    world.engine.faults = () => faults.shift()
    await transact(world.admin, (tx) => tx.count(KEY, { add: { n: 1 } }))
    expect([faults, (await getRow(world.admin, KEY)).counts]).toEqual([[], { n: 1 }])
  })

  test('that arrives after it was given up is recognised, not refused or done again', async () => {
    const world = await createWorld()
    const { client } = world.runtime.table
    let delayed: unknown
    let writes = 0
    const send = async (command) => {
      if (command.constructor.name !== 'TransactWriteItemsCommand') return client.send(command)
      if (++writes === 1) {
        delayed = command
        throw Object.assign(new Error('timed out'), { name: 'TimeoutError' })
      }
      world.engine.faults = ({ operation }) =>
        writes === 2 && operation === 'TransactWriteItems' ? 'conflict' : undefined
      if (writes === 3) await client.send(delayed)
      return client.send(command)
    }
    const ctx = { ...world.admin, table: { ...world.runtime.table, client: { send } } }
    const taken = () => refusal('conflict', 'It exists.')
    const row = await transact(ctx, (tx) => tx.create(KEY, tx.attempt, { refusal: taken }))
    expect([row.data, (await getRow(world.admin, KEY)).data]).toEqual([1, 1])
  })

  test('that keeps losing ends as "overloaded", never as a conflict', async () => {
    const world = await createWorld()
    world.engine.faults = () => {
      world.advance(5000)
      return 'conflict'
    }
    expect(await outcome(add(world.admin, { name: 'a' }))).toBe('overloaded')
  })

  test('on a table that keeps failing says so, and not that Berth is busy', async () => {
    const world = await createWorld()
    world.engine.faults = () => {
      world.advance(5000)
      return 'serverError'
    }
    await expect(add(world.admin, { name: 'a' })).rejects.toThrow(/table is failing, or its disk is full/)
  })

  test("is refused before it is sent if it is beyond DynamoDB's limits", async () => {
    const world = await createWorld()
    const many = (tx) => Array.from({ length: 101 }, (_, n) => tx.overwrite({ pk: 'test', sk: `${n}` }, n))
    expect(await outcome(transact(world.admin, many))).toBe('too_large')
    expect(await outcome(add(world.admin, { text: 'é'.repeat(250_000) }))).toBe('too_large')
  })
})

describe('a collection', () => {
  test('lists in order of id across shards, from any marker and in both directions', async () => {
    const world = await createWorld()
    const all = []
    for (let n = 0; n < 40; n++) all.push((await add(world.admin, { colour: 'red' })).data.id)
    all.sort()
    for (const list of [
      (walk) => things.all(world.admin, walk),
      (walk) => things.by(world.admin, 'colour', 'red', walk),
    ]) {
      expect(await ids(list({}))).toEqual(all)
      expect(await ids(list({ after: all[9], pageSize: 3 }))).toEqual(all.slice(10))
      expect(await ids(list({ after: all[30], reverse: true }))).toEqual(all.slice(0, 30).reverse())
    }
  })

  test.each(['a#0', 'é'.repeat(3000), '\ud800', '~', ' '])(
    'takes %j as text, in an index and as an id',
    async (text) => {
      const world = await createWorld()
      await add(world.admin, { colour: 'a', name: 'a' })
      const { data } = await add(world.admin, { colour: text, name: text })
      expect(await ids(things.by(world.admin, 'colour', text))).toEqual([data.id])
      expect(await things.get(world.admin, text)).toBeUndefined()
    },
  )

  test('moves a unique value with a rename, and leaves only a tombstone without secrets after a delete', async () => {
    const world = await createWorld()
    const first = await add(world.admin, { name: 'a', secrets: { password: 'hidden' } })
    expect(await outcome(add(world.admin, { name: 'a' }))).toBe('conflict')
    const renamed = await transact(world.admin, (tx) => things.update(tx, first, { ...first.data, name: 'b' }))
    expect([
      await things.find(world.admin, 'name', 'a'),
      (await things.find(world.admin, 'name', 'b')).data.revision,
    ]).toEqual([undefined, 2])
    await transact(world.admin, (tx) => things.remove(tx, renamed))
    const left = await world.rows()
    expect(left).toMatchObject([{ kind: 'tombstone', actor: { userId: 'admin' } }])
    expect(JSON.stringify(left)).not.toContain('hidden')
  })
})

test('an item of a newer format is refused by name', async () => {
  const world = await createWorld()
  const Item = { pk: { S: KEY.pk }, sk: { S: KEY.sk }, f: { N: '99' } }
  await world.runtime.table.client.send(new PutItemCommand({ TableName: 'berth', Item }))
  await expect(getRow(world.admin, KEY)).rejects.toThrow(/format 99/)
})
