import { expect, test } from 'vitest'
import { getSubnet } from '../../../../core/network/subnets/subnets.ts'
import { portCounter } from '../../../../core/operations/maps/counters.ts'
import { openApi } from '../../../support/api.ts'
import { createWorld, member } from '../../../support/world.ts'

async function subnetOf(cidr: string, extra = {}, shared = false) {
  const world = await createWorld()
  const api = openApi(world)
  const client = await api.client()
  const network = await client.networks.create({ name: 'net', shared })
  const family = cidr.includes(':') ? 6 : 4
  const subnet = await client.subnets.create({ network_id: network.id, ip_version: family, cidr, ...extra })
  const hold = (...addresses: string[]) =>
    client.ports.createMany(
      addresses.map((ip_address) => ({ network_id: network.id, name: ip_address, fixed_ips: [{ ip_address }] })),
    )
  return { world, api, client, network, subnet, hold }
}

const inUse = ({ cells }) =>
  cells.filter(({ held, resting }) => held || resting).map(({ cidr, held, resting }) => [cidr, held, resting])

test('a /24 is drawn address by address, with holders, resting addresses and pools', async () => {
  const { client, subnet, hold } = await subnetOf('10.0.0.0/24', {
    allocation_pools: [{ start: '10.0.0.10', end: '10.0.0.19' }],
  })
  const [kept, released] = await hold('10.0.0.10', '10.0.0.11', '10.0.0.200')
  await client.ports.delete(released.id)

  const map = await client.subnets.map(subnet.id)
  expect(map.cells).toHaveLength(256)
  expect(inUse(map)).toEqual([
    ['10.0.0.10/32', 1, 0],
    ['10.0.0.11/32', 0, 1],
    ['10.0.0.200/32', 1, 0],
  ])
  expect(map.cells[10].port).toEqual({ id: kept.id, name: '10.0.0.10', device_owner: '' })
  expect(map.cells.flatMap(({ pooled }, n) => (pooled ? n : []))).toEqual([10, 11, 12, 13, 14, 15, 16, 17, 18, 19])
  expect(map.inventory).toEqual({ total: 10, held: 2, free: 9, resting: 1 })
  expect(await client.networks.usage(subnet.network_id)).toEqual([
    { subnet_id: subnet.id, ip_version: 4, ...map.inventory },
  ])
})

test('a lane with many gaps is counted cell by cell, and no port is read', async () => {
  const { world, client, subnet, hold } = await subnetOf('10.0.0.0/16')
  // All in one lane and none adjacent, so its free space needs pages.
  const thirds = Array.from({ length: 80 }, (_, n) => 3 * n)
  await hold(...thirds.map((third) => `10.0.${third}.7`))
  expect((await world.rows()).some(({ pk }) => pk.startsWith('page#'))).toBe(true)

  const map = await client.subnets.map(subnet.id)
  expect(inUse(map)).toEqual(thirds.map((third) => [`10.0.${third}.0/24`, 1, 0]))
  expect(map.cells.some((cell) => cell.port)).toBe(false)
  expect(inUse(await client.subnets.map(subnet.id, { cidr: '10.0.6.0/25' }))).toEqual([['10.0.6.7/32', 1, 0]])
})

test('a /64 has exact counts, and is narrowed to what is in use', async () => {
  const { client, subnet, hold } = await subnetOf('2001:db8::/64')
  expect((await client.subnets.map(subnet.id, { fit: true })).cidr).toBe('2001:db8::/64')
  await hold('2001:db8::5:10', '2001:db8::5:20')

  const whole = await client.subnets.map(subnet.id)
  expect(inUse(whole)).toEqual([['2001:db8::/72', 2, 0]])
  expect(whole.cells[1].pooled).toBe(2n ** 56n)
  expect(whole.inventory.free).toBe(BigInt(whole.inventory.total) - 2n)
  expect((await client.subnets.map(subnet.id, { fit: true })).cidr).toBe('2001:db8::5:0/120')
})

test('a SLAAC subnet is drawn from its ports, up to a bound', async () => {
  const { world, client, network, subnet } = await subnetOf('2001:db8::/64', { ipv6_address_mode: 'slaac' })
  await client.ports.createMany(
    ['fa:16:3e:00:00:01', 'fa:16:3e:00:00:02'].map((mac_address) => ({ network_id: network.id, mac_address })),
  )
  const map = await client.subnets.map(subnet.id, { fit: true })
  expect(map).toMatchObject({ cidr: '2001:db8::f816:3eff:fe00:0/120', complete: true })
  expect(map.cells.filter((cell) => cell.port)).toHaveLength(2)
  expect((await portCounter(world.admin, await getSubnet(world.admin, subnet.id), 1)).complete).toBe(false)
})

test('a block outside the subnet is refused, and a tiny subnet has as many cells as addresses', async () => {
  const { client, subnet } = await subnetOf('10.0.0.4/30', { enable_dhcp: false })
  expect((await client.subnets.map(subnet.id)).cells).toHaveLength(4)
  for (const cidr of ['10.0.0.0/24', '::a00:4/126']) {
    await expect(client.subnets.map(subnet.id, { cidr })).rejects.toThrow(`${cidr} is not a part of 10.0.0.4/30`)
  }
})

test("maps and usage are for the network's owner, and DHCP servers are for admins", async () => {
  for (const [shared, status] of [
    [true, 403],
    [false, 404],
  ] as const) {
    const { api, network, subnet } = await subnetOf('10.0.0.0/24', {}, shared)
    expect((await api.as(member('other')).get(`/v1/subnets/${subnet.id}/map`)).status).toBe(status)
    expect((await api.as(member('other')).get(`/v1/networks/${network.id}/usage`)).status).toBe(status)
    expect((await api.as(member('other')).get(`/v1/networks/${network.id}/dhcp-servers`)).status).toBe(403)
  }
})

test('DHCP servers are listed with their hosts, and whether those still report', async () => {
  const { world, client, network } = await subnetOf('10.0.0.0/24')
  await client.hosts.report('h1', { tunnel_types: ['vxlan'], dhcp: true })
  await client.subnets.create({ network_id: network.id, ip_version: 4, cidr: '10.0.1.0/24' })
  expect(await client.networks.dhcpServers(network.id)).toMatchObject([{ host: 'h1', segment_id: null, alive: true }])
  world.advance(3600_000)
  expect(await client.networks.dhcpServers(network.id)).toMatchObject([{ host: 'h1', alive: false }])
})
