import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { createPort, deletePort } from '../../../core/network/ports/ports.ts'
import { networkCandidates } from '../../../core/placement/candidates.ts'
import { placementSettings } from '../../../core/placement/settings.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { openApi } from '../../support/api.ts'
import { sweep } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { callsOf, dhcpHost, host, racks, routed } from '../hosts/site.ts'

/** Three racks with a host each, h1 to h3. */
async function site() {
  const world = await createWorld()
  const client = (await openApi(world).client()).hosts
  for (const n of [1, 2, 3]) await host(world, `h${n}`, [`rack${n}`])
  const network = await racks(world, 3)
  return {
    world,
    client,
    network,
    on: (rack: number, cidr: string, more = {}) =>
      network.subnet(cidr, { segmentId: network.segmentIds[rack - 1], ...more }),
    port: (more = {}) => createPort(world.admin, { networkId: network.id, ...more }),
    candidates: async (owner?: string) => (await client.networkCandidates(network.id, owner)).hosts,
  }
}

describe('aggregates', () => {
  test('a segment has its hosts, and exact counts by family', async () => {
    const { world, client, network, on, port } = await site()
    await dhcpHost(world, 'dhcp1', ['rack1'])
    await client.update('h1', { enabled: false })
    await on(1, '10.1.0.0/24')
    await on(1, '10.1.1.0/29', { dhcp: false })
    await on(1, '2001:db8::/64', { ipv6AddressMode: 'dhcpv6-stateful' })
    await port({ host: 'dhcp1' })
    await deletePort(world.admin, (await port({ host: 'dhcp1' })).id)

    const aggregates = await client.aggregates(network.id)
    const first = aggregates.find(({ name }) => name === 'rack1')
    expect(first).toMatchObject({ hosts: ['dhcp1', 'h1'], disabled_hosts: ['h1'] })
    expect(first.inventory).toEqual({
      ipv4: { total: 258, used: 1, reserved: 1, free: 256, resting: 1 },
      ipv6: { total: 2n ** 64n - 1n, used: 1, reserved: 1, free: 2n ** 64n - 3n, resting: 1 },
    })
    expect(aggregates.find(({ name }) => name === 'rack2').inventory.ipv4.total).toBe(0)
    expect((await openApi(world).admin.get(`/v1/segments/${first.id}/aggregate`)).body).toEqual({ aggregate: first })
  })
})

describe('candidates for a network', () => {
  test('full segments, those without a subnet and disabled hosts are left out; silent hosts are not', async () => {
    const { world, client, network, on, port, candidates } = await site()
    await host(world, 'both', ['rack1', 'rack2'])
    await on(1, '10.1.0.0/30')
    await on(2, '10.2.0.0/24')
    world.advance(3600_000)
    expect(await candidates()).toEqual(['both', 'h1', 'h2'])
    const last = await port({ host: 'h1' })
    await client.update('h2', { enabled: false })
    expect(await client.networkCandidates(network.id)).toMatchObject({
      hosts: ['both'],
      segments: [{ id: network.segmentIds[1], host_count: 1, inventory: { ipv4: { free: 253 } } }],
    })
    await deletePort(world.admin, last.id)
    expect(await candidates()).toEqual(['both', 'h1'])
  })

  test('they are the hosts on which a port can in fact be made', async () => {
    const { on, port, candidates } = await site()
    await on(1, '10.1.0.0/30')
    await on(1, '2001:db8:1::/64')
    await on(2, '2001:db8:2::/64', { ipv6AddressMode: 'slaac' })
    await on(3, '10.3.0.0/30', { serviceTypes: ['compute:nova'] })
    await on(3, '10.3.1.0/30', { serviceTypes: ['network:router_gateway'] })
    for (const deviceOwner of ['other', 'compute:nova', 'compute:nova', 'network:router_gateway', 'other']) {
      const promised = await candidates(deviceOwner)
      const made = await Promise.allSettled(['h1', 'h2', 'h3'].map((name) => port({ host: name, deviceOwner })))
      expect(promised).toEqual(made.flatMap((result) => (result.status === 'fulfilled' ? result.value.host : [])))
    }
  })

  test("without a device owner, the port is taken to be an instance's", async () => {
    const { on, candidates } = await site()
    await on(1, '10.1.0.0/24', { serviceTypes: ['compute:nova'] })
    await on(2, '10.2.0.0/24', { serviceTypes: ['network:router_gateway'] })
    expect(await candidates()).toEqual(['h1'])
  })

  test('on a network that is not routed, every host is one until the network is full', async () => {
    const { network, port, candidates } = await site()
    expect(await candidates()).toEqual(['h1', 'h2', 'h3'])
    await network.subnet('10.0.0.0/30')
    expect(await candidates()).toEqual(['h1', 'h2', 'h3'])
    await port()
    expect(await candidates()).toEqual([])
  })

  test('the items read grow in line with segments and hosts', async () => {
    const world = await createWorld()
    const network = await routed(world, 12, { dhcp: false })
    for (let n = 0; n < 120; n++) await host(world, `h${n}`, [`rack${(n % 12) + 1}`])
    const cold = world.as(world.admin.caller, world.instance())
    const calls = await callsOf(world, async () => expect(await networkCandidates(cold, network.id)).toHaveLength(12))
    expect(calls.reduce((sum, call) => sum + call.itemsRead, 0)).toBeLessThanOrEqual(2 * 120 + 4 * 12 + 20)
  })
})

describe('candidates for a port', () => {
  test('an address pins it to its segment, full or not; a deferred port needs room; one without addresses needs none', async () => {
    const { client, on, port } = await site()
    await on(1, '10.1.0.0/30')
    await on(2, '10.2.0.0/24')
    const hostsOf = async (more = {}) => (await client.portCandidates((await port(more)).id)).hosts
    expect(await hostsOf({ host: 'h1' })).toEqual(['h1'])
    expect(await hostsOf({ fixedIps: [{ address: '10.2.0.9' }] })).toEqual(['h2'])
    expect(await hostsOf()).toEqual(['h2'])
    expect(await hostsOf({ fixedIps: [] })).toEqual(['h1', 'h2', 'h3'])
    await expect(client.portCandidates('nothing')).rejects.toMatchObject({ status: 404, code: 'port_not_found' })
  })
})

describe('the sync to OpenStack', () => {
  test('is off until it is configured', async () => {
    const { world, on, port } = await site()
    await on(1, '10.1.0.0/24')
    await port({ host: 'h1' })
    await sweep(world)
    expect((await ownTasks(world.admin)).filter(({ type }) => !type.startsWith('migration.'))).toEqual([])
    expect((await world.rows()).filter(({ pk }) => /^placement/.test(pk))).toEqual([])
  })

  test.each([
    [true, { auth_url: 'https://keystone.example/v3', username: 'u', password: 'p', project_name: 's' }],
    [
      true,
      { auth_url: 'https://keystone.example', application_credential_id: 'i', application_credential_secret: 's' },
    ],
    [true, { placement_url: 'http://placement.example:8778', token: 'admin' }],
    [false, { auth_url: 'https://keystone.example/v3', username: 'u' }],
    [false, { placement_url: 'http://placement.example:8778' }],
    [false, { placement_url: 'placement.example:8778', token: 'admin' }],
    [false, { nova_url: 'http://nova.example:8774/v2.1', token: 'admin' }],
  ])('settings are accepted (%s): %o', (accepted, section) => {
    expect(v.is(placementSettings.schema, section)).toBe(accepted)
  })
})
