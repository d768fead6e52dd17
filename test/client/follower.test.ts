import { expect, test } from 'vitest'
import { Follower } from '../../client/follower.ts'

const lease = (id, more = {}) => ({ id, value: id, ...more })

/** A follower of `leases/a`, whose requests get the given answers in turn, and then empty ones. */
function scripted(...script) {
  const requests = []
  const clock = { now: 0 }
  async function send(request) {
    requests.push(request)
    const step = script.shift() ?? []
    if (step instanceof Error) throw step
    const { generation = '', topics = step } = step
    const usual = { name: 'leases/a', state: 'read', from: null, reset: false, more: false, watched_seconds: 3600 }
    const lists = { entries: [], deleted: [], unsent: [], depends_on: [] }
    return {
      generation,
      heartbeat_seconds: 20,
      tasks: false,
      topics: topics.map((each) => ({ ...usual, ...lists, ...each })),
    }
  }
  const follower = new Follower({ roots: ['leases/a'], send, now: () => clock.now })
  return { follower, requests, clock, values: () => follower.values('leases', 'a') }
}

const first = [{ cursor: 'e.1', reset: true, entries: [lease('1'), lease('2')] }]

test('a full read replaces the copy only when its last page has come', async () => {
  const { follower, values } = scripted(
    first,
    [{ from: 'e.1', cursor: 'f.0.3', reset: true, more: true, entries: [lease('3')] }],
    new Error('no route'),
    [{ from: 'f.0.3', cursor: 'f.0', entries: [lease('4')] }],
  )
  await follower.sync()
  await expect(follower.sync()).rejects.toThrow('no route')
  expect([values(), follower.isCurrent('leases/a')]).toEqual([['1', '2'], false])
  await follower.sync()
  expect([values(), follower.isCurrent('leases/a')]).toEqual([['3', '4'], true])
})

test('an update for another cursor is not applied, and the topic is asked for', async () => {
  const { follower, values, requests } = scripted(
    first,
    [{ from: 'e.0', cursor: 'e.2', deleted: ['1'] }],
    [{ from: 'e.1', cursor: 'e.2', deleted: ['2'] }],
  )
  await follower.sync()
  await follower.sync()
  expect(requests[2].topics).toEqual([{ name: 'leases/a', cursor: 'e.1' }])
  expect(values()).toEqual(['1'])
})

test('entries that did not fit are asked for by id', async () => {
  const { follower, values, requests } = scripted(
    first,
    [{ from: 'e.1', cursor: 'e.2', unsent: ['3'] }],
    [{ from: 'e.2', cursor: 'e.2', entries: [lease('3')] }],
  )
  await follower.sync()
  await follower.sync()
  expect(requests[2].topics).toEqual([{ name: 'leases/a', cursor: 'e.2', ids: ['3'] }])
  expect(values()).toEqual(['1', '2', '3'])
})

test('after a restore everything is read from the start', async () => {
  const { follower, values, requests } = scripted(
    first,
    { generation: 'next', topics: [] },
    {
      generation: 'next',
      topics: [{ cursor: 'g.0', reset: true }],
    },
  )
  await follower.sync()
  await follower.sync()
  expect(requests[2].topics).toEqual([{ name: 'leases/a', cursor: null }])
  expect(values()).toEqual([])
})

test('a topic that fails keeps its copy, and is asked for less and less often', async () => {
  const failed = [{ state: 'failed', from: 'e.1', reason: 'throttled' }]
  const { follower, values, requests, clock } = scripted(first, failed, failed, failed, failed)
  for (clock.now = 0; requests.length < 5; clock.now += 10_000) await follower.sync()
  expect([values(), follower.failures()]).toEqual([['1', '2'], new Map([['leases/a', 'throttled']])])
  clock.now -= 7000
  await follower.sync()
  expect(requests.at(-1).topics).toEqual([])
})
