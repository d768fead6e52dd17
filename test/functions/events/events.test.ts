import { expect, test } from 'vitest'
import { ports } from '../../../core/network/model.ts'
import { Collection } from '../../../core/platform/store/collection.ts'
import { newResource } from '../../../core/platform/store/resource.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { agent, openApi, reader } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'
import { addPort, at, dropPort, editPort, feedOf, takeRecords } from './fixtures.ts'

const P1 = member('p1')
const summary = ({ events }) => events.map(({ type, revision }) => `${type} ${revision}`)

function store(world, kind, fields, options = {}) {
  const ctx = world.admin
  const collection = new Collection({ kind, ...options })
  return transact(ctx, (tx) => collection.insert(tx, { ...newResource(ctx, ctx.random.uuid()), ...fields }))
}

test("a port's life is three events, in Neutron's words, each with who did it", async () => {
  const world = await createWorld()
  const creating = world.as(P1)
  const { id } = await addPort(creating, { ...at('10.0.0.5'), profile: { pciSlot: 'a', seen_at: 1 } })
  await editPort(world.admin, id, { host: 'h1' })
  await dropPort(world.as({ ...P1, userId: 'leaver' }), id)
  await settle(world)
  const feed = await feedOf(world)
  expect(summary(feed)).toEqual(['port.created 1', 'port.updated 2', 'port.deleted 3'])
  expect(feed.events).toMatchObject([
    {
      ...{ resource_type: 'port', resource_id: id, project_id: 'p1', before: null },
      actor: { user_id: P1.userId, project_id: 'p1', request_id: creating.requestId },
      after: {
        fixed_ips: [{ subnet_id: 's1', ip_address: '10.0.0.5' }],
        mac_address: 'fa:16:3e:00:00:01',
        'binding:profile': { pciSlot: 'a', seen_at: 1 },
        revision_number: 1,
        created_at: feed.events[0].time,
      },
    },
    { actor: { user_id: 'admin' }, before: { 'binding:host_id': '' }, after: { 'binding:host_id': 'h1' } },
    { actor: { user_id: 'leaver' }, before: { id }, after: null },
  ])
})

test("internal rows, expiry and the handler's own writes make no event", async () => {
  const world = await createWorld()
  await store(world, 'ledger', {}, { internal: true })
  await dropPort(world.admin, (await addPort(world.admin, at('10.0.0.5'))).id)
  const worker = createWorker(world.runtime)
  expect(await worker.handle(await takeRecords(world))).toEqual({ changes: 2, deferred: 0 })
  world.advance(100 * 24 * 3600_000)
  await world.engine.expire()
  expect(await worker.handle(await takeRecords(world))).toEqual({ changes: 0, deferred: 0 })
  expect(await takeRecords(world)).toEqual([])
})

test.each([
  ['erased', (tx, row) => ports.erase(tx, row), []],
  ['revealed', (tx, row) => ports.reveal(tx, row), ['port.created 1']],
  ['updated', (tx, row) => ports.update(tx, row, row.data), ['port.created 1', 'port.updated 2']],
  ['deleted', (tx, row) => ports.remove(tx, row), ['port.created 1', 'port.deleted 2']],
])('a staged resource is no event until it is %s', async (_, end, expected) => {
  const world = await createWorld()
  const { id } = await addPort({ ...world.admin, bulkId: 'b1' })
  await settle(world)
  expect((await feedOf(world)).events).toEqual([])
  await transact(world.admin, async (tx) => end(tx, await ports.get(tx.ctx, id, { staged: true })))
  await settle(world)
  expect(summary(await feedOf(world))).toEqual(expected)
})

test('a resource that retires is deleted, not updated', async () => {
  const world = await createWorld()
  const { id } = await addPort(world.admin)
  await editPort(world.admin, id, { retiring: true })
  await dropPort(world.admin, id)
  await settle(world)
  const feed = await feedOf(world)
  expect(summary(feed)).toEqual(['port.created 1', 'port.deleted 3'])
  expect(feed.events[1].before).not.toHaveProperty('retiring')
})

test('secrets reach neither the feed nor a reaction', async () => {
  const world = await createWorld()
  const seen = []
  const domains = [
    { reactions: [{ name: 'spy', kinds: ['port'], react: async (_, change) => void seen.push(change) }] },
  ]
  const { id } = await addPort(world.admin, { secrets: { password: 'hunter2' } })
  await editPort(world.admin, id, { secrets: { password: 'hunter22' } })
  await dropPort(world.admin, id)
  await settle(world, { domains })
  expect(seen).toHaveLength(3)
  expect(JSON.stringify([seen, await feedOf(world)])).not.toMatch(/hunter|secrets/)
})

test("a project's feed has its own events, and nothing that the API hides from members", async () => {
  const world = await createWorld()
  const mine = { projectId: 'p1' }
  await addPort(world.as(P1), { host: 'hidden-1', boundSegmentId: 'hidden-2', profile: { a: 'hidden-3' } })
  await store(world, 'subnet', { ...mine, segmentId: 'hidden-4' })
  await store(world, 'segment', { physicalNetwork: 'hidden-5' })
  await store(world, 'share_server', { ...mine, host: 'hidden-6' })
  await store(world, 'of_a_later_release', { ...mine, name: 'hidden-7' })
  const exportLocations = [{ path: 'open:/a' }, { path: 'hidden-8', adminOnly: true }]
  await store(world, 'share', { ...mine, host: 'hidden-9', serverId: 'hidden-10', exportLocations })
  await addPort(world.as(member('p2')), { name: 'hidden-11' })
  await store(world, 'vnic', { ...mine, host: 'hidden-12', plug: { portId: 'x' } })
  await settle(world)
  const feed = await feedOf(world, reader('p1'))
  expect(summary(feed)).toEqual(['port.created 1', 'subnet.created 1', 'share.created 1', 'vnic.created 1'])
  expect(feed.events[3].after.plug).toEqual({ port_id: 'x' })
  expect(feed.events[2].after.export_locations).toEqual([{ path: 'open:/a' }])
  expect(JSON.stringify(feed)).not.toContain('hidden')
  expect(JSON.stringify(await feedOf(world)).match(/hidden-\d+/g)).toHaveLength(12)
  expect(await feedOf(world, ADMIN, { project_id: 'p1' })).toEqual(feed)

  const api = openApi(world)
  expect((await api.as(P1).get('/v1/events?project_id=p2')).status).toBe(403)
  expect((await api.as(agent('h1')).get('/v1/events')).status).toBe(403)
  expect((await api.anonymous.get('/v1/events')).status).toBe(401)
})
