import { expect, test } from 'vitest'
import { SETTLING_MS } from '../../../core/hosts/fabric-cache.ts'
import { deleteHost, updateHost } from '../../../core/hosts/reports.ts'
import { createNetwork, updateNetwork } from '../../../core/network/networks.ts'
import { createPort } from '../../../core/network/ports/ports.ts'
import { createSegment } from '../../../core/network/segments/segments.ts'
import { createSubnet, listSubnets, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { networkCandidates } from '../../../core/placement/candidates.ts'
import { createContext } from '../../../core/platform/context.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { openApi } from '../../support/api.ts'
import { migrate, settle } from '../../support/worker.ts'
import { ADMIN, createWorld } from '../../support/world.ts'
import { callsOf, dhcpHost, host, servers } from '../hosts/site.ts'

/** A routed network with 10.0.N.0/24 and host hN in rack N. */
async function site(racks: number) {
  const world = await createWorld()
  const { id } = (await createNetwork(world.admin, {})).network
  for (let n = 0; n < racks; n++) {
    await dhcpHost(world, `h${n}`, [`rack${n}`])
    const segment = await createSegment(world.admin, { networkId: id, type: 'flat', physicalNetwork: `rack${n}` })
    await createSubnet(world.admin, { networkId: id, segmentId: segment.id, family: 4, cidr: `10.0.${n}.0/24` })
  }
  const units = async (work, field = 'readUnits') =>
    (await callsOf(world, work)).reduce((sum, call) => sum + call[field], 0)
  const elsewhere = () => createContext({ ...world.runtime }, ADMIN)
  return { world, id, units, elsewhere }
}

test("disabling a host moves its rack's server, and reads no other rack", async () => {
  const costs = []
  for (const racks of [3, 20]) {
    const { world, id, units } = await site(racks)
    await dhcpHost(world, 'spare', ['rack1'])
    costs.push(await units(() => updateHost(world.admin, 'h1', { enabled: false })))
    expect(await servers(world, id)).not.toContain('h1')
    expect(await servers(world, id)).toContain('spare')
  }
  expect(costs[1]).toBeLessThanOrEqual(costs[0] * 1.2)
})

test('a subnet is found by its CIDR, in any spelling, without reading the others', async () => {
  const { world, id, units } = await site(20)
  const find = async () => (await collect(listSubnets(world.admin, { cidr: ['10.0.7.0/24'] }))).map(({ cidr }) => cidr)
  expect(await find()).toEqual(['10.0.7.0/24'])
  await migrate(world)
  expect(await find()).toEqual(['10.0.7.0/24'])
  expect(await units(find)).toBeLessThanOrEqual(4)

  const segmentId = (await getTopology(world.admin, id)).segments[1].id
  await createSubnet(world.admin, { networkId: id, segmentId, family: 6, cidr: '2001:db8::/64' })
  const { body } = await openApi(world).as(ADMIN).get('/network/v2.0/subnets?cidr=2001:DB8:0::/64&cidr=nonsense')
  expect(body.subnets).toMatchObject([{ cidr: '2001:db8::/64' }])
})

test('new labels take no lock, and every instance shows them', async () => {
  const { world, id, units, elsewhere } = await site(2)
  const other = elsewhere()
  await Promise.all(Array.from({ length: 8 }, () => createPort(elsewhere(), { networkId: id, host: 'h1' })))
  const [subnet] = (await getTopology(other, id)).subnets
  expect(await units(() => updateNetwork(world.admin, id, { description: 'new' }), 'writeUnits')).toBeLessThan(8)
  expect(await units(() => updateSubnet(world.admin, subnet.id, { tags: ['new'] }), 'writeUnits')).toBeLessThan(8)
  expect(await getTopology(other, id)).toMatchObject({
    network: { description: 'new' },
    subnets: [{ tags: ['new'] }, {}],
  })
  expect(await units(() => updateNetwork(world.admin, id, { name: 'x', mtu: 1400 }), 'writeUnits')).toBeGreaterThan(64)
})

test('candidates read no host while none changes, and show each change at once', async () => {
  const { world, id, elsewhere } = await site(3)
  await settle(world)
  const other = elsewhere()
  const names = async () => (await networkCandidates(other, id)).flatMap(({ hosts }) => hosts.map(({ name }) => name))
  const changes = [
    [() => updateHost(world.admin, 'h0', { enabled: false }), ['h1', 'h2']],
    [() => host(world, 'h3', ['rack2']), ['h1', 'h2', 'h3']],
    [() => deleteHost(world.admin, 'h1'), ['h2', 'h3']],
  ]
  for (const [change, expected] of changes) {
    world.advance(SETTLING_MS + 1)
    const [first, second] = [await callsOf(world, names), await callsOf(world, names)]
    expect(first.length - second.length).toBeGreaterThanOrEqual(4)
    await change()
    expect(await names()).toEqual(expected)
  }
})
