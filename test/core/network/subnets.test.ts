import { expect, test } from 'vitest'
import { inventories } from '../../../core/network/allocation/inventory.ts'
import { createPort, createPorts, deletePort, getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { addSubnet, outcome, plainNetwork } from '../../support/network.ts'
import { createWorld } from '../../support/world.ts'

const inventory = async (world, networkId) => [
  ...(await inventories(world.admin, await getTopology(world.admin, networkId))).values(),
]
const allocate = async (world, networkId) => (await createPort(world.admin, { networkId })).fixedIps[0].address

test.each([
  ['10.0.0.0/24', {}, '10.0.0.1', ['10.0.0.2', '10.0.0.254']],
  ['10.0.0.0/24', { gateway: null }, null, ['10.0.0.1', '10.0.0.254']],
  ['10.0.0.0/24', { gateway: '10.0.0.9' }, '10.0.0.9', ['10.0.0.1', '10.0.0.8', '10.0.0.10', '10.0.0.254']],
  ['10.0.0.0/31', { gateway: null }, null, ['10.0.0.0', '10.0.0.1']],
  ['10.0.0.7/32', {}, '10.0.0.8', ['10.0.0.7', '10.0.0.7']],
  ['255.255.255.255/32', {}, null, ['255.255.255.255', '255.255.255.255']],
  ['2001:db8::/64', {}, '2001:db8::', ['2001:db8::1', '2001:db8::ffff:ffff:ffff:ffff']],
])('%s with %j has the gateway %s', async (cidr, extra, gateway, bounds) => {
  const world = await createWorld()
  const { subnet } = await plainNetwork(world.admin, cidr, extra)
  expect([subnet.gateway, subnet.pools.flatMap(({ start, end }) => [start, end])]).toEqual([gateway, bounds])
})

test.each([
  ['10.0.0.0/31', ['10.0.0.0', '10.0.0.1']],
  ['10.0.0.7/32', ['10.0.0.7']],
])('%s hands out every address it has', async (cidr, all) => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, cidr, { gateway: null })
  expect((await Promise.all(all.map(() => allocate(world, networkId)))).sort()).toEqual(all)
  expect(await outcome(allocate(world, networkId))).toBe('addresses_exhausted')
})

test('a released address rests, unless it is the last one or is asked for by name', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24', {
    pools: [{ start: '10.0.0.2', end: '10.0.0.19' }],
  })
  const made = await createPorts(world.admin, Array(17).fill({ networkId }))
  const [first, second, third] = made.map((port) => port.fixedIps[0].address)
  for (const port of made.slice(0, 3)) {
    await deletePort(world.admin, port.id)
    world.advance(1000)
  }
  expect([first, second, third]).not.toContain(await allocate(world, networkId))
  await createPort(world.admin, { networkId, fixedIps: [{ address: second }] })
  expect(await inventory(world, networkId)).toMatchObject([{ total: 18n, used: 16n, free: 2n, resting: 2n }])
  expect([await allocate(world, networkId), await allocate(world, networkId)]).toEqual([first, third])
})

test('a fresh address of another subnet comes before a resting one', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/30')
  await deletePort(world.admin, (await createPort(world.admin, { networkId })).id)
  await addSubnet(world.admin, networkId, '10.0.1.0/30')
  expect([await allocate(world, networkId), await allocate(world, networkId)]).toEqual(['10.0.1.2', '10.0.0.2'])
})

test("a /64's pools can be reshaped under its ports, and the counts stay exact", async () => {
  const world = await createWorld()
  const { networkId, subnet } = await plainNetwork(world.admin, '2001:db8::/64')
  await createPort(world.admin, { networkId, fixedIps: [{ address: '2001:db8::5' }] })
  expect(await inventory(world, networkId)).toMatchObject([{ total: 2n ** 64n - 1n, used: 1n, free: 2n ** 64n - 2n }])
  await updateSubnet(world.admin, subnet.id, {
    pools: [{ start: '2001:db8::8000:0:0:0', end: '2001:db8::ffff:ffff:ffff:ffff' }],
  })
  expect(await allocate(world, networkId)).toMatch(/^2001:db8:0:0:8000::|^2001:db8::8000:0:0:/)
  expect(await inventory(world, networkId)).toMatchObject([{ total: 2n ** 63n, used: 2n, free: 2n ** 63n - 1n }])
})

test('a SLAAC address follows the MAC, and survives a change that omits it', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '2001:db8::/64', { dhcp: true, ipv6AddressMode: 'slaac' })
  const { id } = await createPort(world.admin, { networkId })
  const port = await updatePort(world.admin, id, { mac: 'fa:16:3e:12:34:56', fixedIps: [] })
  expect(port.fixedIps.map((each) => each.address)).toEqual(['2001:db8::f816:3eff:fe12:3456'])
  expect(await inventory(world, networkId)).toMatchObject([{ used: 1n }])
})

test('a port with more addresses than one transaction can release is still deleted whole', async () => {
  const world = await createWorld()
  const { networkId, subnet } = await plainNetwork(world.admin, '10.0.0.0/24')
  const { id } = await createPort(world.admin, { networkId, fixedIps: [] })
  const all = Array.from({ length: 90 }, (_, n) => ({ subnetId: subnet.id, address: `10.0.0.${n + 2}` }))
  expect(await outcome(updatePort(world.admin, id, { fixedIps: all }))).toBe('invalid')
  for (const count of [24, 48, 72, 90]) await updatePort(world.admin, id, { fixedIps: all.slice(0, count) })
  await deletePort(world.admin, id)
  expect(await outcome(getPort(world.admin, id))).toBe('port_not_found')
  expect(await inventory(world, networkId)).toMatchObject([{ used: 0n, free: 253n }])
})

test('the inventory of 1,000 subnets is exact, and reads only the lanes that exist', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  for (let n = 1; n < 1000; n++) await addSubnet(world.admin, networkId, `10.${n >> 8}.${n & 255}.0/24`)
  await createPort(world.admin, { networkId, fixedIps: [{ address: '10.0.149.9' }] })
  let items = 0
  world.engine.observe((call) => {
    items += call.itemsRead
  })
  const all = await inventory(world, networkId)
  expect([all.length, all.reduce((sum, each) => sum + each.free, 0n)]).toEqual([1000, 1000n * 253n - 1n])
  expect(items).toBeLessThan(5)
})
