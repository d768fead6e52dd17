import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { must } from '../../support/namespaces.ts'
import { createSite, eventually, type Site } from '../agent/site.ts'
import { arrivals } from '../agent/traffic.ts'
import { type KeystonePeer, startKeystone } from '../keystone/peer.ts'
import { caller, loginAt, startNova } from './nova.ts'

let keystone: KeystonePeer
beforeAll(async () => {
  keystone = await startKeystone()
})
afterAll(() => keystone?.stop())

/** Racks 1 and 2 have real agents. The three others have a host that is only reported. */
async function createCloud() {
  const site = await createSite(keystone.section())
  await keystone.endpoint('network', `${site.berth.url}/network`)
  const racks = ['rack1', 'rack2', 'full', 'drained', 'six']
  const { network, subnets, segments } = await site.routedNetwork(racks.slice(0, 4), { shared: true })
  const six = await site.create('segment', { network_id: network.id, network_type: 'flat', physical_network: 'six' })
  const v6 = { ip_version: 6, cidr: 'fd00:6::/64', ipv6_address_mode: 'dhcpv6-stateful' }
  await site.create('subnet', { network_id: network.id, segment_id: six.id, ...v6 })
  await site.call('PUT', `/network/v2.0/subnets/${subnets[2].id}`, { subnet: { allocation_pools: [] } })
  await site.call('PUT', `/v1/segments/${segments[3].id}/drain`)
  await site.router({ rack1: ['10.1.0.1/24'], rack2: ['10.2.0.1/24'] })
  const hosts = {
    a1: await site.host('a1', { networks: ['rack1'] }),
    a2: await site.host('a2', { networks: ['rack1'] }),
    b1: await site.host('b1', { networks: ['rack2'] }),
  }
  for (const host of Object.values(hosts)) await host.startAgent('--plug-ports')
  for (const rack of racks.slice(2)) {
    await site.berth.client.hosts.report(rack, { bridge_mappings: { [rack]: 'br0' }, active_when: 'bound' })
  }

  const guests = new Map<string, Awaited<ReturnType<Site['machine']>>>()
  const names = [...Object.values(hosts).map(({ host }) => host), ...racks.slice(2)]
  const url = await startNova(keystone, names, async ({ host: name, port, tap, mac, type }) => {
    const host = Object.values(hosts).find((each) => each.host === name)
    if (host && type === 'tap') guests.set(port, await site.machine({ host, tap }, mac))
  })
  const text = ['keystone_authtoken', 'placement', 'nova'].map(keystone.section).join('')
  await site.call('PUT', '/v1/config', { text })

  const operator = await (await keystone.user('operator', 'web', ['admin', 'member'])).token()
  const member = await (await keystone.user('ann', 'web', ['member'])).token()
  const [admin, nova] = [caller(url, operator), caller(url, member)]
  await admin('POST', '/flavors', { flavor: { id: '1', name: 'small', ram: 64, vcpus: 1, disk: 1 } })
  await eventually(async () => {
    const { aggregates } = await admin('GET', '/os-aggregates')
    expect(aggregates.flatMap((aggregate) => aggregate.hosts)).toHaveLength(names.length)
    expect((await site.call('GET', '/v1/tasks?type=placement.sync')).tasks).toEqual([])
  })

  const show = async (id: string) => {
    const { server } = await admin('GET', `/servers/${id}`)
    const addresses = Object.values(server.addresses).flatMap((list) => list.map(({ addr }) => addr))
    const [host, task] = [server['OS-EXT-SRV-ATTR:host'], server['OS-EXT-STS:task_state']]
    return { id, status: server.status, fault: server.fault?.message, host, task, addresses }
  }
  const portOf = async (id: string) => (await site.call('GET', `/network/v2.0/ports?device_id=${id}`)).ports[0]

  /** Only an admin may choose the host. */
  async function boot(networks: object[], host?: string) {
    const placed = host && { availability_zone: `nova:${host}` }
    const wanted = { name: 'guest', flavorRef: '1', imageRef: randomUUID(), networks, ...placed }
    const { id } = (await (host ? admin : nova)('POST', '/servers', { server: wanted })).server
    await eventually(async () => expect((await show(id)).status).not.toBe('BUILD'), 90_000)
    const server = await show(id)
    expect(server).toMatchObject({ status: 'ACTIVE', fault: undefined })
    const port = await portOf(id)
    return { ...server, port, guest: guests.get(port.id) }
  }
  const neutron = caller(`${site.berth.url}/network/v2.0`, member)
  return { site, network, subnets, hosts, guests, admin, nova, neutron, show, portOf, boot }
}

test('Nova boots, follows and moves instances on a routed network', { timeout: 600_000 }, async () => {
  const { site, network, subnets, hosts, guests, admin, neutron, show, portOf, boot } = await createCloud()
  const byNetwork = [{ uuid: network.id }]

  // Nova fills the emptiest host first, so without the filter it would try the full and the drained rack.
  const rackOf = { [hosts.a1.host]: '10.1.0.', [hosts.a2.host]: '10.1.0.', [hosts.b1.host]: '10.2.0.', six: 'fd00:6:' }
  const { port: deferred } = await neutron('POST', '/ports', { port: { network_id: network.id } })
  expect(deferred.ip_allocation).toBe('deferred')
  const servers = [await boot([{ port: deferred.id }])]
  while (servers.length < 6) servers.push(await boot(byNetwork))
  for (const { host, addresses, port } of servers) {
    expect(addresses).toEqual([expect.stringContaining(rackOf[host] ?? `an address of ${host}`)])
    expect(port).toMatchObject({ status: 'ACTIVE', 'binding:host_id': host, dns_name: 'guest' })
  }

  const [one, two] = [await boot(byNetwork, hosts.a1.host), await boot(byNetwork, hosts.b1.host)]
  for (const { guest, addresses } of [one, two]) {
    expect(await guest.dhcp()).toMatchObject({ ip_address: addresses[0], host_name: 'guest' })
  }
  await eventually(async () => expect(await one.guest.reaches(two.addresses[0])).toBe(true))

  // The router would pass both on, and the other guest's group admits a member's address.
  const neighbour = servers.find(({ addresses }) => addresses[0].startsWith('10.1.'))
  const [forged, pings] = [neighbour.addresses[0], await arrivals(two.guest, 'icmp type echo-request')]
  await one.guest.ip(`address add ${forged}/32 dev eth0`)
  await one.guest.reaches(two.addresses[0], '-I', forged)
  await one.guest.ip(`link set dev eth0 address ${neighbour.port.mac_address}`)
  await one.guest.reaches(two.addresses[0])
  expect(await pings()).toBe(0)

  const migrate = (host: string, force: boolean) =>
    admin('POST', `/servers/${one.id}/action`, { 'os-migrateLive': { host, block_migration: 'auto', force } })
  const migrations = async () => (await admin('GET', '/os-migrations')).migrations.map(({ status }) => status).sort()
  await migrate(hosts.a2.host, false)
  await eventually(async () => expect(await migrations()).toEqual(['completed']))
  const moved = { status: 'ACTIVE', task: null, host: hosts.a2.host, addresses: one.addresses }
  await eventually(async () => expect(await show(one.id)).toMatchObject(moved))
  await one.guest.ip('link delete eth0')
  const arrived = guests.get(one.port.id)
  expect((await arrived.dhcp()).ip_address).toBe(one.addresses[0])
  await eventually(async () => expect(await arrived.reaches(two.addresses[0])).toBe(true))

  await migrate(hosts.b1.host, true)
  await eventually(async () => expect(await migrations()).toEqual(['completed', 'error']))
  await eventually(async () => expect(await show(one.id)).toMatchObject(moved))
  expect(await portOf(one.id)).toMatchObject({ status: 'ACTIVE', 'binding:host_id': hosts.a2.host })

  const fixed_ips = [{ subnet_id: subnets[1].id, ip_address: '10.2.0.250' }]
  await site.call('PUT', `/network/v2.0/ports/${two.port.id}`, { port: { fixed_ips } })
  await eventually(async () => expect((await show(two.id)).addresses).toEqual(['10.2.0.250']))
  await neutron('DELETE', `/ports/${two.port.id}`)
  await eventually(async () => expect((await show(two.id)).addresses).toEqual([]))
})

test("Manila's own NeutronBindNetworkPlugin gets its ports", async () => {
  const site = await createSite(keystone.section())
  const { network, subnets } = await site.routedNetwork(['rack1', 'rack2'], { shared: true }, 100)
  const filer = { bridge_mappings: { rack2: 'br0' }, vif_type: 'other', active_when: 'bound' } as const
  await site.berth.client.hosts.report('filer', filer)
  const { projectId } = await keystone.user('ann', 'web', ['member'])
  const conf = join(site.folder, 'manila.conf')
  const endpoint = `url = ${site.berth.url}/network`
  writeFileSync(
    conf,
    `[DEFAULT]\nneutron_host_id = filer\nneutron_physical_net_name = rack2\n[neutron]\n${endpoint}\n${loginAt(keystone)}`,
  )
  const script = fileURLToPath(new URL('bind_share_server.py', import.meta.url))
  const allocations = JSON.parse(await must('/usr/bin/python3', [script, conf, projectId, network.id, subnets[1].id]))
  const { ports } = await site.call('GET', '/network/v2.0/ports?device_owner=manila:share')
  expect(allocations.map(({ id }) => id).sort()).toEqual(ports.map(({ id }) => id))
  const bound = { status: 'ACTIVE', project_id: projectId, fixed_ips: [{ subnet_id: subnets[1].id }] }
  expect(ports).toMatchObject([bound, bound])
})
