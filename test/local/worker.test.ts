import { expect, onTestFinished, test, vi } from 'vitest'
import { transact } from '../../core/platform/store/transaction.ts'
import { listTasks } from '../../core/platform/tasks/queue.ts'
import { enqueue } from '../../core/platform/tasks/task.ts'
import { startWorker } from '../../local/worker.ts'
import { addPort, feedOf } from '../functions/events/fixtures.ts'
import { createWorld } from '../support/world.ts'

const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 25 })

async function given(run) {
  const world = await createWorld()
  const type = { type: 'test.work', run }
  const add = (task) => transact(world.admin, (tx) => enqueue(tx, type, { subject: 's', input: 1, ...task }))
  const start = (engine, domain = {}) => {
    const worker = startWorker(world.runtime, engine, { domains: [{ tasks: [type], ...domain }], sweepEveryMs: 50 })
    onTestFinished(() => worker.stop())
    return worker
  }
  const idle = () => eventually(async () => expect(await listTasks(world.admin)).toEqual([]))
  return { world, add, start, idle }
}

test('a slow task holds up neither the feed nor other tasks', async () => {
  let finish = () => {}
  const slow = new Promise((resolve) => {
    finish = resolve
  })
  const run = vi.fn(async (_, { subject }) => (subject === 'slow' ? slow : undefined))
  const { world, add, start, idle } = await given(run)
  start(world.engine)
  await add({ subject: 'slow' })
  await eventually(() => expect(run).toHaveBeenCalled())
  await add({ subject: 'quick' })
  await addPort(world.admin)
  await eventually(async () => expect((await feedOf(world)).events).toHaveLength(1))
  await eventually(async () => expect(await listTasks(world.admin)).toMatchObject([{ subject: 'slow' }]))
  finish()
  await idle()
})

test('a task that failed is tried again when its back-off ends', async () => {
  const run = vi.fn().mockRejectedValueOnce(new Error('once'))
  const { world, add, start, idle } = await given(run)
  start(world.engine)
  await add({})
  await idle()
  expect(run).toHaveBeenCalledTimes(2)
})

test('a restart takes up the changes and the running tasks that were left', async () => {
  const { world, add, start, idle } = await given(vi.fn())
  const first = start(world.engine)
  await addPort(world.admin, { name: 'before' })
  await eventually(async () => expect((await feedOf(world)).events).toHaveLength(1))
  await first.stop()
  await addPort(world.admin, { name: 'between' })
  await add({ leased: true })
  start(world.engine)
  await idle()
  await eventually(async () => {
    expect((await feedOf(world)).events.map(({ after }) => after.name)).toEqual(['before', 'between'])
  })
})

test('expired items are deleted', async () => {
  const { world, start } = await given(vi.fn())
  await transact(world.admin, (tx) => tx.overwrite({ pk: 'old', sk: 'old' }, 1, { expiresAt: Date.now() - 5000 }))
  start(world.engine)
  await eventually(async () => expect(await world.rows()).toEqual([]))
})

test('with no changes to read, tasks and sweeps still run', async () => {
  const sweep = vi.fn()
  const { add, start, idle } = await given(vi.fn())
  start(undefined, { sweeps: [{ name: 'test', run: sweep }] })
  await add({})
  await idle()
  expect(sweep).toHaveBeenCalled()
})
