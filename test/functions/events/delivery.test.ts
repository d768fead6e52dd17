import { randomBytes } from 'node:crypto'
import { expect, test, vi } from 'vitest'
import { batched } from '../../../core/platform/events/reactions.ts'
import { listTasks } from '../../../core/platform/tasks/queue.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { createWorld, member } from '../../support/world.ts'
import { addPort, editPort, feedOf, standInBus, takeRecords } from './fixtures.ts'

const names = (events) => events.map(({ after }) => after.name).sort()
const reacting = (...reactions) => [{ reactions: reactions.map(([name, react]) => ({ name, kinds: ['port'], react })) }]

async function given(...portNames: string[]) {
  const world = await createWorld()
  for (const name of portNames) await addPort(world.admin, { name })
  return { world, bus: await standInBus(), client: (await openApi(world).client()).events }
}

test('entries that EventBridge fails are sent again, and the others are not', async () => {
  const { world, bus } = await given(...Array.from({ length: 25 }, (_, n) => `p${n}`))
  const unlucky = new Set(['p3', 'p4', 'p17'])
  bus.refuses = ({ after }) => unlucky.delete(after.name)
  await settle(world, { bus: bus.consumer })
  const byId = (a, b) => a.id.localeCompare(b.id)
  expect(bus.events().sort(byId)).toEqual((await feedOf(world)).events.sort(byId))
  expect([bus.entries.length, bus.calls]).toEqual([25, 5])
  expect(bus.entries[0]).toMatchObject({ EventBusName: 'berth-bus', Source: 'berth', DetailType: 'port.created' })
})

test('an entry that keeps failing becomes a dead letter with its payload, and can be replayed', async () => {
  const { world, bus, client } = await given('a', 'poison', 'b')
  const options = { bus: bus.consumer, retries: true }
  vi.spyOn(world.runtime.clock, 'sleep').mockResolvedValue()
  bus.refuses = ({ after }) => after.name === 'poison'
  await settle(world, options)
  expect(names(bus.events())).toEqual(['a', 'b'])
  const [letter, ...others] = await client.deadLetters()
  expect([letter, others]).toMatchObject([
    { consumer: 'eventbridge', error: expect.stringMatching(/InternalFailure/) },
    [],
  ])
  expect(names((await client.deadLetter(letter.id)).events)).toEqual(['poison'])
  for (const [method, path] of [
    ['GET', ''],
    ['GET', `/${letter.id}`],
    ['POST', `/${letter.id}/replay`],
    ['DELETE', `/${letter.id}`],
  ]) {
    expect((await openApi(world).as(member('p1')).request(method, `/v1/dead-letters${path}`)).status).toBe(403)
  }

  bus.refuses = () => false
  await client.replay(letter.id)
  await settle(world, options)
  expect(names(bus.events())).toEqual(['a', 'b', 'poison'])
  expect((await world.rows()).filter(({ pk }) => /^(letter|task)/.test(pk))).toEqual([])
  await expect(client.replay(letter.id)).rejects.toMatchObject({ status: 404 })
})

test('the feed goes on while the bus is down, and the bus catches up by itself', async () => {
  const { world, bus } = await given('a', 'b')
  bus.down = true
  await settle(world, { bus: bus.consumer })
  expect(names((await feedOf(world)).events)).toEqual(['a', 'b'])
  bus.down = false
  await settle(world, { bus: bus.consumer, retries: true })
  expect(names(bus.events())).toEqual(['a', 'b'])
})

test('a reaction that keeps failing holds up neither other changes nor other reactions', async () => {
  const { world, client } = await given('a', 'poison', 'b')
  const done = []
  const domains = reacting(
    [
      'picky',
      async (_, { after }) => (after.name === 'poison' ? Promise.reject(new Error('no')) : done.push(after.name)),
    ],
    ['easy', async (_, { after }) => done.push(after.name.toUpperCase())],
  )
  await settle(world, { domains, retries: true })
  expect(done.sort()).toEqual(['A', 'B', 'POISON', 'a', 'b'])
  const letters = await client.deadLetters()
  expect(letters).toMatchObject([{ consumer: 'picky', error: 'no' }])
  await client.discard(letters[0].id)
  expect((await world.rows()).filter(({ pk }) => /^(letter|task)/.test(pk))).toEqual([])
})

test('a batched reaction is called once for a batch, and only the change that it fails on is set aside', async () => {
  const { world, client } = await given('a', 'b', 'c')
  const reactAll = vi.fn(async (_, changes) => {
    if (names(changes).includes('poison')) throw new Error('no')
  })
  const options = { domains: [{ reactions: [batched({ name: 'all', kinds: ['port'], reactAll })] }], retries: true }
  await settle(world, options)
  expect(reactAll.mock.calls.map(([, changes]) => names(changes))).toEqual([['a', 'b', 'c']])
  for (const name of ['d', 'poison', 'e']) await addPort(world.admin, { name })
  await settle(world, options)
  const [{ id }] = await client.deadLetters()
  expect(names((await client.deadLetter(id)).events)).toEqual(['poison'])
})

test('a reaction that hangs is left to a task', async () => {
  const { world } = await given('a')
  const react = vi.fn().mockReturnValueOnce(new Promise(() => {}))
  const options = { domains: reacting(['slow', react]), patienceMs: 20 }
  expect(await createWorker(world.runtime, options).handle(await takeRecords(world))).toEqual({
    changes: 1,
    deferred: 1,
  })
  await settle(world, options)
  expect([react.mock.calls.length, await listTasks(world.admin)]).toEqual([2, []])
})

test('records that cannot be read or shown are kept, without their secrets showing, and hold nothing up', async () => {
  const { world, client } = await given('a', 'garbled', 'timeless', 'b')
  const records = await takeRecords(world)
  const image = (name) => records.find(({ dynamodb }) => dynamodb.NewImage.d.S.includes(name)).dynamodb.NewImage
  image('garbled').d.S = '{"secrets": hunter2'
  image('timeless').d.S = image('timeless').d.S.replace(/"updatedAt":\d+/, '"updatedAt":"never"')
  await createWorker(world.runtime).handle(records)
  expect(names((await feedOf(world)).events)).toEqual(['a', 'b'])
  await settle(world, { retries: true })
  const letters = await Promise.all((await client.deadLetters()).map(({ id }) => client.deadLetter(id)))
  expect(letters.map(({ consumer, unreadable }) => [consumer, unreadable.length]).sort()).toEqual([
    ['feed', 1],
    ['stream', 1],
  ])
  expect(JSON.stringify([letters, world.logged.map(({ fields }) => fields.err?.message)])).not.toContain('hunter2')
})

test('an event too large for the bus or the feed is reduced and marked, and a letter keeps it whole', async () => {
  const { world, bus } = await given()
  const profile = () => ({ blob: randomBytes(280_000).toString('base64') })
  const { id } = await addPort(world.admin, { name: 'big', profile: profile() })
  const last = await editPort(world.admin, id, { profile: profile() })
  const react = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValueOnce(new Error('once'))
  await settle(world, { bus: bus.consumer, domains: reacting(['once', react]), retries: true })
  for (const events of [bus.events(), (await feedOf(world)).events]) {
    expect(events).toMatchObject(Array(2).fill({ truncated: ['binding:profile'], after: { name: 'big' } }))
  }
  expect(react.mock.calls[2][1].after).toEqual(last)
})

test('a batch fails, to come again, when the table cannot be written', async () => {
  const { world } = await given('a')
  const records = await takeRecords(world)
  world.engine.faults = () => {
    world.advance(10_000)
    return 'throttle'
  }
  await expect(createWorker(world.runtime).handle(records)).rejects.toMatchObject({ code: 'overloaded' })
})
