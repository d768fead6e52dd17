import { expect, test } from 'vitest'
import { loadServices } from '../../../core/services/plugins/registry.ts'
import l2Only from '../../../examples/l2-only/index.mjs'
import { reader } from '../../support/api.ts'
import { openSite } from './site.ts'

const WIRES = '/services/v1/l2_only/wires'

const counters = {
  plugin: 'network-service',
  name: 'counters',
  summary: 'Counts.',
  agent: { requiresFileInjection: false },
  routes: [
    {
      method: 'POST',
      path: '/pairs',
      role: 'member',
      handle: async ({ records }) => ({ pair: [await records.create('n', 'a', 0), await records.create('n', 'b', 0)] }),
    },
    {
      method: 'PUT',
      path: '/counters/:key',
      role: 'member',
      handle: async ({ records }, { params }) => ({ counter: await records.update('n', params.key, (n) => n + 1) }),
    },
    {
      method: 'DELETE',
      path: '/counters/:key',
      role: 'member',
      handle: (kit, { params }) => kit.records.delete('n', params.key),
    },
    { method: 'GET', path: '/fault', role: 'reader', handle: () => Promise.reject(new Error('a secret')) },
  ],
}

test('the example keeps wires of its own for each project, as resources that make events', async () => {
  const { project, api, world, traces } = await openSite()
  const [own, other] = [await project('aa', 'l2_only'), await project('bb', 'l2_only')]
  const xml = '<wire name="san"><automatic>false</automatic><mtu>1400</mtu></wire>'
  expect((await own.http.post(WIRES, xml, { 'Content-Type': 'text/xml' })).text).toContain('<automatic>false<')
  const { wire } = (await own.http.put(`${WIRES}/san`, { wire: { purpose: 'storage' } })).body
  expect(wire).toMatchObject({ name: 'san', purpose: 'storage', automatic: false })
  expect((await own.http.post(WIRES, { wire: { name: 'san' } })).body.error.code).toBe('record_exists')
  expect((await own.http.post(WIRES, { wire: { name: 'a b' } })).status).toBe(400)
  expect((await api.as(reader('aa')).post(WIRES, { wire: { name: 'x' } })).status).toBe(403)
  expect(await own.networks.list()).toMatchObject([{ id: wire.network_id, mtu: 1400, cidr: null }])
  expect((await world.rows()).filter((row) => row.kind === 'service_record')).toMatchObject([
    { actor: { projectId: 'aa' } },
  ])

  expect((await other.http.get(WIRES)).body).toEqual({ wires: [] })
  expect((await other.http.delete(`${WIRES}/san`)).status).toBe(404)
  expect((await own.http.post('/v1/vnics/bind', { vnic_ids: [(await own.calls.defaultVnic()).id] })).status).toBe(409)
  expect((await own.http.delete(`${WIRES}/san`)).status).toBe(204)
  expect(await traces(wire.network_id)).toEqual([])
})

test('records are created once per idempotency key, and updated atomically', async () => {
  const { http } = await (await openSite({ modules: [counters] })).project('aa', 'counters')
  const send = (key) => http.post('/services/v1/counters/pairs', undefined, { 'Idempotency-Key': key })
  const first = await send('k')
  expect(first.body.pair.map((record) => record.key)).toEqual(['a', 'b'])
  expect((await send('k')).body).toEqual(first.body)
  expect((await send('another')).status).toBe(409)
  const answers = await Promise.all([1, 2, 3, 4].map(() => http.put('/services/v1/counters/counters/a')))
  expect(answers.map(({ body }) => body.counter.value).sort()).toEqual([1, 2, 3, 4])
  expect((await http.delete('/services/v1/counters/counters/a')).status).toBe(204)
  expect((await http.put('/services/v1/counters/counters/a')).status).toBe(404)
})

test("a plug-in's fault is logged and not shown", async () => {
  const { project, world } = await openSite({ modules: [counters] })
  const answer = await (await project('aa', 'counters')).http.get('/services/v1/counters/fault')
  expect([answer.status, answer.text.includes('a secret')]).toEqual([500, false])
  expect(world.logged.filter(({ message }) => message === 'fault')).toHaveLength(1)
})

test('a malformed module is named, and modules of other kinds are passed over', () => {
  const load = (module) => () => loadServices({ modules: [module] })
  expect(load({ plugin: 'share-driver' })()).toHaveLength(3)
  expect(load({ ...l2Only, aliases: ['vlan'] })).toThrow(/Two network services are named vlan/)
  expect(load({ ...l2Only, name: 'L2 only' })).toThrow(/L2 only is malformed at name/)
  expect(load({ ...l2Only, routes: [{ ...l2Only.routes[0], role: 'anyone' }] })).toThrow(/routes.0.role/)
})

test('a module may export a list of plug-ins', () => {
  expect(loadServices({ modules: [[{ plugin: 'share-driver' }, l2Only]] }).at(-1)).toBe(l2Only)
})

test.each([
  [{ ...l2Only, plugin: 'network_service' }, /l2_only has plugin: "network_service".*network-service, share-driver/],
  [[l2Only, { name: 'acme', plugin: 'share-drivers' }], /acme has plugin: "share-drivers"/],
  [{ name: 'acme', plugins: 'share-driver' }, /acme has no `plugin`/],
  [{ default: l2Only }, /module 1 has no `plugin`.*default export/],
  [undefined, /module 1 has no `plugin`/],
])('a module that is no known kind of plug-in stops the start (%#)', (module, message) => {
  expect(() => loadServices({ modules: [module] })).toThrow(message)
})
