import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { applyConfigFile } from '../../../core/platform/config/apply.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { on, openSite } from '../../functions/neutron/bindings/site.ts'
import { settle } from '../../support/worker.ts'

/** The site, with a stand-in for Nova's event route, and with its port attached to a server. */
async function openCloud() {
  const site = await openSite()
  const nova = { status: 200, codes: {}, requests: 0, events: [] }
  const server = createServer(async (request, response) => {
    const { events } = await json(request)
    nova.requests++
    const known = request.url === '/v2.1/os-server-external-events' && request.headers['x-auth-token'] === 'secret'
    if (!known || nova.status !== 200) return void response.writeHead(known ? nova.status : 401).end('{}')
    nova.events.push(...events)
    const answers = events.map((event) => ({ ...event, code: nova.codes[event.server_uuid] ?? 200 }))
    response.writeHead(answers.every(({ code }) => code === 200) ? 200 : 207).end(JSON.stringify({ events: answers }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const serverId = randomUUID()
  await site.admin.update('port', site.port.id, { device_id: serverId })
  await settle(site.world)
  const nova_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v2.1`
  await site.world.configure({ nova: { nova_url, token: 'secret' } })
  return {
    ...site,
    nova,
    serverId,
    /** What Nova has heard since this was last asked. */
    async heard() {
      await settle(site.world)
      return nova.events.splice(0).map(({ name }) => name.replace(/^network-(vif-)?/, ''))
    },
    /** Takes the port's writes out of the stream, for a test to deliver as it likes. */
    async intercept() {
      const { changes } = site.world.engine
      const batch = await changes.read(changes.checkpoint(), 1000)
      await changes.advance(batch.at(-1).sequence)
      const records = batch.map(({ record }) => record)
      return records.filter(({ dynamodb }) => ['port', 'tombstone'].includes(dynamodb.NewImage?.kind?.S))
    },
    outbox: async () => (await site.world.rows()).filter(({ pk }) => pk.startsWith('nova_outbox')),
  }
}

test("Nova hears of each step in a port's life", async () => {
  const { say, admin, port, heard, nova, world, serverId, outbox } = await openCloud()
  await say('a1', 'ACTIVE')
  await settle(world)
  expect(nova.events.splice(0)).toEqual([
    { name: 'network-vif-plugged', server_uuid: serverId, tag: port.id, status: 'completed' },
  ])
  await admin.update('port', port.id, { name: 'of no interest' })
  expect(await heard()).toEqual([])
  await admin.update('port', port.id, { fixed_ips: [{ ip_address: '10.0.1.6' }, { ip_address: '10.0.1.5' }] })
  expect(await heard()).toEqual(['changed'])
  await admin.update('port', port.id, on('a2'))
  expect(await heard()).toEqual(['changed', 'unplugged'])
  await say('a2', 'DOWN', 'no tap yet')
  expect(await heard()).toEqual([])
  await admin.tryDelete('port', port.id)
  expect(await heard()).toEqual(['deleted'])
  expect([await outbox(), await ownTasks(world.admin)]).toEqual([[], []])
})

test("a migration's target is announced as it plugs the port, and the source's unplugging is not", async () => {
  const { say, bindings, heard } = await openCloud()
  await say('a1', 'ACTIVE')
  await bindings('POST', '', { host: 'a2' })
  expect(await heard()).toEqual(['plugged'])
  await say('a2', 'ACTIVE')
  expect(await heard()).toEqual(['plugged'])
  await bindings('PUT', '/a2/activate')
  expect(await heard()).toEqual(['changed', 'plugged'])
  await say('a1', 'DOWN')
  await bindings('DELETE', '/a1')
  expect(await heard()).toEqual([])
})

test("only the ports of Nova's servers make events", async () => {
  const { newPort, say, admin, port, heard } = await openCloud()
  for (const fields of [{ device_id: 'web-1' }, { device_id: randomUUID(), device_owner: 'manila:share' }]) {
    const { id } = await newPort({ ...on('b1'), ...fields })
    await say('b1', 'ACTIVE', undefined, id)
    await admin.tryDelete('port', id)
  }
  await admin.update('port', port.id, { device_id: '', device_owner: '', ...on(null) })
  await admin.tryDelete('port', port.id)
  expect(await heard()).toEqual([])
})

test.each([503, 404, 403])('after a day of %i, Nova catches up within 15 s, in order', async (status) => {
  const { say, admin, port, heard, nova, world } = await openCloud()
  nova.status = status
  for (let hour = 0; hour < 24; hour++) {
    if (hour < 12) await say('a1', hour % 2 ? 'DOWN' : 'ACTIVE')
    if (hour === 12) await admin.tryDelete('port', port.id)
    world.advance(3600_000)
    expect(await heard()).toEqual([])
  }
  expect(await ownTasks(world.admin)).toMatchObject([
    { type: 'nova.send_events', state: 'waiting', lastError: expect.stringContaining(`answered ${status}`) },
  ])
  nova.status = 200
  world.advance(15_000)
  expect(await heard()).toEqual([...Array(6).fill(['plugged', 'unplugged']).flat(), 'deleted'])
})

test('a backlog goes 50 events to a request', async () => {
  const { say, heard, nova } = await openCloud()
  for (let n = 0; n < 60; n++) await say('a1', n % 2 ? 'DOWN' : 'ACTIVE')
  expect(await heard()).toEqual(Array(30).fill(['plugged', 'unplugged']).flat())
  expect(nova.requests).toBe(2)
})

test('a change that the stream repeats, or delivers late, never leaves Nova with an old status', async () => {
  const { say, admin, port, heard, intercept, world } = await openCloud()
  await say('a1', 'ACTIVE')
  await admin.update('port', port.id, on('a2'))
  await say('a2', 'ACTIVE')
  await admin.tryDelete('port', port.id)
  const [plugged, moved, pluggedAgain, deleted] = await intercept()
  const deliver = (...records) => createWorker(world.runtime).handle(records).then(heard)
  expect(await deliver(plugged, plugged)).toEqual(['plugged'])
  expect(await deliver(plugged, pluggedAgain)).toEqual(['plugged'])
  expect(await deliver(moved)).toEqual(['changed'])
  expect(await deliver(deleted, pluggedAgain, deleted)).toEqual(['deleted'])
})

test('a status still arrives when a later change of address has overtaken it', async () => {
  const { say, admin, port, heard, intercept, world } = await openCloud()
  await say('a1', 'ACTIVE')
  await admin.update('port', port.id, { fixed_ips: [] })
  await createWorker(world.runtime).handle((await intercept()).reverse())
  expect(await heard()).toEqual(['plugged', 'changed'])
})

test.each([404, 422])('an event that Nova answers with %i is not sent again', async (code) => {
  const { say, heard, nova, serverId, outbox, world } = await openCloud()
  nova.codes[serverId] = code
  await say('a1', 'ACTIVE')
  expect(await heard()).toEqual(['plugged'])
  expect(await outbox()).toEqual([])
  expect(world.logged.at(-1)).toMatchObject({ level: 'info', fields: { refused: [{ serverId, code }] } })
})

test('removing the section discards what waits, and stores no more', async () => {
  const { say, heard, nova, outbox, world } = await openCloud()
  nova.status = 503
  await say('a1', 'ACTIVE')
  await heard()
  expect(await outbox()).toHaveLength(1)
  await world.configure({})
  await say('a1', 'DOWN')
  await heard()
  expect([nova.requests, await outbox(), await ownTasks(world.admin)]).toEqual([1, [], []])
})

test('a section without a whole login is refused', async () => {
  const { world } = await openSite()
  for (const keys of ['username = berth', 'nova_url = http://nova.test', 'auth_url = http://keystone.test']) {
    await expect(applyConfigFile(world.admin, `[nova]\n${keys}`)).rejects.toThrow('[nova] auth_url: is')
  }
})

test('a network helper that is named nova stays a helper', async () => {
  const { world, admin, port, say } = await openSite()
  await applyConfigFile(world.admin, '[nova]\nplugin = nova_network')
  await admin.update('port', port.id, { device_id: randomUUID() })
  await say('a1', 'ACTIVE')
  await settle(world)
  expect(await ownTasks(world.admin)).toEqual([])
})
