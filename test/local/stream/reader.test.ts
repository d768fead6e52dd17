import { DynamoDBStreamsClient } from '@aws-sdk/client-dynamodb-streams'
import { expect, onTestFinished, test } from 'vitest'
import { isBackedUp } from '../../../core/operations/backup/pause.ts'
import { BOOKMARK_KEY, READER_LEASE_MS } from '../../../core/platform/events/bookmark.ts'
import { getRow } from '../../../core/platform/store/read.ts'
import { StreamReader } from '../../../local/stream/reader.ts'
import { addPort, editPort } from '../../functions/events/fixtures.ts'
import { createWorld } from '../../support/world.ts'
import { standInStreams } from './stand-in-streams.ts'

async function given() {
  const world = await createWorld()
  const streams = await standInStreams(world.engine)
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' }
  const client = new DynamoDBStreamsClient({ endpoint: streams.url, region: 'us-east-1', credentials, maxAttempts: 1 })
  onTestFinished(() => client.destroy())
  const start = () => {
    const server = { names: [], failing: false }
    const reader = new StreamReader(world.instance(), { client, arn: 'arn'.padEnd(40, '-') }, 3, async (records) => {
      if (server.failing) throw new Error('the table is down')
      server.names.push(...records.map(({ dynamodb }) => JSON.parse(dynamodb.NewImage.d.S).name))
    })
    /** Until it has been idle for a few rounds. */
    const catchUp = async () => {
      for (let idle = 0; idle < 4; ) idle = (await reader.round()) > 0 ? idle + 1 : 0
      return server.names.splice(0)
    }
    return Object.assign(server, { reader, catchUp })
  }
  const { id } = await addPort(world.admin, { name: 'first' })
  const rename = async (...names) => {
    for (const name of names) await editPort(world.admin, id, { name })
  }
  const errors = () => world.logged.filter(({ level }) => level === 'error').map(({ message }) => message)
  return { world, streams, start, rename, errors }
}

test("an item's changes come once and in order, across shards that close", async () => {
  const { streams, start, rename, errors } = await given()
  await rename('a', 'b', 'c', 'd')
  await streams.rollOver()
  await rename('e')
  await streams.rollOver()
  const server = start()
  expect(await server.catchUp()).toEqual(['first', 'a', 'b', 'c', 'd', 'e'])
  await rename('f')
  await streams.rollOver()
  await rename('g')
  expect(await server.catchUp()).toEqual(['f', 'g'])
  expect(errors()).toEqual([])
})

test('a batch that fails, or whose iterator has expired, comes again', async () => {
  const { streams, start, rename } = await given()
  const server = start()
  server.failing = true
  await expect(server.catchUp()).rejects.toThrow('the table is down')
  server.failing = false
  expect(await server.catchUp()).toEqual(['first'])
  await rename('a')
  streams.expireIterators()
  await expect(server.catchUp()).rejects.toThrow('ExpiredIterator')
  expect(await server.catchUp()).toEqual(['a'])
})

test('one server reads, and another goes on where it stopped or died', async () => {
  const { world, start, rename } = await given()
  const [one, two] = [start(), start()]
  expect([await one.catchUp(), await two.catchUp()]).toEqual([['first'], []])
  await one.reader.resign()
  await rename('a')
  expect([await two.catchUp(), await one.catchUp()]).toEqual([['a'], []])
  await rename('b')
  world.advance(READER_LEASE_MS)
  expect([await one.catchUp(), await two.catchUp()]).toEqual([['b'], []])
})

test('a reader keeps its lease while nothing happens, and its own writes cause no more', async () => {
  const { world, start, rename } = await given()
  const [one, two] = [start(), start()]
  await one.catchUp()
  const { stamp } = await getRow(world.admin, BOOKMARK_KEY)
  await one.catchUp()
  expect((await getRow(world.admin, BOOKMARK_KEY)).stamp).toBe(stamp)
  for (let n = 0; n < 3; n++) {
    world.advance(READER_LEASE_MS / 2)
    await one.catchUp()
  }
  await rename('a')
  expect([await two.catchUp(), await one.catchUp()]).toEqual([[], ['a']])
})

test.each([
  ['in a shard that is still open', false],
  ['with their shard', true],
])('changes that expired unread %s are reported, and the rest are read', async (_, rolled) => {
  const { streams, start, rename, errors } = await given()
  const before = start()
  await before.catchUp()
  await before.reader.resign()
  await rename('lost')
  if (rolled) await streams.rollOver()
  await streams.trim()
  await rename('kept')
  expect(await start().catchUp()).toEqual(['kept'])
  expect(errors()[0]).toContain('events may be missing')
})

test('the bookmark forgets shards that are gone, and no backup holds it', async () => {
  const { world, streams, start } = await given()
  const server = start()
  await streams.rollOver()
  await server.catchUp()
  const finished = async () =>
    Object.values((await getRow(world.admin, BOOKMARK_KEY)).data.positions).filter((at) => at === true)
  expect(await finished()).toHaveLength(2)
  await streams.trim()
  world.advance(READER_LEASE_MS)
  await server.catchUp()
  await server.reader.resign()
  expect(await finished()).toEqual([])
  expect(isBackedUp(BOOKMARK_KEY)).toBe(false)
})
