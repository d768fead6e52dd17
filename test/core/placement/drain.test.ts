import { expect, test } from 'vitest'
import { createPort, getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { openApi } from '../../support/api.ts'
import { plainNetwork } from '../../support/network.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { dhcpHost, dhcpPorts, host, routed } from '../hosts/site.ts'

const DRAINED = { code: 'addresses_exhausted', message: expect.stringContaining('drained') }

/** Two racks, with h1 and h1b in the first and h2 in the second. */
async function site() {
  const world = await createWorld()
  const client = await openApi(world).client()
  for (const name of ['h1', 'h1b', 'h2']) await host(world, name, [`rack${name[1]}`])
  const network = await routed(world, 2)
  const [rack] = network.segmentIds
  return {
    ...{ world, client, network, rack },
    port: (more = {}) => createPort(world.admin, { networkId: network.id, ...more }),
    candidates: async () => (await client.hosts.networkCandidates(network.id)).hosts,
  }
}

test('a drained rack takes no new port, on any instance, until the drain is undone', async () => {
  const { world, client, network, rack, port, candidates } = await site()
  const other = world.as(world.admin.caller, world.instance())
  const deferred = await createPort(other, { networkId: network.id })
  await client.drains.start('segment', rack)
  await network.subnet('10.1.1.0/24', { segmentId: rack })

  expect(await candidates()).toEqual(['h2'])
  expect((await client.hosts.portCandidates(deferred.id)).hosts).toEqual(['h2'])
  await expect(updatePort(other, deferred.id, { host: 'h1' })).rejects.toMatchObject(DRAINED)
  await expect(port({ fixedIps: [{ subnetId: network.subnetIds[0] }] })).rejects.toMatchObject(DRAINED)
  await host(world, 'both', ['rack1', 'rack2'])
  expect((await port({ host: 'both' })).segmentId).toBe(network.segmentIds[1])
  expect((await port({ fixedIps: [{ address: '10.1.0.9' }] })).segmentId).toBe(rack)

  await client.drains.undo('segment', rack)
  expect(await candidates()).toEqual(['both', 'h1', 'h1b', 'h2'])
  expect((await updatePort(other, deferred.id, { host: 'h1' })).segmentId).toBe(rack)
})

test('its ports keep their addresses, move within it, and get new DHCP servers', async () => {
  const { world, client, network, rack, port } = await site()
  const { id, fixedIps } = await port({ host: 'h1' })
  await client.drains.start('segment', rack)

  expect((await client.hosts.portCandidates(id)).hosts).toEqual(['h1', 'h1b'])
  const moved = await updatePort(world.admin, id, { host: 'h1b', fixedIps: [{ subnetId: network.subnetIds[0] }] })
  expect(moved).toMatchObject({ host: 'h1b', fixedIps })
  await dhcpHost(world, 'h1', ['rack1'])
  expect(await dhcpPorts(world, network.id)).toMatchObject([{ host: 'h1', segmentId: rack }])
})

test('it shows the ports that are left, but not its DHCP servers', async () => {
  const { world, client, network, rack, port } = await site()
  await dhcpHost(world, 'h1', ['rack1'])
  const left = [await port({ host: 'h1' }), await port({ fixedIps: [{ address: '10.1.0.9' }] })]
  const bare = await port({ host: 'h1b', fixedIps: [] })
  await port({ host: 'h2' })
  const ids = async (...asked) => (await client.drains.get(...asked)).ports.map(({ id }) => id)

  expect(await client.drains.start('segment', rack)).toMatchObject({
    name: 'rack1',
    drained: true,
    subnets: [{ cidr: '10.1.0.0/24', drained: true, held: 2 }],
  })
  expect(await ids('segment', rack)).toEqual([...left, bare].map(({ id }) => id).sort())
  expect(await ids('subnet', network.subnetIds[0])).toEqual(left.map(({ id }) => id).sort())
  expect(await ids('segment', rack, 1)).toHaveLength(1)
})

test("a drained subnet leaves the rack's others in use, and outlasts the rack's own drain", async () => {
  const { client, network, rack, port, candidates } = await site()
  const spare = await network.subnet('10.1.1.0/30', { segmentId: rack })
  await client.drains.start('subnet', network.subnetIds[0])
  await client.drains.start('segment', rack)
  await client.drains.undo('segment', rack)

  expect((await port({ host: 'h1' })).fixedIps).toMatchObject([{ subnetId: spare.id }])
  expect(await candidates()).toEqual(['h2'])
  expect((await client.hosts.aggregates(network.id)).find(({ id }) => id === rack)).toMatchObject({
    drained: false,
    drained_subnets: [network.subnetIds[0]],
  })
})

test('no port loses a family to a drain', async () => {
  const { client, network, rack, port, candidates } = await site()
  const slaac = await network.subnet('2001:db8::/64', { segmentId: rack, ipv6AddressMode: 'slaac' })
  for (const id of [slaac.id, network.subnetIds[0]]) {
    await client.drains.start('subnet', id)
    expect(await candidates()).toEqual(['h2'])
    await expect(port({ host: 'h1' })).rejects.toMatchObject(DRAINED)
    await client.drains.undo('subnet', id)
  }
})

test('a port that missed a drained SLAAC subnet gets its address when the drain is undone', async () => {
  const { world, client, network, rack, port } = await site()
  const slaac = (cidr: string) => network.subnet(cidr, { segmentId: rack, ipv6AddressMode: 'slaac' })
  const [old] = [await slaac('2001:db8:1::/64'), await slaac('2001:db8:2::/64')]
  await client.drains.start('subnet', old.id)
  const { id, fixedIps } = await port({ host: 'h1' })
  await client.drains.undo('subnet', old.id)
  expect([fixedIps.length, (await getPort(world.admin, id)).fixedIps.length]).toEqual([2, 3])
})

test('a subnet that names no segment is drained with the last of its segments', async () => {
  const { world, client } = await site()
  const segments = [1, 2].map((n) => ({ type: 'flat' as const, physicalNetwork: `rack${n}` }))
  const { networkId } = await plainNetwork(world.admin, '10.9.0.0/24', {}, { segments })
  const [first, second] = await client.segments.list({
    network_id: networkId,
    sort_key: 'physical_network',
    sort_dir: 'asc',
  })
  const inside = await createPort(world.admin, { networkId, host: 'h1' })
  await client.drains.start('segment', first.id)
  const outside = await createPort(world.admin, { networkId, host: 'h2' })
  const hostsFor = async ({ id }) => (await client.hosts.portCandidates(id)).hosts
  expect([await hostsFor(inside), await hostsFor(outside)]).toEqual([['h1', 'h1b', 'h2'], ['h2']])
  expect((await client.drains.get('segment', first.id)).ports).toMatchObject([{ id: inside.id }])

  await client.drains.start('segment', second.id)
  await expect(createPort(world.admin, { networkId })).rejects.toMatchObject(DRAINED)
})

test("a drain is one event however often it is asked for, and shows in Neutron's API", async () => {
  const { world, client, network } = await site()
  const [id] = network.subnetIds
  expect(await client.subnets.get(id)).not.toHaveProperty('drained')
  for (const _ of [1, 2]) await client.drains.start('subnet', id)
  await settle(world)
  world.advance(60_000)

  expect(await client.subnets.get(id)).toMatchObject({ drained: true })
  expect((await openApi(world).admin.get('/v1/events?type=subnet.updated')).body.events).toMatchObject([
    { before: { drained: false }, after: { drained: true } },
  ])
  await expect(client.drains.start('segment', id)).rejects.toMatchObject({ status: 404, code: 'segment_not_found' })
})
