import { expect, test } from 'vitest'
import { listDhcpServers, listLeases } from '../../../core/dhcp/feed.ts'
import { createPort, updatePort } from '../../../core/network/ports/ports.ts'
import { updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { networkAggregates } from '../../../core/placement/aggregates.ts'
import { networkCandidates, portCandidates } from '../../../core/placement/candidates.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { outcome } from '../../support/network.ts'
import { createWorld } from '../../support/world.ts'
import { dhcpHost, host, racks, routed } from '../hosts/site.ts'

const UNPINNED = { serviceTypes: ['network:routed'], dhcp: false }

async function site(fields = {}) {
  const world = await createWorld()
  for (const n of [1, 2]) await host(world, `h${n}`, [`rack${n}`])
  const network = await routed(world, 2)
  const subnet = await network.subnet('203.0.113.0/24', { ...UNPINNED, ...fields })
  const port = (more = {}) => createPort(world.admin, { networkId: network.id, deviceOwner: 'compute:nova', ...more })
  return { world, network, subnet, port, asking: [{ subnetId: subnet.id }] }
}

const hostsOf = (candidates) => candidates.flatMap(({ hosts }) => hosts.map(({ name }) => name))

test('only a port that asks gets an address of a network:routed subnet, and keeps it in any rack', async () => {
  const { world, network, subnet, port, asking } = await site()
  expect((await port({ host: 'h1' })).fixedIps).toMatchObject([{ subnetId: network.subnetIds[0] }])
  expect((await port({ fixedIps: [{ address: '203.0.113.9' }] })).fixedIps).toMatchObject([{ subnetId: subnet.id }])

  const { id, fixedIps, ...first } = await port({ host: 'h1', fixedIps: asking })
  expect(first).toMatchObject({ segmentId: null, boundSegmentId: network.segmentIds[0] })
  expect(hostsOf(await portCandidates(world.admin, id))).toEqual(['h1', 'h2'])
  expect(await updatePort(world.admin, id, { host: 'h2' })).toMatchObject({
    fixedIps,
    boundSegmentId: network.segmentIds[1],
  })
})

test("beside an address of a rack, the rack's pins the port", async () => {
  const { world, network, port, asking } = await site()
  const later = await network.subnet('10.2.1.0/24', { segmentId: network.segmentIds[1] })
  const { id, segmentId } = await port({ fixedIps: [...asking, { subnetId: later.id }] })
  expect(segmentId).toBe(network.segmentIds[1])
  expect(await outcome(updatePort(world.admin, id, { host: 'h1' }))).toBe('host_cannot_reach_addresses')
})

test('its other service types say who may ask', async () => {
  const { port, asking } = await site({ serviceTypes: ['network:routed', 'network:floatingip'] })
  expect(await outcome(port({ fixedIps: asking }))).toBe('invalid_fixed_ip')
  expect(await outcome(port({ fixedIps: asking, deviceOwner: 'network:floatingip' }))).toBe('ok')
})

test('with SLAAC too, a port has its address only while it asks for it', async () => {
  const { world, network, port } = await site()
  const slaac = await network.subnet('2001:db8::/64', { ...UNPINNED, dhcp: true, ipv6AddressMode: 'slaac' })
  const rack = { subnetId: network.subnetIds[0] }
  const { id, fixedIps } = await port({ host: 'h1', fixedIps: [rack, { subnetId: slaac.id }] })
  expect(fixedIps).toMatchObject([rack, { subnetId: slaac.id }])
  expect((await updatePort(world.admin, id, { fixedIps })).fixedIps).toEqual(fixedIps)
  expect((await updatePort(world.admin, id, { fixedIps: [rack] })).fixedIps).toMatchObject([rack])
})

test("it is no part of any rack's inventory, and makes no full rack a candidate", async () => {
  const { world, network } = await site()
  await updateSubnet(world.admin, network.subnetIds[0], { pools: [] })
  const totals = (await networkAggregates(world.admin, network.id)).map(({ inventory }) => inventory[4].total)
  expect(totals.sort()).toEqual([0n, 253n])
  expect(hostsOf(await networkCandidates(world.admin, network.id))).toEqual(['h2'])
})

test("every rack's DHCP servers serve it", async () => {
  const { world, port, asking } = await site({ dhcp: true })
  const { id } = await port({ fixedIps: asking })
  for (const n of [1, 2]) {
    await dhcpHost(world, `h${n}`, [`rack${n}`])
    const [server] = await collect(listDhcpServers(world.admin, `h${n}`))
    expect(server.subnets.map(({ cidr }) => cidr)).toEqual([`10.${n}.0.0/24`, '203.0.113.0/24'])
    expect(await collect(listLeases(world.admin, `h${n}`, server.port.id, {}))).toContainEqual(
      expect.objectContaining({ id }),
    )
  }
})

test('it names no segment, and is the only exception to all or none', async () => {
  const { world, network, subnet } = await site()
  const [segmentId] = network.segmentIds
  expect([
    await outcome(network.subnet('10.9.0.0/24', { ...UNPINNED, segmentId })),
    await outcome(updateSubnet(world.admin, network.subnetIds[0], UNPINNED)),
    await outcome(updateSubnet(world.admin, subnet.id, { serviceTypes: [] })),
    await outcome(network.subnet('10.9.0.0/24')),
  ]).toEqual(['invalid_subnet', 'invalid_subnet', 'subnets_mixed', 'subnets_mixed'])
})

test('it may come first, and does not keep a network from becoming routed', async () => {
  const world = await createWorld()
  const network = await racks(world, 1)
  await network.subnet('203.0.113.0/24', UNPINNED)
  const { id } = await network.subnet('10.1.0.0/24')
  expect(await outcome(updateSubnet(world.admin, id, { segmentId: network.segmentIds[0] }))).toBe('ok')
})
