import { expect, test } from 'vitest'
import { add, check, key, put, range, remove } from './schema.ts'
import { openTable, outcome, sortKeys, temporaryFolder } from './table.ts'

const START = 1_800_000_000
const ttl = (seconds) => ({ ttl: { N: `${seconds}` } })
const timeToLive = (Enabled) => ({ TimeToLiveSpecification: { Enabled, AttributeName: 'ttl' } })

test('records have the shape that Lambda delivers', async () => {
  const { engine, transact, send } = await openTable({ now: () => START * 1000 })
  for (const action of [add('a'), add('a'), remove('a')]) await transact([action])
  const [inserted, modified, removed] = await engine.changes.read(0, 10)
  expect(modified).toStrictEqual({
    sequence: 2,
    record: {
      eventID: expect.stringMatching(/^[0-9a-f]{32}$/),
      eventName: 'MODIFY',
      eventVersion: '1.1',
      eventSource: 'aws:dynamodb',
      awsRegion: 'us-east-1',
      dynamodb: {
        ApproximateCreationDateTime: START,
        Keys: key('a'),
        NewImage: { ...key('a'), n: { N: '2' } },
        OldImage: { ...key('a'), n: { N: '1' } },
        SequenceNumber: '100000000000000000002',
        SizeBytes: 24,
        StreamViewType: 'NEW_AND_OLD_IMAGES',
      },
      eventSourceARN: (await send('DescribeTable')).Table.LatestStreamArn,
    },
  })
  expect([inserted.record.eventName, 'OldImage' in inserted.record.dynamodb]).toEqual(['INSERT', false])
  expect([removed.record.eventName, 'NewImage' in removed.record.dynamodb]).toEqual(['REMOVE', false])
})

test('what changes nothing leaves no record', async () => {
  const { engine, transact } = await openTable()
  await transact([put('a', { x: { N: '1' }, y: { N: '2' } })])
  await transact([put('a', { y: { N: '2.0' }, x: { N: '1' } }), remove('b'), check('c', 'attribute_not_exists(pk)')])
  await outcome(transact([put('d'), check('c', 'attribute_exists(pk)')]))
  expect(await engine.changes.read(1, 10)).toEqual([])
})

test('waiting ends with a later record, an abort or the close', async () => {
  const { engine, transact } = await openTable()
  const ended = []
  const abort = new AbortController()
  engine.changes.wait(0).then(() => ended.push('record'))
  engine.changes.wait(1, abort.signal).then(() => ended.push('abort'))
  engine.changes.wait(1).then(() => ended.push('close'))
  await transact([put('a')])
  expect(ended).toEqual(['record'])
  abort.abort()
  await engine.close()
  expect(ended).toEqual(['record', 'abort', 'close'])
})

test('the checkpoint prunes the log, never goes back, and outlives a restart with the numbering', async () => {
  const path = temporaryFolder()
  const first = await openTable({ path })
  await first.transact(range(5).map((i) => put(`${i}`)))
  await Promise.all([first.engine.changes.advance(3), first.engine.changes.advance(2)])
  await expect(first.engine.changes.advance(6)).rejects.toThrow('the last one is 5')
  await first.engine.close()

  const { engine, transact } = await openTable({ path })
  await transact([put('later')])
  expect(engine.changes.checkpoint()).toBe(3)
  expect((await engine.changes.read(0, 10)).map(({ sequence }) => sequence)).toEqual([4, 5, 6])
  expect(await engine.changes.read(4, 1)).toMatchObject([{ sequence: 5 }])
})

test('a sweep deletes what is due by its latest time, and the record says who did', async () => {
  let now = START
  const { engine, transact, send, query } = await openTable({ now: () => now * 1000 })
  await send('UpdateTimeToLive', timeToLive(true))
  await transact(['due', 'renewed', 'freed'].map((sk) => put(sk, ttl(START + 10))))
  await transact([put('renewed', ttl(START + 99)), put('freed'), put('text', { ttl: { S: '1' } }), put('old', ttl(1))])
  expect(await engine.expire()).toBe(0)
  now += 11
  expect(sortKeys(await query())).toContain('due')
  expect(await engine.expire()).toBe(1)
  expect(sortKeys(await query())).toEqual(['freed', 'old', 'renewed', 'text'])
  expect((await engine.changes.read(7, 10)).map(({ record }) => record)).toMatchObject([
    {
      eventName: 'REMOVE',
      dynamodb: { Keys: key('due') },
      userIdentity: { type: 'Service', principalId: 'dynamodb.amazonaws.com' },
    },
  ])
})

test('TTL acts only while enabled, and then on older items too', async () => {
  const { engine, transact, send, query } = await openTable({ now: () => START * 1000 })
  await transact([put('before', ttl(START - 1))])
  expect(await engine.expire()).toBe(0)
  await send('UpdateTimeToLive', timeToLive(true))
  expect(await outcome(send('UpdateTimeToLive', timeToLive(true)))).toBe('ValidationException')
  expect(await engine.expire()).toBe(1)

  await transact([put('renewed', ttl(START - 1)), put('due', ttl(START - 1))])
  await send('UpdateTimeToLive', timeToLive(false))
  await transact([put('renewed', ttl(START + 1))])
  expect(await engine.expire()).toBe(0)
  await send('UpdateTimeToLive', timeToLive(true))
  expect(await engine.expire()).toBe(1)
  expect(sortKeys(await query())).toEqual(['renewed'])
})
