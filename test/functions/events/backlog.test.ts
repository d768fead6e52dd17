import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backUp, restore } from '../../../cli/commands/admin/backup.ts'
import { ensureFirstAdmin } from '../../../core/identity/admins.ts'
import { addressHistory } from '../../../core/network/history/addresses.ts'
import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { asImport } from '../../../core/platform/events/backlog.ts'
import { familyOf } from '../../../core/platform/store/item.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { listTasks } from '../../../core/platform/tasks/queue.ts'
import { taskKey } from '../../../core/platform/tasks/task.ts'
import { search } from '../../../core/search/search.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { randomFaults } from '../../../local/engine/engine.ts'
import { progressIn } from '../../core/operations/backup/table.ts'
import { logIn } from '../../formats/site.ts'
import { openApi } from '../../support/api.ts'
import { plainNetwork } from '../../support/network.ts'
import { scratchFolder } from '../../support/server.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { addPort, feedOf, takeRecords } from './fixtures.ts'

const PASSWORD = 'correct horse battery'
const idOf = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`
const addressOf = (n) => `10.0.${1 + (n >> 8)}.${n & 255}`
const found = async (world, text) => (await search(world.admin, { text, limit: 5 })).ports.found.map(({ name }) => name)
const queued = async (world) => (await world.rows()).filter((row) => familyOf(row) === 'letter')

async function created(world) {
  const events = (await feedOf(world, undefined, { type: ['port.created'] })).events
  return [...new Map(events.map(({ id, after }) => [id, after.name])).values()]
}

/** Ports m0, m1 and so on, in one request. The first is on a host. */
async function imported(count = 500) {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/16')
  const records = Array.from({ length: count }, (_, n) => ({
    ...{ kind: 'port', id: idOf(n), network_id: networkId, name: `m${n}`, addresses: [addressOf(n)] },
    ...(n === 0 && { host: 'c1' }),
  }))
  await (await openApi(world).client()).inventory.put(records)
  return { world, networkId }
}

/** A request of an import, whose changes may all wait. */
function importing(world, ...names) {
  const ctx = { ...world.admin, requestId: `req-${names[0]}` }
  const work = () => Promise.all(names.map((name) => addPort(ctx, { name })))
  return asImport(ctx, () => true, work)
}

test("a large import's events follow it, while those of bound ports and of other requests do not wait", async () => {
  const { world, networkId } = await imported()
  await createPort(world.admin, { networkId, name: 'other' })
  await settle(world)
  expect(await created(world)).toEqual(['m0', 'other'])
  expect(await listTasks(world.admin)).toMatchObject([{ type: 'event.backlog', state: 'waiting' }])

  await settle(world, { retries: true })
  expect(await created(world)).toHaveLength(501)
  expect(await found(world, 'm499')).toEqual(['m499'])
  expect(await addressHistory(world.admin, addressOf(499))).toMatchObject([{ name: 'm499', until: null }])
  expect([await listTasks(world.admin), await queued(world)]).toEqual([[], []])
})

test("a small import's events do not wait", async () => {
  const { world } = await imported(3)
  await settle(world)
  expect((await created(world)).sort()).toEqual(['m0', 'm1', 'm2'])
})

test('nor do they in an instance that did not import', async () => {
  const world = await createWorld()
  await importing(world, 'a')
  await createWorker(world.instance()).handle(await takeRecords(world))
  expect([await created(world), await queued(world)]).toEqual([['a'], []])
})

test('a port that is renamed or deleted before its creation is handled ends up as it is now', async () => {
  const { world } = await imported()
  world.advance(100)
  await updatePort(world.admin, idOf(401), { name: 'renamed' })
  await deletePort(world.admin, idOf(402))
  await settle(world, { retries: true })
  const hints = (await world.rows()).filter((row) => familyOf(row) === 'search').map(({ sk }) => sk.split('#')[0])
  expect(['m400', 'm401', 'm402', 'renamed'].filter((name) => hints.includes(name))).toEqual(['m400', 'renamed'])
  expect(await addressHistory(world.admin, addressOf(401))).toMatchObject([
    { name: 'renamed', until: null },
    { name: 'm401', released: false },
  ])
  expect(await addressHistory(world.admin, addressOf(402))).toMatchObject([
    { name: 'm402', from: expect.any(Number), released: true },
  ])
})

test('a backup holds the events that are waiting, and the restored deployment makes them', async () => {
  const [source, target, file] = [await createWorld(), await createWorld({ seed: 2 }), join(scratchFolder(), 'backup')]
  for (const world of [source, target]) await ensureFirstAdmin(world.admin, PASSWORD)
  await importing(source, 'a')
  await settle(source)
  expect(await found(source, 'a')).toEqual([])
  await backUp(logIn(source.runtime, 'admin', PASSWORD).admin, file, progressIn(source))
  await restore(logIn(target.runtime, 'admin', PASSWORD).admin, file, progressIn(target))
  await settle(target, { retries: true })
  expect([await found(target, 'a'), await queued(target)]).toEqual([['a'], []])
})

test('the next import replaces a task that has been deleted', async () => {
  const world = await createWorld()
  await importing(world, 'a')
  await settle(world)
  const [{ id }] = await listTasks(world.admin)
  await transact(world.admin, (tx) => tx.discard(taskKey(id, undefined)))
  await importing(world, 'b')
  await settle(world, { retries: true })
  expect(await created(world)).toEqual(['a', 'b'])
})

test.each([1, 2, 3])(
  'nothing is lost when batches are queued and taken at once, under faults (seed %i)',
  async (seed) => {
    const world = await createWorld({ seed })
    const names = Array.from({ length: 24 }, (_, n) => `p${n}`)
    for (const name of names) await importing(world, name)
    const records = await takeRecords(world)
    world.advance(10_000)
    world.engine.faults = randomFaults({ seed, tornCommit: 0.5, conflict: 0.05, lostAnswer: 0.05 })
    let queueing = true
    const queue = async () => {
      for (const record of records.filter(({ dynamodb }) => dynamodb.NewImage?.kind))
        await createWorker(world.runtime).handle([record])
      queueing = false
    }
    const take = async () => {
      while (queueing) await settle(world)
    }
    await Promise.all([queue(), take()])
    await settle(world, { retries: true })
    expect(await created(world)).toEqual(names)
    expect([await listTasks(world.admin), await queued(world)]).toEqual([[], []])
  },
)
