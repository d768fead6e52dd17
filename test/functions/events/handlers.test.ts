import { expect, test, vi } from 'vitest'
import { storeDelivery } from '../../../core/platform/events/deliveries.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { listTasks } from '../../../core/platform/tasks/queue.ts'
import { enqueue, LEASE_MS } from '../../../core/platform/tasks/task.ts'
import { createHandlers } from '../../../functions/events/handlers.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { addPort, feedOf, takeRecords } from './fixtures.ts'

const INVOCATION = { awsRequestId: 'invocation-1' }

async function given() {
  const world = await createWorld()
  const run = vi.fn()
  const type = { type: 'test.work', run }
  const add = (task) => transact(world.admin, (tx) => enqueue(tx, type, { subject: 's', input: 1, ...task }))
  const metrics = () => world.logged.filter(({ message }) => message === 'metrics').map(({ fields }) => fields)
  const ran = () => run.mock.calls.map(([, task]) => task.subject).sort()
  return { world, add, ran, metrics, handlers: createHandlers(world.runtime, { domains: [{ tasks: [type] }] }) }
}

test("an emulator's empty old image is no image", async () => {
  const { world, handlers } = await given()
  await addPort(world.admin)
  const Records = (await takeRecords(world)).map(({ dynamodb }) => ({ dynamodb: { OldImage: {}, ...dynamodb } }))
  await handlers.events({ Records }, INVOCATION)
  expect((await feedOf(world)).events).toMatchObject([{ type: 'port.created' }])
})

test('the events handler runs no task, and reports its lag in the embedded metric format', async () => {
  const { world, add, ran, metrics, handlers } = await given()
  await add({})
  await addPort(world.admin)
  world.advance(90_000)
  await handlers.events({ Records: await takeRecords(world) }, INVOCATION)
  expect([ran(), (await feedOf(world)).events.length]).toEqual([[], 1])
  const [line] = metrics()
  expect(line).toMatchObject({ Table: 'berth', requestId: 'invocation-1', Events: 1, DeferredEvents: 0 })
  expect(line.StreamLag).toBeGreaterThanOrEqual(90_000)
  expect(line._aws.CloudWatchMetrics).toMatchObject([{ Namespace: 'Berth', Dimensions: [['Table']] }])
  expect(line._aws.CloudWatchMetrics[0].Metrics).toContainEqual({ Name: 'StreamLag', Unit: 'Milliseconds' })
})

test('the tasks handler runs what is due or nearly so, and the sweeper the rest', async () => {
  const { world, add, ran, handlers } = await given()
  await add({ subject: 'now' })
  await add({ subject: 'soon', delayMs: 200 })
  await add({ subject: 'later', delayMs: 30_000 })
  await add({ subject: 'orphaned', leased: true })
  await add({ subject: 'remote', host: 'h1' })
  const batch = { Records: await takeRecords(world) }
  await Promise.all([handlers.tasks(batch), handlers.tasks(batch)])
  expect(ran()).toEqual(['now', 'soon'])
  world.advance(LEASE_MS)
  await handlers.sweep({}, INVOCATION)
  expect(ran()).toEqual(['later', 'now', 'orphaned', 'soon'])
  expect(await listTasks(world.admin)).toMatchObject([{ subject: 'remote' }])
})

test('the sweeper counts dead letters, failed tasks and tasks that nobody takes', async () => {
  const { world, add, metrics, handlers } = await given()
  await add({})
  await add({ host: 'h1' })
  await storeDelivery(world.admin, 'gone', { changes: [{ id: 'c' }], writes: [] }, 0)
  await settle(world, { retries: true })
  world.advance(300_000)
  await handlers.sweep({}, INVOCATION)
  expect(metrics()).toMatchObject([{ DeadLetters: 1, FailedTasks: 1, OverdueTasks: 1 }, { FailedSweeps: 0 }])
})

test('the sweeper counts a task that never gives up, once it has failed more often than others may', async () => {
  const world = await createWorld()
  const run = vi.fn().mockRejectedValue(new Error('Placement is down'))
  const type = { type: 'test.endless', maxAttempts: Number.POSITIVE_INFINITY, run }
  await transact(world.admin, (tx) => enqueue(tx, type, { subject: 's', input: 1 }))
  const { sweep } = createHandlers(world.runtime, { domains: [{ tasks: [type] }] })
  for (let n = 0; n < 12; n++) {
    if (n === 10) run.mockResolvedValue(undefined)
    await sweep({}, INVOCATION)
    world.advance(300_000)
  }
  const counts = world.logged.flatMap(({ fields }) => fields.StuckTasks ?? [])
  expect(counts).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0])
})
