import { expect, test } from 'vitest'
import { appendToFeed, readFeed } from '../../../core/platform/events/feed.ts'
import { DAY_MS } from '../../../core/platform/events/settings.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { randomFaults } from '../../../local/engine/engine.ts'
import { openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'
import { addPort, dropPort, feedOf, takeRecords } from './fixtures.ts'

function post(ctx, ids, projectId = 'p1') {
  const postings = ids.map((id) => ({ id, at: 0, projectId, full: `"${id}"`, forProject: `"${id}"` }))
  return appendToFeed(ctx, postings)
}

async function costOf(world, work) {
  const calls = []
  const stop = world.engine.observe((call) => calls.push(call))
  await work()
  stop()
  const sum = (field) => calls.reduce((total, call) => total + call[field], 0)
  const transactions = calls.filter(({ operation }) => operation === 'TransactWriteItems').length
  return { transactions, calls: calls.length, itemsRead: sum('itemsRead'), writeUnits: sum('writeUnits') }
}

test('a reader who follows the cursor misses nothing while rivals append in torn transactions', async () => {
  const world = await createWorld()
  world.engine.faults = randomFaults({ seed: 3, tornCommit: 0.8, conflict: 0.05, lostAnswer: 0.05, throttle: 0.05 })
  const sent = []
  let writing = true
  const writers = Promise.all(
    [0, 1, 2, 3].map(async (writer) => {
      const instance = world.instance()
      for (let n = 0; n < 25; n++) {
        const ids = ['a', 'b', 'c'].map((part) => `${writer}-${n}-${part}`)
        sent.push(...ids)
        await post(world.as(ADMIN, instance), ids, `p${n % 3}`)
      }
    }),
  ).finally(() => {
    writing = false
  })
  const seen = []
  for (let after: string | undefined, last = false; !last; ) {
    const finished = !writing
    const page = await readFeed(world.admin, { after, limit: 7 })
    seen.push(...page.events)
    after = page.next
    last = finished && !page.more
  }
  await writers
  expect(seen.sort()).toEqual(sent.sort())
})

test('pages of any size join up, and "now" skips what came before', async () => {
  const world = await createWorld()
  const ids = Array.from({ length: 450 }, (_, n) => `e${n}`)
  await post(world.admin, ids)
  for (const limit of [33, 200, 1000]) expect((await feedOf(world, ADMIN, { limit })).events).toEqual(ids)
  const { next, events } = await feedOf(world, ADMIN, { after: 'now' })
  await post(world.admin, ['later'])
  expect([events, (await feedOf(world, ADMIN, { after: next })).events]).toEqual([[], ['later']])
})

test('a cursor whose next events are gone says so, and no cursor starts at the oldest kept', async () => {
  const world = await createWorld()
  const start = await feedOf(world)
  for (const id of ['a', 'b', 'c', 'd', 'e']) await post(world.admin, [id])
  const caughtUp = await feedOf(world)
  world.advance(6 * DAY_MS)
  await post(world.admin, ['kept'])
  world.advance(2 * DAY_MS)
  // DynamoDB deletes expired items late, and in any order.
  const entries = (await world.rows()).filter(({ pk, sk }) => pk.startsWith('feed#') && sk.endsWith('03'))
  await transact(world.admin, (tx) => entries.map((entry) => tx.remove(entry)))
  for (const _ of ['some deleted', 'all deleted']) {
    const { status, body } = await openApi(world).admin.get(`/v1/events?after=${start.next}`)
    expect([status, body.code]).toEqual([409, 'cursor_expired'])
    expect((await feedOf(world)).events).toEqual(['kept'])
    expect((await feedOf(world, ADMIN, { after: caughtUp.next })).events).toEqual(['kept'])
    await world.engine.expire()
  }
})

test('a cursor that is malformed, foreign or from the future is refused, as is a bad filter', async () => {
  const world = await createWorld()
  const [{ next }, other] = [await feedOf(world, member('p1')), await feedOf(world, member('p2'))]
  const api = openApi(world).as(member('p1'))
  for (const [query, detail] of [
    ['after=yesterday', /'yesterday' is not one/],
    [`after=${other.next}`, /another project/],
    [`after=${next.replace('.0-0', '.9-0')}`, /beyond the end/],
    ['type=port', /port\.created/],
    ['limit=0', /from 1 to 1000/],
    ['afer=now', /Unknown field afer/],
  ]) {
    expect(await api.get(`/v1/events?${query}`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringMatching(detail) },
    })
  }
})

test('the feed can be narrowed by type and by resource', async () => {
  const world = await createWorld()
  const [first] = [await addPort(world.admin), await addPort(world.admin)]
  await dropPort(world.admin, first.id)
  await settle(world)
  const count = async (query) => (await feedOf(world, ADMIN, query)).events.length
  expect(await count({ type: ['port.created'] })).toBe(2)
  expect(await count({ type: ['port.*', 'subnet.created'] })).toBe(3)
  expect(await count({ type: ['subnet.*'] })).toBe(0)
  expect(await count({ resource_id: first.id })).toBe(2)
})

test("a project's read costs the same however busy other projects are", async () => {
  const world = await createWorld()
  await post(world.admin, ['mine'])
  const read = () => costOf(world, () => readFeed(world.as(member('p1')), { limit: 100 }))
  const quiet = await read()
  for (let n = 0; n < 40; n++) await post(world.admin, [`theirs-${n}`], `other-${n % 8}`)
  expect(await read()).toEqual(quiet)
  const { next: after } = await readFeed(world.admin, { limit: 100 })
  expect((await costOf(world, () => readFeed(world.admin, { after, limit: 100 }))).calls).toBe(1)
})

test('a batch of 200 events takes two transactions, and under one write unit an event', async () => {
  const world = await createWorld()
  for (let n = 0; n < 200; n++) await addPort(world.as(member('p1')), { name: `port-${n}` })
  const records = await takeRecords(world)
  const cost = await costOf(world, () => createWorker(world.runtime, { domains: [] }).handle(records))
  expect(cost.transactions).toBe(2)
  expect(cost.writeUnits).toBeLessThan(200)
})
