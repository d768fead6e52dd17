import { describe, expect, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { createNetwork } from '../../../core/network/networks.ts'
import { createPort, getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { createSegment, deleteSegment } from '../../../core/network/segments/segments.ts'
import { deleteSubnet, getSubnet, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology, isRouted } from '../../../core/network/topology/topology.ts'
import { addSubnet, outcome, plainNetwork, routedNetwork } from '../../support/network.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'

const SLAAC = { dhcp: true, ipv6AddressMode: 'slaac' } as const
const addresses = (port) => port.fixedIps.map((each) => each.address)

async function twoRacks(cidrs = ['10.1.0.0/24', '10.2.0.0/24']) {
  const world = await createWorld()
  return { world, ...(await routedNetwork(world.admin, cidrs)) }
}

describe('a port on a routed network', () => {
  test('gets no address until it is bound, and then one of its rack', async () => {
    const { world, networkId, segments } = await twoRacks()
    const port = await createPort(world.admin, { networkId })
    expect(port).toMatchObject({ allocation: 'deferred', fixedIps: [], segmentId: null })
    const bound = await updatePort(world.admin, port.id, { host: 'h2' })
    expect(bound).toMatchObject({ allocation: 'deferred', segmentId: segments[1].id, boundSegmentId: segments[1].id })
    expect(addresses(bound)).toEqual([expect.stringMatching(/^10\.2\.0\./)])
    expect(await getPort(world.admin, port.id)).toEqual(bound)
  })

  test('is pinned by a named address, and a refused binding changes nothing', async () => {
    const { world, networkId, segments } = await twoRacks()
    const port = await createPort(world.admin, { networkId, fixedIps: [{ address: '10.1.0.9' }] })
    expect(port.segmentId).toBe(segments[0].id)
    expect(await outcome(updatePort(world.admin, port.id, { host: 'h2', name: 'x' }))).toBe(
      'host_cannot_reach_addresses',
    )
    expect(await outcome(updatePort(world.admin, port.id, { host: 'nowhere' }))).toBe('host_not_connected')
    expect(await getPort(world.admin, port.id)).toEqual(port)
  })

  test("cannot be given another rack's address while it is bound", async () => {
    const { world, networkId, subnets } = await twoRacks()
    const port = await createPort(world.admin, { networkId, host: 'h1' })
    const change = (fixedIps) => outcome(updatePort(world.admin, port.id, { fixedIps }))
    expect(await change([{ address: '10.2.0.9' }])).toBe('address_not_on_network')
    expect(await change([{ subnetId: subnets[1].id }])).toBe('invalid_fixed_ip')
    expect(await change(subnets.map(({ id }) => ({ subnetId: id })))).toBe('invalid_fixed_ip')
  })

  test('moves rack in one change that names the host and the subnet', async () => {
    const { world, networkId, subnets } = await twoRacks()
    const port = await createPort(world.admin, { networkId, host: 'h1' })
    const moved = await updatePort(world.admin, port.id, { host: 'h2', fixedIps: [{ subnetId: subnets[1].id }] })
    expect(addresses(moved)).toEqual([expect.stringMatching(/^10\.2\.0\./)])
    expect(await outcome(deleteSubnet(world.admin, subnets[0].id))).toBe('ok')
  })

  test('that asked for no address gets none when it is bound', async () => {
    const { world, networkId, segments } = await twoRacks()
    await addSubnet(world.admin, networkId, '2001:db8:1::/64', { ...SLAAC, segmentId: segments[0].id })
    const port = await createPort(world.admin, { networkId, fixedIps: [] })
    expect(await updatePort(world.admin, port.id, { host: 'h1' })).toMatchObject({ allocation: 'none', fixedIps: [] })
  })

  test("draws from a host's second segment when the first is full, with all its addresses from that one", async () => {
    const { world, networkId, segments } = await twoRacks(['10.1.0.0/30', '10.2.0.0/30'])
    for (const n of [0, 1])
      await addSubnet(world.admin, networkId, `2001:db8:${n + 1}::/64`, { segmentId: segments[n].id })
    await reportHost(world.admin, 'both', { bridgeMappings: { rack1: 'a', rack2: 'b' } })
    await createPort(world.admin, { networkId, host: 'h1' })
    const port = await createPort(world.admin, { networkId, host: 'both' })
    expect(addresses(port)).toEqual(['10.2.0.2', expect.stringMatching(/^2001:db8:2::/)])
    expect(await outcome(createPort(world.admin, { networkId, host: 'both' }))).toBe('addresses_exhausted')
  })

  test("is bound by the host's latest report, on an instance that has seen an older one", async () => {
    const { world, networkId } = await twoRacks()
    await createPort(world.admin, { networkId, host: 'h1' })
    await reportHost(world.as(ADMIN, world.instance()), 'h1', { bridgeMappings: { rack2: 'br-ex' } })
    expect(addresses(await createPort(world.admin, { networkId, host: 'h1' }))[0]).toMatch(/^10\.2\.0\./)
  })

  test('can be made by a member, but only bound by an admin', async () => {
    const { world, networkId } = await twoRacks()
    const ctx = world.as(member('p1'))
    const port = await createPort(ctx, { networkId })
    expect(await outcome(updatePort(ctx, port.id, { host: 'h1' }))).toBe('forbidden')
    expect(await outcome(createPort(ctx, { networkId, fixedIps: [{ address: '10.1.0.9' }] }))).toBe('forbidden')
    expect(await outcome(getPort(world.as(member('p2')), port.id))).toBe('port_not_found')
  })
})

describe('subnets and segments', () => {
  test('a one-segment network becomes routed with its ports intact', async () => {
    const world = await createWorld()
    const { networkId, subnet } = await plainNetwork(world.admin, '10.0.0.0/24')
    const port = await createPort(world.admin, { networkId })
    const [segment] = (await getTopology(world.admin, networkId)).segments
    await updateSubnet(world.admin, subnet.id, { segmentId: segment.id })
    expect(isRouted(await getTopology(world.admin, networkId))).toBe(true)
    expect(await getPort(world.admin, port.id)).toEqual({ ...port, segmentId: segment.id })
  })

  test('either every subnet names a segment, or none does', async () => {
    const { world, networkId } = await twoRacks()
    expect(await outcome(addSubnet(world.admin, networkId, '10.3.0.0/24'))).toBe('subnets_mixed')
  })

  test('each subnet has routes to the other segments, which a client may send back', async () => {
    const { world, subnets } = await twoRacks()
    const { hostRoutes } = await getSubnet(world.admin, subnets[0].id)
    expect(hostRoutes).toEqual([{ destination: '10.2.0.0/24', nexthop: '10.1.0.1' }])
    const own = { destination: '192.0.2.0/24', nexthop: '10.1.0.2' }
    await updateSubnet(world.admin, subnets[0].id, { hostRoutes: [...hostRoutes, own] })
    await deleteSubnet(world.admin, subnets[1].id)
    expect((await getSubnet(world.admin, subnets[0].id)).hostRoutes).toEqual([own])
  })

  test('a new SLAAC subnet reaches the ports of its own rack only, and leaves them when it goes', async () => {
    const { world, networkId, segments } = await twoRacks()
    const mac = 'fa:16:3e:12:34:56'
    const made = []
    for (const fields of [{ host: 'h1', mac }, { host: 'h2' }, {}])
      made.push(await createPort(world.admin, { networkId, ...fields }))
    const slaac = await addSubnet(world.admin, networkId, '2001:db8::/64', { ...SLAAC, segmentId: segments[0].id })
    const now = () => Promise.all(made.map(async ({ id }) => addresses(await getPort(world.admin, id))))
    expect(await now()).toEqual([[...addresses(made[0]), '2001:db8::f816:3eff:fe12:3456'], addresses(made[1]), []])
    await deleteSubnet(world.admin, slaac.id)
    expect(await now()).toEqual(made.map(addresses))
    expect((await world.rows()).filter(({ sk }) => sk.includes(slaac.id))).toEqual([])
  })

  test('a subnet with a DHCP port, and then its segment, can be deleted back to back', async () => {
    const { world, networkId, segments, subnets } = await twoRacks()
    await createPort(world.admin, { networkId, host: 'h1', deviceOwner: 'network:dhcp' })
    await deleteSubnet(world.admin, subnets[0].id)
    await deleteSegment(world.admin, segments[0].id)
    expect((await getTopology(world.admin, networkId)).segments).toEqual([segments[1]])
  })

  test('a VLAN has one holder on its physical network, and is free once its segment has gone', async () => {
    const world = await createWorld()
    const vlan = { type: 'vlan', physicalNetwork: 'rack1', segmentationId: 100 } as const
    const creates = [1, 2, 3].map(() => createNetwork(world.as(ADMIN, world.instance()), { segments: [vlan] }))
    expect((await Promise.all(creates.map(outcome))).sort()).toEqual(['ok', 'vlan_in_use', 'vlan_in_use'])
    const { network, segments } = await Promise.any(creates)
    await deleteSegment(world.admin, segments[0].id)
    expect(await createSegment(world.admin, { networkId: network.id, ...vlan })).toMatchObject(vlan)
  })
})
