import { expect, test } from 'vitest'
import { reportHost, showHost } from '../../../../core/hosts/reports.ts'
import { ensureFirstAdmin } from '../../../../core/identity/admins.ts'
import { FAILURES_PER_SOURCE } from '../../../../core/identity/attempts.ts'
import { createNetwork } from '../../../../core/network/networks.ts'
import { createPort } from '../../../../core/network/ports/ports.ts'
import {
  DRAIN_MS,
  markSoleProcess,
  PAUSE_LEASE_MS,
  pausedPage,
  pauseWrites,
  resumeWrites,
} from '../../../../core/operations/backup/pause.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { CACHE_MS } from '../../../../core/platform/store/mode.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { ownTasks } from '../../../../core/platform/tasks/queue.ts'
import { runDue, runSweeps } from '../../../../core/platform/tasks/sweeper.ts'
import { enqueue, LEASE_MS } from '../../../../core/platform/tasks/task.ts'
import { createWorker } from '../../../../functions/events/worker.ts'
import { openApi } from '../../../support/api.ts'
import { outcome, plainNetwork } from '../../../support/network.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../../support/world.ts'

const ID = 'the-pause-of-a-test'

test('writes get 503 on every instance once its cache has run out, and reads go on', async () => {
  const world = await createWorld()
  const other = openApi(world, world.instance()).admin
  const create = () => other.post('/network/v2.0/networks', { network: {} })
  expect((await create()).status).toBe(201)
  expect(await pauseWrites(world.admin, ID)).toMatchObject({ waitMs: DRAIN_MS })
  world.advance(CACHE_MS)

  const refused = await create()
  expect([refused.status, refused.headers.get('Retry-After')]).toEqual([503, '1'])
  expect(refused.text).toContain('paused for a backup')
  expect((await other.get('/network/v2.0/networks')).body.networks).toHaveLength(1)

  await resumeWrites(world.admin, ID)
  world.advance(500)
  expect((await create()).status).toBe(201)
})

test('only an admin may pause, and only one at a time', async () => {
  const world = await createWorld()
  expect(await outcome(pauseWrites(world.as(member('p')), ID))).toBe('forbidden')
  await pauseWrites(world.admin, ID)
  expect(await outcome(pausedPage(world.as(member('p')), ID))).toBe('forbidden')
  expect(await outcome(pauseWrites(world.admin, 'another'))).toBe('already_paused')
  await resumeWrites(world.admin, 'another')
  expect(await outcome(createNetwork(world.admin, {}))).toBe('overloaded')
})

test('each page renews the lease, and a write after it has run out fails the backup', async () => {
  const world = await createWorld()
  await pauseWrites(world.admin, ID)
  for (let page = 0; page < 3; page++) {
    world.advance(PAUSE_LEASE_MS - 5000)
    await pausedPage(world.admin, ID)
    expect(await outcome(createNetwork(world.admin, {}))).toBe('overloaded')
  }
  // Its clock is ahead, so to it the lease has run out, and to the holder it has not.
  const hasty = {
    ...world.instance(),
    clock: { ...world.runtime.clock, now: () => world.runtime.clock.now() + 90_000 },
  }
  await createNetwork(world.as(ADMIN, hasty), {})
  expect(await outcome(pausedPage(world.admin, ID))).toBe('pause_lost')
})

test('the only process needs no wait: when it has paused, no write is under way', async () => {
  const world = await createWorld()
  await markSoleProcess(world.admin)
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/16')
  let made = 0
  const writers = Array.from({ length: 8 }, async () => {
    while ((await outcome(createPort(world.admin, { networkId }))) === 'ok') made++
  })
  await expect.poll(() => made, { timeout: 20_000 }).toBeGreaterThan(10)
  expect((await pauseWrites(world.admin, ID)).waitMs).toBe(0)
  const rows = await world.rows()
  await Promise.all(writers)
  expect(await world.rows()).toEqual(rows)
  expect(check(rows)).toEqual([])
})

test('logins work during a pause, and failed ones are still counted', async () => {
  const world = await createWorld()
  await ensureFirstAdmin(world.admin, 'right')
  await pauseWrites(world.admin, ID)
  const { anonymous } = openApi(world)
  const logIn = async (password: string) => {
    const user = { name: 'admin', domain: { id: 'default' }, password }
    const auth = { identity: { methods: ['password'], password: { user } } }
    return (await anonymous.post('/identity/v3/auth/tokens', { auth })).status
  }
  expect(await logIn('right')).toBe(201)
  for (let n = 0; n < FAILURES_PER_SOURCE; n++) expect(await logIn('wrong')).toBe(401)
  expect(await logIn('wrong')).toBe(429)
})

test('a task that a pause cuts off uses up no attempt', async () => {
  const world = await createWorld()
  const attempts: number[] = []
  const type = {
    type: 'test.once',
    maxAttempts: 1,
    async run(ctx, task) {
      if (attempts.push(task.attempts) === 1) await pauseWrites(world.admin, ID)
      await createNetwork(ctx, {})
    },
  }
  const turn = async () => runDue(world.runtime, [{ tasks: [type] }], await ownTasks(world.admin))
  await transact(world.admin, (tx) => enqueue(tx, type, { subject: 's', input: null }))
  await turn()
  await resumeWrites(world.admin, ID)
  world.advance(LEASE_MS)
  await turn()
  expect(attempts).toEqual([1, 1])
  expect(await ownTasks(world.admin)).toEqual([])
  expect(world.logged.filter(({ level }) => level !== 'info')).toEqual([])
})

test('a batch of the stream comes again after the pause', async () => {
  const world = await createWorld()
  const { admin } = openApi(world)
  await admin.post('/network/v2.0/networks', { network: {} })
  await pauseWrites(world.admin, ID)
  await expect(settle(world)).rejects.toThrow('paused')
  await resumeWrites(world.admin, ID)
  await settle(world)
  expect((await admin.get('/v1/events')).body.events.map(({ type }) => type)).toContain('network.created')
  expect(await ownTasks(world.admin)).toEqual([])
})

test('hosts beat during a pause, and one that could not has a period of grace after it', async () => {
  const world = await createWorld()
  await world.configure({ dhcp: { silence_seconds: '30' } })
  for (const name of ['steady', 'changed']) await reportHost(world.admin, name, { dhcp: true })
  await pauseWrites(world.admin, ID)
  for (let n = 0; n < 2; n++) {
    world.advance(20_000)
    await reportHost(world.admin, 'steady')
    expect(await outcome(reportHost(world.admin, 'changed', { zone: 'other' }))).toBe('overloaded')
  }
  expect(await runSweeps(world.runtime, createWorker(world.runtime).domains)).toBe(0)
  await resumeWrites(world.admin, ID)
  expect((await showHost(world.admin, 'changed')).alive).toBe(true)
  world.advance(30_000)
  expect((await showHost(world.admin, 'changed')).alive).toBe(false)
})
