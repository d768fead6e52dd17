import { expect, test, vi } from 'vitest'
import { getRow } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { claim, runTask } from '../../../../core/platform/tasks/claim.ts'
import { listTasks, retryTask } from '../../../../core/platform/tasks/queue.ts'
import { runLeased } from '../../../../core/platform/tasks/run.ts'
import { runSweeps } from '../../../../core/platform/tasks/sweeper.ts'
import { enqueue, LEASE_MS, type TaskType } from '../../../../core/platform/tasks/task.ts'
import { settle } from '../../../support/worker.ts'
import { createWorld, member } from '../../../support/world.ts'

const MARK = { pk: 'mark', sk: 'mark' }

async function given(parts: Omit<TaskType, 'type'>, task = {}) {
  const world = await createWorld()
  const type = { type: 'test.work', ...parts }
  const row = await transact(world.as(member('p1')), (tx) => enqueue(tx, type, { subject: 's', input: 7, ...task }))
  return { world, type, row, domains: [{ tasks: [type] }] }
}

test('a task runs once among rival workers, in the name of whoever caused it, and is then gone', async () => {
  const run = vi.fn()
  const { world, row, domains } = await given({ run })
  await Promise.all([1, 2, 3, 4].map(() => runTask(world.instance(), domains, row.data)))
  expect(run).toHaveBeenCalledOnce()
  expect(run.mock.calls[0][0]).toMatchObject({ caller: { userId: 'user-of-p1' }, requestId: row.data.actor.requestId })
  expect(await world.rows()).toEqual([])
})

test('a delayed task waits for its time', async () => {
  const run = vi.fn()
  const { world, domains } = await given({ run }, { delayMs: 60_000 })
  await settle(world, { domains })
  expect(run).not.toHaveBeenCalled()
  world.advance(60_000)
  await settle(world, { domains })
  expect(run).toHaveBeenCalledOnce()
})

test('failures back off, end in a visible failed state, and can be retried', async () => {
  const times: number[] = []
  const giveUp = vi.fn()
  let broken = true
  const run = async (ctx) => {
    times.push(ctx.clock.now())
    if (broken) throw new Error('no luck')
  }
  const { world, row, domains } = await given({ maxAttempts: 4, run, giveUp })
  await expect(retryTask(world.admin, row.data.id)).rejects.toMatchObject({ code: 'task_not_failed' })
  await settle(world, { domains, retries: true })
  expect(times).toHaveLength(4)
  for (const n of [1, 2, 3]) expect(times[n] - times[n - 1]).toBeGreaterThanOrEqual(500 * 2 ** n)
  expect(giveUp).toHaveBeenCalledExactlyOnceWith(expect.anything(), expect.anything(), 'no luck')
  expect(await listTasks(world.admin)).toMatchObject([{ state: 'failed', attempts: 4, lastError: 'no luck' }])

  broken = false
  await retryTask(world.admin, row.data.id)
  await settle(world, { domains })
  expect(await listTasks(world.admin)).toEqual([])
})

test('asking for more uses up no attempt', async () => {
  let runs = 0
  const { world, domains } = await given({ maxAttempts: 1, run: async () => (++runs < 5 ? 'more' : undefined) })
  await settle(world, { domains })
  expect([runs, await listTasks(world.admin)]).toEqual([5, []])
})

test('runs that die without reporting use up the attempts', async () => {
  const [run, giveUp] = [vi.fn(), vi.fn()]
  const { world, type, row, domains } = await given({ maxAttempts: 2, run, giveUp })
  for (const attempts of [1, 2]) {
    expect((await claim(world.admin, type, row.data))?.data.attempts).toBe(attempts)
    expect(await claim(world.admin, type, row.data)).toBeUndefined()
    world.advance(LEASE_MS)
  }
  await settle(world, { domains })
  expect([run.mock.calls.length, giveUp.mock.calls.length]).toEqual([0, 1])
  expect(await listTasks(world.admin)).toMatchObject([{ state: 'failed', lastError: expect.stringMatching(/died/) }])
})

test('a run that was superseded can write nothing', async () => {
  const run = (ctx) => transact(ctx, (tx) => void tx.overwrite(MARK, 'late'))
  const { world, type, row } = await given({ run }, { leased: true })
  world.advance(LEASE_MS)
  await claim(world.admin, type, row.data)
  expect(await runLeased(world.admin, type, row)).toBe(false)
  expect(await getRow(world.admin, MARK)).toBeUndefined()
  expect(await listTasks(world.admin)).toMatchObject([{ state: 'running', attempts: 2 }])
})

test('a task fails visibly although giving up throws, or its type is unknown', async () => {
  const broken = () => Promise.reject(new Error('broken'))
  const { world, domains } = await given({ maxAttempts: 1, run: broken, giveUp: broken })
  await transact(world.admin, (tx) => enqueue(tx, { type: 'from.the.future' }, { subject: 's', input: 1 }))
  await settle(world, { domains, retries: true })
  expect((await listTasks(world.admin, { state: 'failed' })).map((task) => task.lastError).sort()).toEqual([
    'This release of Berth cannot run a task of type from.the.future.',
    'broken',
  ])
})

test('a sweep that fails stops no other', async () => {
  const world = await createWorld()
  const run = vi.fn()
  const sweeps = [
    { name: 'bad', run: () => Promise.reject(new Error('bad')) },
    { name: 'good', run },
  ]
  expect(await runSweeps(world.runtime, [{ sweeps }])).toBe(1)
  expect(run).toHaveBeenCalledOnce()
})
