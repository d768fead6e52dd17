import { expect, test, vi } from 'vitest'
import { pins } from '../../../core/dhcp/model.ts'
import { assignDhcp, unassignDhcp } from '../../../core/dhcp/pinning.ts'
import { scheduleDhcp } from '../../../core/dhcp/schedule.ts'
import * as heartbeats from '../../../core/hosts/heartbeats.ts'
import { listHosts, reportHost } from '../../../core/hosts/reports.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { claimHostTasks } from '../../../core/platform/tasks/host-tasks.ts'
import { enqueue } from '../../../core/platform/tasks/task.ts'
import { agent } from '../../support/api.ts'
import { sweep } from '../../support/worker.ts'
import { ADMIN, createWorld } from '../../support/world.ts'
import { dhcpHost, routed, servers } from './site.ts'

/** h1 serves a network, and h2 could. Each reports to an instance of its own, and a third one sweeps. */
async function given() {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const network = await routed(world, 1)
  await dhcpHost(world, 'h2', ['rack1'])
  const instances = { h1: world.instance(), h2: world.instance() }
  const report = (name: string) => reportHost(world.as(ADMIN, instances[name]), name)
  const pass = async (seconds: number, reporting: string[], { every = 10, domains = undefined } = {}) => {
    for (let gone = 0; gone < seconds; gone += every) {
      world.advance(every * 1000)
      for (const name of reporting) await report(name)
      if (gone === 0 || gone + every >= seconds) await sweep(world, { domains })
    }
  }
  const alive = async () =>
    (await collect(listHosts(world.admin))).flatMap((host) => (host.alive ? host.name : [])).sort()
  return { world, network, report, pass, alive, serving: () => servers(world, network.id) }
}

test.each([
  ['Berth', ({ world }) => world.advance(80_000)],
  ['the API alone', ({ pass }) => pass(600, [], { every: 60 })],
])('after %s was away, a host has a full period to report, and is replaced if it does not', async (_, away) => {
  const site = await given()
  await away(site)
  await site.report('h2')
  await site.pass(70, ['h2'])
  expect([await site.alive(), await site.serving()]).toEqual([['h1', 'h2'], ['h1']])
  await site.pass(30, ['h2'])
  expect([await site.alive(), await site.serving()]).toEqual([['h2'], ['h2']])
})

test('an absence of 44 s takes no server from a host that tries every 20 s', async () => {
  const { world, report, serving } = await given()
  await report('h1')
  world.advance(19_000)
  await report('h2')
  // The absence begins just before h1 is due, and ends 17 s before it is due again.
  for (const wait of [44, 15]) {
    world.advance(wait * 1000)
    await report('h2')
  }
  await sweep(world)
  expect(await serving()).toEqual(['h1'])
})

test('while no report arrives, hosts are shown as silent but lose no server and no assignment', async () => {
  const { world, network, pass, alive, serving } = await given()
  await unassignDhcp(world.admin, 'h1', network.id)
  await assignDhcp(world.admin, 'h1', network.id)
  await pass(20, ['h2'])
  await pass(60, [])
  await scheduleDhcp(world.admin, network.id)
  expect([await alive(), await serving()]).toEqual([['h2'], ['h1']])
  await pass(60, [])
  expect([await alive(), await serving()]).toEqual([[], ['h1']])
  expect(await collect(pins.by(world.admin, 'host', 'h1'))).toHaveLength(1)
})

test('an absence does not revive a host that was dead before it', async () => {
  const { world, pass, alive } = await given()
  await pass(100, ['h2'])
  world.advance(80_000)
  await pass(10, ['h2'])
  expect(await alive()).toEqual(['h2'])
})

test('a second absence within the period of grace renews it', async () => {
  const { world, pass, serving } = await given()
  for (const _ of [1, 2]) {
    world.advance(80_000)
    await pass(20, ['h2'])
  }
  expect(await serving()).toEqual(['h1'])
})

test('a dead host is replaced even if the others report so rarely that each gap looks like an absence', async () => {
  const { pass, serving } = await given()
  await pass(360, ['h2'], { every: 60 })
  expect(await serving()).toEqual(['h2'])
})

test('a start shows hosts as alive before any reports, also on a table that has no record of absences', async () => {
  const { world, alive } = await given()
  await transact(world.admin, (tx) => tx.discard({ pk: 'attendance', sk: 'attendance' }))
  for (let starts = 0; starts < 5; starts++) {
    world.advance(80_000)
    await heartbeats.noteStart(world.as(ADMIN, world.instance()))
    expect(await alive()).toEqual(['h1', 'h2'])
  }
  world.advance(76_000)
  expect(await alive()).toEqual([])
})

test('heartbeats share one write in 15 s, however many hosts and instances there are', async () => {
  const world = await createWorld()
  const instances = [world.instance(), world.instance(), world.instance()]
  const stamps = new Set()
  for (let n = 0; n < 58; n++) {
    world.advance(500)
    await reportHost(world.as(ADMIN, instances[n % 3]), `h${n % 10}`)
    stamps.add((await world.rows()).find(({ pk }) => pk === 'attendance')?.stamp)
  }
  expect([2, 3]).toContain(stamps.size)
})

async function givenLastAttempt() {
  const site = await given()
  const type = { type: 'test.mount', maxAttempts: 1, giveUp: vi.fn() }
  const domains = [{ tasks: [type] }]
  await transact(site.world.admin, (tx) => enqueue(tx, type, { subject: 's', input: {}, host: 'h1' }))
  const claim = () => claimHostTasks({ ...site.world.as(agent('h1')), domains }, 'h1')
  await claim()
  return { ...site, domains, claim, giveUp: type.giveUp }
}

test.each([[[]], [['h2']]])(
  'a lease that ran out in an absence costs no attempt (reported since: %j)',
  async (back) => {
    const { pass, domains, claim, giveUp } = await givenLastAttempt()
    await pass(180, [], { every: 60, domains })
    await pass(30, back, { domains })
    expect(await claim()).toMatchObject([{ task: { attempts: 1 } }])
    expect(giveUp).not.toHaveBeenCalled()
  },
)

test.each([
  ['others report again', 90, ['h2'], 10],
  ['nobody reports for an hour', 3600, [], 1800],
])("a dead host's task still fails when %s", async (_, seconds, reporting, every) => {
  const { pass, domains, giveUp } = await givenLastAttempt()
  await pass(180, [], { every: 60, domains })
  expect(giveUp).not.toHaveBeenCalled()
  await pass(seconds, reporting, { every, domains })
  expect(giveUp).toHaveBeenCalledOnce()
})
