import { expect, test } from 'vitest'
import { updateHost } from '../../../core/hosts/reports.ts'
import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { agent, openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { callsOf, dhcpHost, PROJECT, routed } from '../hosts/site.ts'

async function twoRacks() {
  const world = await createWorld()
  const api = openApi(world)
  await dhcpHost(world, 'h1', ['rack1'])
  await dhcpHost(world, 'h2', ['rack2'])
  const network = await routed(world, 2, { dnsServers: ['192.0.2.53'] })
  await settle(world)
  const client = (await api.client(agent('h1'))).hosts
  const port = (host: string, more = {}) =>
    createPort(world.admin, { networkId: network.id, projectId: PROJECT, host, ...more })
  return { world, api, network, client, port, server: async () => (await client.dhcp('h1')).servers[0] }
}

test("an agent is given its own segment's subnets and ports, with routes to the other segments", async () => {
  const { world, network, client, port } = await twoRacks()
  await world.configure({ dhcp: { metadata_upstream: 'http://nova.example:8775', metadata_shared_secret: 's3' } })
  const dhcpOptions = [{ name: 'bootfile-name', value: 'pxelinux.0', family: 4 }]
  const near = await port('h1', { deviceId: 'instance-1', deviceOwner: 'compute:nova', dhcpOptions })
  await port('h2')

  const { servers, metadata } = await client.dhcp('h1')
  expect(metadata).toEqual({ upstream: 'http://nova.example:8775', shared_secret: 's3' })
  expect(servers).toMatchObject([
    {
      network_id: network.id,
      project_id: PROJECT,
      mtu: 1500,
      segment: { id: network.segmentIds[0], network_type: 'vlan', physical_network: 'rack1' },
      port: { fixed_ips: [{ subnet_id: network.subnetIds[0] }] },
      subnets: [
        {
          cidr: '10.1.0.0/24',
          gateway_ip: '10.1.0.1',
          dns_nameservers: ['192.0.2.53'],
          host_routes: [{ destination: '10.2.0.0/24', nexthop: '10.1.0.1' }],
        },
      ],
    },
  ])
  const leases = await client.dhcpLeases('h1', servers[0].id)
  expect(leases.filter((lease) => lease.port_id !== servers[0].id)).toEqual([
    {
      port_id: near.id,
      mac_address: near.mac,
      fixed_ips: [{ subnet_id: network.subnetIds[0], ip_address: near.fixedIps[0].address }],
      extra_dhcp_opts: [{ opt_name: 'bootfile-name', opt_value: 'pxelinux.0', ip_version: 4 }],
      device_id: 'instance-1',
      device_owner: 'compute:nova',
      dns_name: '',
      dns_domain: '',
      project_id: PROJECT,
    },
  ])
})

test("the leases' version moves with each change on the server's subnets, and with no other", async () => {
  const { world, port, server } = await twoRacks()
  const moves = async (change: () => Promise<unknown>) => {
    const before = (await server()).leases_version
    await change()
    await settle(world)
    return (await server()).leases_version !== before
  }
  const { id } = await port('h1')
  await settle(world)
  expect(await moves(() => port('h2'))).toBe(false)
  expect(await moves(() => port('h1'))).toBe(true)
  expect(await moves(() => updatePort(world.admin, id, { deviceId: 'other' }))).toBe(true)
  expect(await moves(() => deletePort(world.admin, id))).toBe(true)
  expect(await moves(async () => world.advance(16 * 60_000))).toBe(true)
})

test('an unchanged poll writes nothing, and reads as little with many ports as with none', async () => {
  const { world, port, server } = await twoRacks()
  for (let n = 0; n < 30; n++) await port('h1')
  await settle(world)
  await server()
  const calls = await callsOf(world, server)
  expect(calls.filter((call) => call.writeUnits > 0)).toEqual([])
  expect(calls.reduce((sum, call) => sum + call.itemsRead, 0)).toBeLessThanOrEqual(8)
})

test("a server's leases cost what they return, however many ports the other racks have", async () => {
  const { world, port, server, client } = await twoRacks()
  for (let n = 0; n < 20; n++) await port('h2')
  const { id } = await server()
  const calls = await callsOf(world, () => client.dhcpLeases('h1', id))
  expect(calls.reduce((sum, call) => sum + call.itemsRead, 0)).toBeLessThanOrEqual(12)
})

test('servers and leases are paged', async () => {
  const { world, api, port, server, client } = await twoRacks()
  for (let n = 0; n < 4; n++) await port('h1')
  const { id } = await server()
  for (let n = 0; n < 2; n++) await routed(world, 1)
  const walk = async (path: string, field: string) => {
    const items = []
    for (let after = ''; after !== undefined; ) {
      const { body } = await api.admin.get(`${path}?limit=2${after && `&after=${after}`}`)
      expect(body[field].length).toBeLessThanOrEqual(2)
      items.push(...body[field])
      after = body.next
    }
    return items
  }
  const [servers, leases] = [
    await walk('/v1/hosts/h1/dhcp', 'servers'),
    await walk(`/v1/hosts/h1/dhcp/${id}/leases`, 'leases'),
  ]
  expect([servers.length, leases.length]).toEqual([3, 5])
  expect([servers, leases]).toEqual([(await client.dhcp('h1')).servers, await client.dhcpLeases('h1', id)])
})

test('a host is told nothing of a server that is not its own, nor the secret while it has none', async () => {
  const { world, api, client, server } = await twoRacks()
  await world.configure({ dhcp: { metadata_upstream: 'http://nova.example:8775', metadata_shared_secret: 's3' } })
  const [foreign] = (await (await api.client()).hosts.dhcp('h2')).servers
  const own = await server()
  await updateHost(world.admin, 'h1', { enabled: false })
  for (const { id } of [foreign, own]) await expect(client.dhcpLeases('h1', id)).rejects.toMatchObject({ status: 404 })
  expect(await client.dhcp('h1')).toEqual({ servers: [], metadata: null })
})
