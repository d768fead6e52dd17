import { describe, expect, test } from 'vitest'
import { createSegment } from '../../../core/network/segments/segments.ts'
import { agent, openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { createWorld, member } from '../../support/world.ts'
import { callsOf, host, racks } from './site.ts'

async function open() {
  const world = await createWorld()
  const api = openApi(world)
  return { world, api, client: (await api.client()).hosts }
}

describe('reports', () => {
  test('a field that is left out keeps its value', async () => {
    const { api } = await open()
    const report = {
      bridge_mappings: { rack1: 'br-ex' },
      tunnel_types: ['vxlan'],
      tunnel_ip: '2001:DB8:0::1',
      dhcp: true,
      availability_zone: 'east',
    }
    const stored = { ...report, name: 'h1', tunnel_ip: '2001:db8::1', enabled: true, alive: true }
    expect(await api.admin.put('/v1/hosts/h1', { host: report })).toMatchObject({ status: 200, body: { host: stored } })
    for (const body of [{ host: {} }, {}, '']) {
      expect((await api.admin.put('/v1/hosts/h1', body)).body.host).toMatchObject(stored)
    }
    await api.admin.put('/v1/hosts/h1', { host: { bridge_mappings: { rack2: 'br2' }, tunnel_ip: null } })
    const { host: shown } = (await api.admin.get('/v1/hosts/h1')).body
    expect([shown.bridge_mappings, shown.tunnel_ip, shown.dhcp]).toEqual([{ rack2: 'br2' }, null, true])
  })

  test('a beat that changes nothing writes one internal row', async () => {
    const { world } = await open()
    const first = await host(world, 'h1', ['a', 'b'], { dhcp: true, tunnelTypes: ['vxlan', 'gre'] })
    world.advance(5000)
    const calls = await callsOf(world, async () => {
      const again = await host(world, 'h1', ['b', 'a'], { dhcp: true, tunnelTypes: ['gre', 'vxlan', 'gre'] })
      expect([again.revision, again.reportedAt > first.reportedAt]).toEqual([first.revision, true])
    })
    const written = calls.filter((call) => call.writeUnits > 0).flatMap((call) => call.partitionKeys)
    expect(written).toEqual([expect.stringMatching(/^heartbeat#/)])
  })

  test('a silent host keeps its mapping, and only a report revives it', async () => {
    const { world, client } = await open()
    const network = await racks(world, 1)
    await host(world, 'h1', ['rack1'])
    world.advance(76_000)
    expect((await client.update('h1', { description: 'by the door' })).alive).toBe(false)
    expect(await client.onSegment(network.segmentIds[0])).toEqual(['h1'])
    await world.configure({ dhcp: { silence_seconds: '300' } })
    expect((await client.get('h1')).alive).toBe(true)
  })

  test('a deleted host leaves only its tombstone', async () => {
    const { world, api } = await open()
    await host(world, 'h1', ['rack1'], { dhcp: true })
    expect((await api.admin.delete('/v1/hosts/h1')).status).toBe(204)
    expect((await api.admin.delete('/v1/hosts/h1')).body.code).toBe('host_not_found')
    await settle(world)
    expect((await world.rows()).filter(({ pk }) => /^(host|heartbeat|dhcp|task)/.test(pk))).toEqual([])
  })

  test('every one of the most bridge mappings can be replaced at once', async () => {
    const { world, client } = await open()
    const many = (prefix: string) => Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${prefix}${n}`, 'br']))
    await client.report('h1', { bridge_mappings: many('old'), tunnel_types: ['vxlan', 'gre', 'geneve'] })
    await client.report('h1', { bridge_mappings: many('rack'), tunnel_types: [] })
    await client.report('h1', { dhcp: true, tunnel_types: ['vxlan', 'gre', 'geneve'] })
    expect(await client.onSegment((await racks(world, 1)).segmentIds[0])).toEqual(['h1'])
    await client.delete('h1')
  })

  test.each([
    ['host.bridge_mappings', { bridge_mappings: ['rack1:br-ex'] }],
    ['host.bridge_mappings', { bridge_mappings: 'rack1:br-ex' }],
    ['host.bridge_mappings', { bridge_mappings: { constructor: 'br' } }],
    ['host.bridge_mappings', { bridge_mappings: { '': 'br' } }],
    ['host.bridge_mappings', { bridge_mappings: Object.fromEntries(Array.from({ length: 41 }, (_, n) => [n, 'br'])) }],
    ['host.bridge_mappings.rack1', { bridge_mappings: { rack1: 'br\nex' } }],
    ['host.tunnel_types.0', { tunnel_types: ['vlan'] }],
    ['host.tunnel_ip', { tunnel_ip: '10.1' }],
    ['host.dhcp', { dhcp: 'yes' }],
    ['host.enabled', { enabled: true }],
    ['host', []],
  ])('a bad %s is refused by name, and stores nothing', async (field, report) => {
    const { api, client } = await open()
    const { status, body } = await api.admin.put('/v1/hosts/h1', { host: report })
    expect([status, body.detail, await client.list()]).toEqual([400, expect.stringContaining(field), []])
  })

  test('a name is any printable text', async () => {
    const { api, client } = await open()
    const name = 'käse #1/a.example.org'
    expect([(await client.report(name)).name, (await client.get(name)).name]).toEqual([name, name])
    for (const bad of ['a%0Ab', 'x'.repeat(256)]) expect((await api.admin.put(`/v1/hosts/${bad}`, {})).status).toBe(400)
  })

  test('the list is paged', async () => {
    const { world, api } = await open()
    for (let n = 0; n < 5; n++) await host(world, `h${n}`, [])
    const first = (await api.admin.get('/v1/hosts?limit=3')).body
    const second = (await api.admin.get(`/v1/hosts?limit=3&after=${first.next}`)).body
    expect([...first.hosts, ...second.hosts].map(({ name }) => name).sort()).toEqual(['h0', 'h1', 'h2', 'h3', 'h4'])
    expect(second.next).toBeUndefined()
  })
})

describe('the mapping', () => {
  test('follows every report and every new segment, both ways', async () => {
    const { world, client } = await open()
    await host(world, 'h1', ['rack1'], { tunnelTypes: ['vxlan'] })
    await host(world, 'h2', ['rack1', 'rack2'])
    const network = await racks(world, 2)
    const [first, second] = network.segmentIds
    const tunnel = await createSegment(world.admin, { networkId: network.id, type: 'vxlan' })
    const hostsOf = () => Promise.all([first, second, tunnel.id].map((id) => client.onSegment(id)))
    expect(await hostsOf()).toEqual([['h1', 'h2'], ['h2'], ['h1']])
    expect((await client.segments('h1')).map(({ id }) => id)).toEqual([first, tunnel.id].sort())

    await host(world, 'h1', ['rack2'], { tunnelTypes: [] })
    await client.update('h2', { enabled: false })
    expect(await hostsOf()).toEqual([['h2'], ['h1', 'h2'], []])
    expect(await client.segments('h1')).toMatchObject([
      { id: second, network_id: network.id, physical_network: 'rack2' },
    ])
  })

  test('peers share a tunnel type and have an endpoint', async () => {
    const { client } = await open()
    await client.report('h1', { tunnel_types: ['vxlan', 'gre'], tunnel_ip: '192.0.2.1' })
    await client.report('h2', { tunnel_types: ['vxlan', 'gre'], tunnel_ip: '192.0.2.2' })
    await client.report('h3', { tunnel_types: ['geneve'], tunnel_ip: '192.0.2.3' })
    await client.report('h4', { tunnel_types: ['vxlan'] })
    expect(await client.peers('h1')).toEqual([{ name: 'h2', tunnel_ip: '192.0.2.2', tunnel_types: ['gre', 'vxlan'] }])
  })
})

describe('access', () => {
  test('an agent reports and reads its own host only, and a member none', async () => {
    const { world, api } = await open()
    const network = await racks(world, 1)
    await host(world, 'h2', ['rack1'])
    const own = api.as(agent('h1'))
    expect((await own.put('/v1/hosts/h1', { host: { dhcp: true } })).status).toBe(200)
    const parts = ['', '/segments', '/peers', '/dhcp']
    for (const part of parts) expect((await own.get(`/v1/hosts/h1${part}`)).status).toBe(200)

    const others = [
      ...[...parts, '/dhcp/x/leases'].map((part) => `/v1/hosts/h2${part}`),
      ...['hosts', 'aggregate'].map((part) => `/v1/segments/${network.segmentIds[0]}/${part}`),
      ...['candidates', 'aggregates'].map((part) => `/v1/networks/${network.id}/${part}`),
      '/v1/ports/x/candidates',
      '/v1/hosts',
    ]
    for (const caller of [own, api.as(member('p1'))]) {
      for (const path of others) expect([path, (await caller.get(path)).status]).toEqual([path, 403])
      expect((await caller.put('/v1/hosts/h2', {})).status).toBe(403)
      expect((await caller.delete('/v1/hosts/h1')).status).toBe(403)
    }
  })

  test('a disabled host cannot enable itself', async () => {
    const { world, api, client } = await open()
    await host(world, 'h1', [])
    await client.update('h1', { enabled: false })
    const own = api.as(agent('h1'))
    expect((await own.patch('/v1/hosts/h1', { host: { enabled: true } })).status).toBe(403)
    expect((await own.put('/v1/hosts/h1', { host: { dhcp: true } })).body.host.enabled).toBe(false)
  })
})
