import { expect, test } from 'vitest'
import { address, formatAddress } from '../../../../core/ip/address.ts'
import { createPort, createPorts } from '../../../../core/network/ports/ports.ts'
import { plainNetwork } from '../../../support/network.ts'
import { ADMIN, createWorld, type World } from '../../../support/world.ts'

const nth = (n: number) => formatAddress({ family: 4, value: address('10.0.0.0').value + BigInt(n) })

/** Claims addresses by name, 20 to a port. */
async function claim(world: World, networkId: string, offsets: number[]) {
  for (let n = 0; n < offsets.length; n += 20) {
    await createPort(world.admin, { networkId, fixedIps: offsets.slice(n, n + 20).map((at) => ({ address: nth(at) })) })
  }
}

async function costOf(world: World, call: () => Promise<unknown>) {
  const cost = { calls: 0, itemsRead: 0, writeUnits: 0, partitions: new Set<string>() }
  const stop = world.engine.observe((observed) => {
    cost.calls++
    cost.itemsRead += observed.itemsRead
    cost.writeUnits += observed.writeUnits
    for (const key of observed.partitionKeys) cost.partitions.add(key)
  })
  await call()
  stop()
  return cost
}

const upTo = (from: number, count: number) => Array.from({ length: count }, (_, n) => from + n)
const FOUR_THOUSAND = { pools: [{ start: nth(2), end: nth(4001) }] }

test.each([
  ['an empty /24', '10.0.0.0/24', {}, [], { calls: 2, itemsRead: 1 }],
  ['an empty /8', '10.0.0.0/8', {}, [], { calls: 2, itemsRead: 1 }],
  ['a /64', '2001:db8::/64', {}, [], { calls: 2, itemsRead: 1 }],
  ['a subnet whose first 3,000 were claimed by name', '10.0.0.0/20', {}, upTo(2, 3000), { calls: 2, itemsRead: 1 }],
  [
    'a subnet with 3 addresses left of 4,000',
    '10.0.0.0/20',
    FOUR_THOUSAND,
    upTo(2, 4000).filter((at) => ![77, 2000, 3999].includes(at)),
    { calls: 5, itemsRead: 64 },
  ],
  [
    'a subnet with every other address of each lane taken',
    '10.0.0.0/19',
    {},
    upTo(2, 5000).filter((at) => at & 64),
    { calls: 3, itemsRead: 2 },
  ],
])('one allocation on %s stays within a fixed cost', async (_, cidr, extra, claimed, bound) => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, cidr, extra)
  await claim(world, networkId, claimed)
  // An instance that knows the network, and nothing of how full it is.
  const instance = world.instance()
  await createPort(world.as(ADMIN, instance), { networkId, fixedIps: [] })
  await createPort(world.as(ADMIN, instance), { networkId, fixedIps: [], name: 'again' })
  const measured = { networkId, name: 'measured', securityGroups: [] }
  const cost = await costOf(world, () => createPort(world.as(ADMIN, instance), measured))
  // Reading the configuration, once in five seconds, may add one call and no item.
  expect(cost.calls).toBeLessThanOrEqual(bound.calls + 1)
  expect(cost.itemsRead).toBeLessThanOrEqual(bound.itemsRead)
  // Eleven items at two units each, and one page more in a fragmented lane.
  expect(cost.writeUnits).toBeLessThanOrEqual(24)
})

test('joining the default group adds two items to a create, and no call', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  await createPort(world.admin, { networkId })
  const alone = await costOf(world, () => createPort(world.admin, { networkId, securityGroups: [] }))
  const joining = await costOf(world, () => createPort(world.admin, { networkId }))
  expect([joining.calls, joining.writeUnits]).toEqual([alone.calls, alone.writeUnits + 4])
})

test('the last of 2,048 creates on a /20 costs what the first did', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/20')
  const hundred = () =>
    costOf(world, async () => {
      for (let n = 0; n < 100; n++) await createPort(world.admin, { networkId })
    })
  const first = await hundred()
  for (const count of [1000, 848]) await createPorts(world.admin, Array(count).fill({ networkId }))
  const last = await hundred()
  expect(last.calls).toBeLessThanOrEqual(first.calls + 4)
  expect(last.writeUnits).toBeLessThanOrEqual(first.writeUnits)
})

test('no partition is touched by the allocations of every instance', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/16')
  const touched = []
  for (let n = 0; n < 12; n++) {
    const ctx = world.as(ADMIN, world.instance())
    const create = () => createPort(ctx, { networkId, name: 'same', deviceId: 'same' })
    await create()
    touched.push((await costOf(world, create)).partitions)
  }
  expect([...touched[0]].filter((key) => touched.every((partitions) => partitions.has(key)))).toEqual([])
})
