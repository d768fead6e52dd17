import { describe, expect, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { agent } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { openSite, refused } from './site.ts'

async function start(service: string, fields = {}) {
  const site = await openSite()
  await reportHost(site.world.admin, 'h2', { dhcp: true })
  const own = await site.project('aa', service)
  const networkId = await own.addNetwork(fields)
  const [{ vnic_ids }] = await own.calls.createLegacyInstances()
  return { ...site, own, networkId, id: vnic_ids[0] }
}

describe('network info', () => {
  const dualStack = { cidr_v6: '2001:DB8::/64', dns: ['10.0.0.53', '2001:db8::53'] }

  test('is null, but for the MAC, until the VNIC is bound', async () => {
    const { own, id } = await start('flat')
    const nulls =
      'cidr cidr_v6 netmask netmask_v6 gateway gateway_v6 dhcp_server broadcast dns ra_server ip_address address_v6'
    expect(await own.calls.networkInfo(id)).toMatchObject({
      ...Object.fromEntries(nulls.split(' ').map((name) => [name, null])),
      mac_address: (await own.vnics.get(id)).mac_address,
    })
  })

  test('has static addresses of both families under flat', async () => {
    const { own, admin, id } = await start('flat', { ...dualStack, vlan: undefined })
    const [{ addresses }] = await admin.setUp('h1', [id])
    expect(await own.calls.networkInfo(id)).toMatchObject({
      cidr: '10.1.0.0/24',
      cidr_v6: '2001:db8::/64',
      netmask: '255.255.255.0',
      netmask_v6: '64',
      gateway: '10.1.0.1',
      gateway_v6: '2001:db8::1',
      dhcp_server: null,
      broadcast: '10.1.0.255',
      dns: dualStack.dns,
      ra_server: null,
      ip_address: addresses[0],
      address_v6: addresses[1],
      method_v6: 'static',
      bridge: 'br0',
    })
  })

  test("names Berth's DHCP server and the router under flat_dhcp", async () => {
    const { own, api, id, networkId } = await start('flat_dhcp', dualStack)
    await own.calls.bind([id])
    const query = `network_id=${networkId}&device_owner=network:dhcp`
    const [server] = (await api.admin.get(`/network/v2.0/ports?${query}`)).body.ports
    const info = await own.calls.networkInfo(id)
    expect(server.fixed_ips.map((ip) => ip.ip_address)).toContain(info.dhcp_server)
    expect(info).toMatchObject({ ra_server: '2001:db8::1', method: 'dhcp', method_v6: 'auto' })
  })

  test.each([
    [{ dhcp: false }, { dhcp_server: null, method: 'static', requires_file_injection: true }],
    [{ dhcp_server: '10.1.0.250' }, { dhcp_server: '10.1.0.250', method: 'dhcp', requires_file_injection: false }],
    [{ firewall: false }, { firewall: false }],
  ])('follows %j', async (fields, expected) => {
    const { own, id, networkId } = await start('flat_dhcp', fields)
    await own.calls.bind([id])
    expect(await own.calls.networkInfo(id)).toMatchObject(expected)
    expect((await own.networks.get(networkId)).dhcp).toBe('firewall' in fields)
  })
})

describe('plumbing', () => {
  test('puts the gateway on the first host, until an admin moves it or the host is deleted', async () => {
    const { own, admin, api, world, id, networkId } = await start('vlan', { vpn_address: '203.0.113.1' })
    await admin.setUp('h1', [id])
    await admin.setUp('h2', [(await own.calls.defaultVnic()).id])
    const gateways = () =>
      Promise.all(['h1', 'h2'].map(async (host) => (await admin.plumbing(host)).segments[0].gateway))
    const vpn = { address: '203.0.113.1', port: 1000, private_address: '10.128.0.2', private_port: 1194 }
    const gateway = { addresses: ['10.128.0.1/24'], snat_cidr: '10.128.0.0/24', floating: [], vpn }
    expect(await gateways()).toEqual([gateway, null])
    await admin.of('vlan').networks.update(networkId, { gateway_host: 'h2' })
    expect(await gateways()).toEqual([null, gateway])
    await api.admin.delete('/v1/hosts/h2')
    await settle(world)
    const [segment] = (await admin.plumbing('h1')).segments
    expect(segment).toMatchObject({ gateway, network_type: 'vlan', segmentation_id: 100, uplink: 'br0' })
  })

  test('puts the gateway on the configured host, which needs no VNIC', async () => {
    const { admin, world, id } = await start('vlan')
    await world.configure({ services: { gateway_host: 'h2' } })
    await admin.setUp('h1', [id])
    expect((await admin.plumbing('h1')).segments).toMatchObject([{ gateway: null }])
    expect((await admin.plumbing('h2')).segments).toMatchObject([
      { gateway: { snat_cidr: '10.128.0.0/24' }, vnics: [] },
    ])
  })

  test('takes no block that a project adds to its own network', async () => {
    const { own, admin, id, networkId } = await start('vlan')
    await admin.setUp('h1', [id])
    const subnet = { network_id: networkId, ip_version: 4, cidr: '192.0.2.0/24' }
    expect((await own.http.post('/network/v2.0/subnets', { subnet })).status).toBe(201)
    expect((await admin.plumbing('h1')).segments[0].gateway.addresses).toEqual(['10.128.0.1/24'])
  })

  test('keeps a VNIC as it is filtered while it is on a host, and blocks one whose port is down', async () => {
    const { own, admin, id } = await start('flat')
    const [{ port_id }] = await admin.setUp('h1', [id])
    await refused(own.vnics.unplug(id), 409, 'vnic_in_use', /Tear it down/)
    await own.http.put(`/network/v2.0/ports/${port_id}`, { port: { admin_state_up: false } })
    expect((await admin.plumbing('h1')).blocked_taps).toEqual([(await own.calls.networkInfo(id)).tap])
  })

  test('is refused on a host that is unknown or does not reach the network', async () => {
    const { own, admin, world, id, networkId } = await start('flat_dhcp')
    await reportHost(world.admin, 'far', { bridgeMappings: { elsewhere: 'br0' } })
    await refused(admin.setUp('nowhere', [id]), 404, 'host_not_found')
    await refused(admin.setUp('far', [id]), 409, 'host_not_connected', /physnet1/)
    expect(await own.ports.list()).toEqual([])
    await own.calls.bind([id])
    await refused(admin.setUp('far', [id]), 409, 'host_not_connected')
    await refused(admin.of('flat_dhcp').networks.update(networkId, { gateway_host: 'far' }), 409, 'host_not_connected')
  })

  test("is open to an agent only for its own host's VNICs", async () => {
    const { own, admin, api, id } = await start('flat')
    const [h1, h2] = [(await api.client(agent('h1'))).services, (await api.client(agent('h2'))).services]
    await refused(h1.setUp('h1', [(await own.calls.defaultVnic()).id]), 404, 'vnic_not_found')
    await h1.bind([id])
    expect(await h1.setUp('h1', [id])).toEqual(await h1.setUp('h1', [id]))
    expect(await h1.requiresFileInjection(id)).toBe(true)
    for (const calls of [h2, own.calls]) {
      await refused(calls.plumbing('h1'), 403, 'forbidden')
      await refused(calls.setUp('h1', [id]), 403, 'forbidden')
      await refused(calls.tearDown('h1', [id]), 403, 'forbidden')
    }
    await refused(h2.setUp('h2', [id]), 404, 'vnic_not_found')
    await refused(h2.networkInfo(id), 404, 'vnic_not_found')
    await refused(h1.of('flat').vnics.list(), 403, 'forbidden')
    await h2.tearDown('h2', [id])
    expect((await h1.plumbing('h1')).segments[0].vnics).toHaveLength(1)

    await admin.setUp('h2', [id])
    expect((await h1.plumbing('h1')).segments).toEqual([])
    expect((await h2.plumbing('h2')).segments[0].vnics).toHaveLength(1)
  })
})
