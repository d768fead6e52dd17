import { describe, expect, test } from 'vitest'
import { loadsOf } from '../../../core/dhcp/model.ts'
import { assignDhcp, dhcpHostsOf, unassignDhcp, zonesOfNetwork } from '../../../core/dhcp/pinning.ts'
import { scheduleDhcp } from '../../../core/dhcp/schedule.ts'
import { deleteHost, reportHost, updateHost } from '../../../core/hosts/reports.ts'
import { deleteNetwork } from '../../../core/network/networks.ts'
import { createPort, deletePort } from '../../../core/network/ports/ports.ts'
import { deleteSegment, updateSegment } from '../../../core/network/segments/segments.ts'
import { deleteSubnet, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { getQuotas, setQuotas } from '../../../core/platform/quota/quotas.ts'
import { plainNetwork } from '../../support/network.ts'
import { settle, sweep } from '../../support/worker.ts'
import { ADMIN, createWorld, type World } from '../../support/world.ts'
import { callsOf, dhcpHost, dhcpPorts, host, PROJECT, racks, routed, servers } from '../hosts/site.ts'

const SILENCE_MS = 76_000

async function schedulerRows(world: World) {
  return (await world.rows()).filter(({ pk }) => /^dhcp_(group|pin)/.test(pk))
}

/** Lets every host fall silent but these. */
async function outlive(world: World, ...survivors: string[]) {
  for (const _third of [1, 2, 3]) {
    world.advance(SILENCE_MS / 3)
    for (const name of survivors) await reportHost(world.admin, name)
  }
  await sweep(world)
}

describe('placing servers', () => {
  test('each segment gets a server from the hosts that reach it, within the request', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1'])
    await dhcpHost(world, 'h2', ['rack2'])
    await host(world, 'no-dhcp', ['rack3'])
    const network = await routed(world, 3)
    expect(await dhcpPorts(world, network.id)).toMatchObject([
      { host: 'h1', projectId: PROJECT, fixedIps: [{ subnetId: network.subnetIds[0] }] },
      { host: 'h2', projectId: PROJECT, fixedIps: [{ subnetId: network.subnetIds[1] }] },
    ])
  })

  test.each([
    ['10.0.0.0/28', '10.0.0.2', '10.0.0.3', '10.0.0.4'],
    ['10.0.0.0/16', '10.0.0.2', '10.0.0.3', '10.0.0.4'],
    ['fd00::/64', 'fd00::2', 'fd00::3', 'fd00::4'],
  ])('on %s servers take the lowest free addresses, out of the way of fixed ones', async (cidr, first, fixed, next) => {
    const world = await createWorld()
    await world.configure({ dhcp: { agents_per_segment: '2' } })
    for (const name of ['h1', 'h2']) await reportHost(world.admin, name, { tunnelTypes: ['vxlan'], dhcp: true })
    const { networkId, subnet } = await plainNetwork(world.admin, cidr, { gateway: cidr.replace(/0?\/\d+/, '1') })
    await createPort(world.admin, { networkId, fixedIps: [{ address: fixed }] })
    await updateSubnet(world.admin, subnet.id, { dhcp: true })
    const held = (await dhcpPorts(world, networkId)).map((port) => port.fixedIps[0].address)
    expect(held.sort()).toEqual([first, next])
  })

  test('a host on two racks runs a server on each', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1', 'rack2'])
    const network = await routed(world, 2)
    const ports = await dhcpPorts(world, network.id)
    expect(ports.map((port) => port.segmentId).sort()).toEqual(network.segmentIds.toSorted())
  })

  test('a network that is not routed gets the configured number in all, in different zones', async () => {
    const world = await createWorld()
    await world.configure({ dhcp: { agents_per_segment: '2' } })
    for (const name of ['a1', 'a2', 'a3']) await dhcpHost(world, name, ['rack1'], { zone: 'a' })
    await dhcpHost(world, 'b1', ['rack2'], { zone: 'b' })
    const network = await racks(world, 2)
    await network.subnet('10.0.0.0/24')
    expect(await servers(world, network.id)).toEqual([expect.stringMatching(/^a/), 'b1'])
    expect(await zonesOfNetwork(world.admin, await getTopology(world.admin, network.id))).toEqual(['a', 'b'])
  })

  test('the least loaded host is chosen, unless the network hints at a zone', async () => {
    const world = await createWorld()
    for (const name of ['h1', 'h2', 'h3']) await dhcpHost(world, name, ['rack1'], { zone: `zone-${name}` })
    for (let n = 0; n < 6; n++) await routed(world, 1)
    expect(await loadsOf(world.admin, ['h1', 'h2', 'h3'])).toEqual([2, 2, 2])
    for (let n = 0; n < 2; n++) await (await racks(world, 1, { zoneHints: ['zone-h2'] })).subnet('10.0.0.0/24')
    expect(await loadsOf(world.admin, ['h1', 'h2', 'h3'])).toEqual([2, 4, 2])
  })

  test('a server has an address on each DHCP subnet of either family, whatever its service types and the quota', async () => {
    const world = await createWorld()
    await setQuotas(world.admin, PROJECT, { port: 0 })
    await dhcpHost(world, 'h1', ['rack1'])
    const network = await racks(world, 1)
    const [segmentId] = network.segmentIds
    const served = [
      await network.subnet('2001:db8:1::/64', { segmentId, ipv6AddressMode: 'slaac', ipv6RaMode: 'slaac' }),
      await network.subnet('10.1.0.0/24', { segmentId, serviceTypes: ['compute:nova'] }),
      await network.subnet('2001:db8:2::/64', { segmentId, ipv6AddressMode: 'dhcpv6-stateful' }),
    ]
    await network.subnet('10.2.0.0/24', { segmentId, dhcp: false })
    const [port, ...others] = await dhcpPorts(world, network.id)
    expect([port.fixedIps.map((ip) => ip.subnetId).sort(), others]).toEqual([served.map(({ id }) => id).sort(), []])
    expect((await getQuotas(world.admin, PROJECT)).port.used).toBe(0)
  })

  test('a server on more subnets than one transaction holds comes and goes', async () => {
    const world = await createWorld()
    const network = await racks(world, 1)
    for (let n = 0; n < 60; n++) await network.subnet(`10.${n}.0.0/24`)
    await dhcpHost(world, 'h1', ['rack1'])
    expect((await dhcpPorts(world, network.id))[0].fixedIps).toHaveLength(60)
    await updateSegment(world.admin, network.segmentIds[0], { dhcp: false })
    expect(await dhcpPorts(world, network.id)).toEqual([])
    await updateSegment(world.admin, network.segmentIds[0], { dhcp: true })
    await deleteNetwork(world.admin, network.id)
    await settle(world)
    expect((await world.rows()).filter(({ pk }) => /^(port|dhcp_group|task)/.test(pk))).toEqual([])
  })

  test('a full subnet fails nothing, and the server gets the first address that comes free', async () => {
    const world = await createWorld()
    const network = await racks(world, 1)
    await network.subnet('10.0.0.0/30')
    const squatter = await createPort(world.admin, { networkId: network.id })
    await dhcpHost(world, 'h1', ['rack1'])
    expect(await dhcpPorts(world, network.id)).toEqual([])
    await network.subnet('10.1.0.0/30')
    expect((await dhcpPorts(world, network.id))[0].fixedIps).toMatchObject([{ address: '10.1.0.2' }])
    await deletePort(world.admin, squatter.id)
    await sweep(world)
    const [port] = await dhcpPorts(world, network.id)
    expect(port.fixedIps.map((ip) => ip.address).sort()).toEqual(['10.0.0.2', '10.1.0.2'])
  })

  test('racing schedulers and arriving hosts never place too many', async () => {
    const world = await createWorld()
    await world.configure({ dhcp: { agents_per_segment: '2' } })
    const network = await routed(world, 2)
    const names = ['h1', 'h2', 'h3', 'h4', 'h5']
    const report = { dhcp: true, bridgeMappings: { rack1: 'br1', rack2: 'br2' } }
    await Promise.all(
      names.flatMap((name) => [
        reportHost(world.as(ADMIN, world.instance()), name, report),
        scheduleDhcp(world.as(ADMIN, world.instance()), network.id),
      ]),
    )
    const ports = await dhcpPorts(world, network.id)
    for (const id of network.segmentIds) {
      expect(new Set(ports.filter((port) => port.segmentId === id).map((port) => port.host)).size).toBe(2)
    }
    expect([ports.length, (await loadsOf(world.admin, names)).reduce((a, b) => a + b)]).toEqual([4, 4])
  })

  test('with nothing to change it writes nothing, and its reads do not grow with the hosts', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h0', ['rack1', 'rack2'])
    const network = await routed(world, 2)
    const before = await callsOf(world, () => scheduleDhcp(world.admin, network.id))
    for (let n = 1; n < 40; n++) await dhcpHost(world, `h${n}`, ['rack1'])
    const after = await callsOf(world, () => scheduleDhcp(world.admin, network.id))
    expect(after.filter((call) => call.operation === 'TransactWriteItems')).toEqual([])
    expect(after.length).toBeLessThanOrEqual(before.length + 1)
    expect(after.length).toBeLessThan(10)
  })
})

describe('following hosts', () => {
  test('racks that wait for a host are not searched again, until one of theirs appears', async () => {
    const world = await createWorld()
    const network = await routed(world, 12)
    expect((await callsOf(world, () => scheduleDhcp(world.admin, network.id))).length).toBeLessThan(10)
    await dhcpHost(world, 'h7', ['rack7'])
    expect(await servers(world, network.id)).toEqual(['h7'])
  })

  async function servedByFirst() {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1'])
    const network = await routed(world, 1)
    const [{ id, mac, fixedIps }] = await dhcpPorts(world, network.id)
    return { world, network, same: { id, mac, fixedIps } }
  }

  test('a host that appears fills a gap within its report', async () => {
    const world = await createWorld()
    const network = await routed(world, 2)
    await dhcpHost(world, 'h2', ['rack2'])
    expect(await servers(world, network.id)).toEqual(['h2'])
  })

  test("a silent host's successor takes over its port, and keeps it when the host returns", async () => {
    const { world, network, same } = await servedByFirst()
    await dhcpHost(world, 'h2', ['rack1'])
    for (const _half of [1, 2]) {
      world.advance(30_000)
      await reportHost(world.admin, 'h2')
    }
    await sweep(world)
    expect(await servers(world, network.id)).toEqual(['h1'])
    await outlive(world, 'h2')
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ ...same, host: 'h2' }])
    await reportHost(world.admin, 'h1')
    expect(await servers(world, network.id)).toEqual(['h2'])
  })

  test('a silent host keeps its server until a successor appears or wakes', async () => {
    const { world, network, same } = await servedByFirst()
    await dhcpHost(world, 'h2', ['rack1'])
    await host(world, 'bystander', ['rack9'])
    await outlive(world, 'bystander')
    expect(await servers(world, network.id)).toEqual(['h1'])
    await reportHost(world.admin, 'h2')
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ ...same, host: 'h2' }])
  })

  test.each([
    ['disabled', (world) => updateHost(world.admin, 'h1', { enabled: false })],
    ['deleted', (world) => deleteHost(world.admin, 'h1')],
    ['moved to another rack', (world) => host(world, 'h1', ['rack9'])],
    ['done with DHCP', (world) => reportHost(world.admin, 'h1', { dhcp: false })],
  ])('a host that is %s loses its server at once, and the address waits for the next', async (_, change) => {
    const { world, network, same } = await servedByFirst()
    await change(world)
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ ...same, host: '', deviceId: 'reserved_dhcp_port' }])
    expect((await world.rows()).filter(({ pk }) => pk.startsWith('dhcp_load'))).toEqual([])
    await dhcpHost(world, 'h2', ['rack1'])
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ ...same, host: 'h2' }])
  })

  test('the sweep reads no network while nothing has happened', async () => {
    const { world } = await servedByFirst()
    await sweep(world)
    const few = await callsOf(world, () => sweep(world))
    for (let n = 0; n < 10; n++) await routed(world, 1)
    await sweep(world)
    expect((await callsOf(world, () => sweep(world))).length).toBeLessThanOrEqual(few.length + 1)
  })

  test('a new number of agents reaches the networks that exist', async () => {
    const { world, network, same } = await servedByFirst()
    await dhcpHost(world, 'h2', ['rack1'])
    await world.configure({ dhcp: { agents_per_segment: '2' } })
    await sweep(world, { retries: true })
    expect(await dhcpPorts(world, network.id)).toMatchObject([same, { host: 'h2' }])
    await world.configure({ dhcp: { agents_per_segment: '0' } })
    await sweep(world, { retries: true })
    expect([await dhcpPorts(world, network.id), await schedulerRows(world)]).toEqual([[], []])
  })

  test('a server whose port was deleted gets another', async () => {
    const { world, network, same } = await servedByFirst()
    await deletePort(world.admin, same.id)
    await settle(world)
    expect(await servers(world, network.id)).toEqual(['h1'])
  })

  test('an admin moves a server by hand, in either order', async () => {
    const { world, network, same } = await servedByFirst()
    await dhcpHost(world, 'h2', ['rack1'])
    await unassignDhcp(world.admin, 'h1', network.id)
    await settle(world)
    expect(await dhcpHostsOf(world.admin, network.id)).toEqual([])
    await assignDhcp(world.admin, 'h2', network.id)
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ ...same, host: 'h2' }])

    await assignDhcp(world.admin, 'h1', network.id)
    await scheduleDhcp(world.admin, network.id)
    expect(await servers(world, network.id)).toEqual(['h1', 'h2'])
    await unassignDhcp(world.admin, 'h2', network.id)
    expect(await servers(world, network.id)).toEqual(['h1'])
  })
})

describe('following the topology', () => {
  test('DHCP can be switched off for one segment, or one subnet', async () => {
    const world = await createWorld()
    for (const n of [1, 2, 3]) await dhcpHost(world, `h${n}`, [`rack${n}`])
    const network = await routed(world, 3)
    await updateSegment(world.admin, network.segmentIds[0], { dhcp: false })
    await updateSubnet(world.admin, network.subnetIds[1], { dhcp: false })
    expect(await servers(world, network.id)).toEqual(['h3'])
  })

  test('a network that becomes routed keeps its server', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1'])
    const network = await racks(world, 1)
    const subnet = await network.subnet('10.0.0.0/24')
    const [{ id, fixedIps }] = await dhcpPorts(world, network.id)
    await updateSubnet(world.admin, subnet.id, { segmentId: network.segmentIds[0] })
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ id, fixedIps, host: 'h1' }])
  })

  test('a subnet with a DHCP port and then its segment are deleted back to back', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1'])
    const network = await routed(world, 1)
    await deleteSubnet(world.admin, network.subnetIds[0])
    await deleteSegment(world.admin, network.segmentIds[0])
    expect([await dhcpPorts(world, network.id), await schedulerRows(world)]).toEqual([[], []])
  })

  test('a server whose segment is deleted goes on through another', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1', 'rack2'])
    const network = await racks(world, 2)
    await network.subnet('10.0.0.0/24')
    const [{ id, boundSegmentId }] = await dhcpPorts(world, network.id)
    await deleteSegment(world.admin, boundSegmentId)
    const other = network.segmentIds.find((segmentId) => segmentId !== boundSegmentId)
    expect(await dhcpPorts(world, network.id)).toMatchObject([{ id, host: 'h1', boundSegmentId: other }])
  })

  test('nothing is left of a deleted network', async () => {
    const world = await createWorld()
    await dhcpHost(world, 'h1', ['rack1'])
    await dhcpHost(world, 'h2', ['rack9'])
    const [network, bare] = [await routed(world, 2), await racks(world, 1)]
    for (const { id } of [network, bare]) {
      await assignDhcp(world.admin, 'h2', id)
      await deleteNetwork(world.admin, id)
    }
    await settle(world)
    expect([await schedulerRows(world), await loadsOf(world.admin, ['h1'])]).toEqual([[], [0]])
  })
})
