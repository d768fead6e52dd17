import { expect, test, vi } from 'vitest'
import { getRow } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import {
  claimHostTasks,
  completeHostTask,
  type Lease,
  renewHostTask,
} from '../../../../core/platform/tasks/host-tasks.ts'
import { listTasks } from '../../../../core/platform/tasks/queue.ts'
import { enqueue, LEASE_MS } from '../../../../core/platform/tasks/task.ts'
import { agent, openApi } from '../../../support/api.ts'
import { settle, sweep } from '../../../support/worker.ts'
import { createWorld, member } from '../../../support/world.ts'

const MARK = { pk: 'mark', sk: 'mark' }

async function given(parts = {}) {
  const world = await createWorld()
  const type = { type: 'test.mount', ...parts }
  const add = (host) => transact(world.admin, (tx) => enqueue(tx, type, { subject: 's', input: { n: 1 }, host }))
  const { id } = (await add('h1')).data
  const api = openApi(world)
  const domains = [{ tasks: [type] }]
  const claim = () => claimHostTasks({ ...world.as(agent('h1')), domains }, 'h1')
  return { world, api, add, id, domains, claim, tasks: (await api.client(agent('h1'))).tasks }
}

test('an agent claims its own tasks, renews and completes them; Berth leaves them alone', async () => {
  const { world, add, id, tasks } = await given()
  await add('h10')
  await settle(world, { retries: true })
  expect(await tasks.claim('h1', { types: ['other'] })).toEqual([])
  const claimed = (await Promise.all([1, 2, 3].map(() => tasks.claim('h1', { limit: 5 })))).flat()
  expect(claimed).toMatchObject([{ id, payload: { n: 1 }, attempt: 1, lease_seconds: 60 }])
  for (const _ of [1, 2]) {
    world.advance(LEASE_MS * 0.7)
    await tasks.renew('h1', claimed[0])
    expect(await tasks.claim('h1')).toEqual([])
  }
  expect(await tasks.complete('h1', claimed[0])).toBe('done')
  expect(await listTasks(world.admin)).toMatchObject([{ host: 'h10' }])
})

test('an agent whose lease was taken over is told to stop', async () => {
  const { world, tasks } = await given()
  const [first] = await tasks.claim('h1')
  world.advance(LEASE_MS)
  const [second] = await tasks.claim('h1')
  for (const call of [
    () => tasks.renew('h1', first),
    () => tasks.complete('h1', first),
    () => tasks.fail('h1', first, 'x'),
  ]) {
    await expect(call()).rejects.toMatchObject({ status: 409, code: 'lease_lost' })
  }
  expect([second.attempt, await tasks.fail('h1', second, 'busy')]).toEqual([2, 'retry'])
})

test('an operator sees a failed task, without its input, and retries it', async () => {
  const { api, id, tasks } = await given()
  expect(await tasks.fail('h1', (await tasks.claim('h1'))[0], 'no disk', { final: true })).toBe('failed')
  const operator = (await api.client()).tasks
  const failed = await operator.list({ state: 'failed', host: 'h1' })
  expect(failed).toMatchObject([{ id, last_error: 'no disk', due_at: null }])
  expect(failed[0]).not.toHaveProperty('input')
  expect((await operator.retry(id)).state).toBe('waiting')
  expect(await tasks.claim('h1')).toMatchObject([{ id, attempt: 1 }])
  await expect(operator.get('nothing')).rejects.toMatchObject({ status: 404 })
})

test('the list of tasks comes in pages', async () => {
  const { api, add } = await given()
  for (const host of ['h2', undefined]) await add(host)
  const first = (await api.admin.get('/v1/tasks?limit=2')).body
  const second = (await api.admin.get(`/v1/tasks?limit=2&after=${first.next}`)).body
  expect([new Set([...first.tasks, ...second.tasks].map(({ id }) => id)).size, second.next]).toEqual([3, null])
})

test("a host's tasks are for its agent and for admins", async () => {
  const { api, id, tasks } = await given()
  const [{ lease_token }] = await tasks.claim('h1')
  for (const stranger of [api.as(agent('h2')), api.as(member('p1'))]) {
    const answers = await Promise.all([
      stranger.post('/v1/hosts/h1/tasks/claim'),
      stranger.post(`/v1/hosts/h1/tasks/${id}/renew`, { lease_token }),
      stranger.post(`/v1/hosts/h1/tasks/${id}/complete`, { lease_token }),
      stranger.post(`/v1/hosts/h1/tasks/${id}/fail`, { lease_token, reason: '' }),
      stranger.get('/v1/tasks'),
      stranger.get(`/v1/tasks/${id}`),
      stranger.post(`/v1/tasks/${id}/retry`),
    ])
    expect(answers.map(({ status }) => status)).toEqual(Array(7).fill(403))
  }
  expect((await api.admin.post(`/v1/hosts/h1/tasks/${id}/complete`, { lease_token })).status).toBe(200)
})

test('the payload is built at each claim and never stored, and a late renewal does not spoil the report', async () => {
  let lease: Lease
  const { world, id, domains, claim } = await given({
    payload: async () => ({ password: 'hunter2' }),
    async complete(ctx, _task, result) {
      await renewHostTask(world.admin, lease)
      await transact(ctx, (tx) => tx.overwrite(MARK, result))
    },
  })
  const [{ task, payload }] = await claim()
  lease = { host: 'h1', id, token: task.token }
  expect(payload).toEqual({ password: 'hunter2' })
  expect(JSON.stringify(await world.rows())).not.toContain('hunter2')
  expect(await completeHostTask({ ...world.admin, domains }, lease, { path: '/a' })).toBe('done')
  expect((await getRow(world.admin, MARK))?.data).toEqual({ path: '/a' })
})

test('a task with nothing left to do ends unseen, and a payload that throws uses up an attempt', async () => {
  const { world, claim } = await given({ payload: vi.fn().mockRejectedValueOnce(new Error('not yet')) })
  expect(await claim()).toEqual([])
  expect(await listTasks(world.admin)).toMatchObject([{ state: 'waiting', attempts: 1, lastError: 'not yet' }])
  world.advance(1000)
  expect([await claim(), await listTasks(world.admin)]).toEqual([[], []])
})

test('the sweeper fails a task whose agent died in the last attempt', async () => {
  const giveUp = vi.fn()
  const { world, domains, claim } = await given({ maxAttempts: 1, giveUp })
  await claim()
  await sweep(world, { domains })
  expect(giveUp).not.toHaveBeenCalled()
  world.advance(LEASE_MS)
  await sweep(world, { domains })
  expect(giveUp).toHaveBeenCalledOnce()
  expect(await listTasks(world.admin)).toMatchObject([{ state: 'failed' }])
})
