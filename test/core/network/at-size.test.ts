import { describe, expect, test } from 'vitest'
import { createNetwork, listNetworks, updateNetwork } from '../../../core/network/networks.ts'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { MAX_ADDRESS_PAIRS } from '../../../core/network/ports/policy.ts'
import { createPort, createPorts, deletePort } from '../../../core/network/ports/ports.ts'
import { listSubnets } from '../../../core/network/subnets/subnets.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { addSubnet, outcome, plainNetwork, routedNetwork } from '../../support/network.ts'
import { settle } from '../../support/worker.ts'
import { createWorld, member, type World } from '../../support/world.ts'

const SLAAC = { dhcp: true, ipv6AddressMode: 'slaac' } as const

async function counting<T>(world: World, work: () => Promise<T>, msPerCall = 0) {
  const counts = { items: 0, writes: 0 }
  const stop = world.engine.observe(({ itemsRead, operation }) => {
    counts.items += itemsRead
    counts.writes += Number(operation === 'TransactWriteItems')
    world.advance(msPerCall)
  })
  const result = await work().finally(stop)
  return { ...counts, result }
}

describe("a member's list", () => {
  test("by name does not read other projects' namesakes", async () => {
    const world = await createWorld()
    for (let n = 0; n < 15; n++) {
      const ctx = world.as(member(`p${n}`))
      const { networkId } = await plainNetwork(ctx, '10.0.0.0/24', { name: 'private' }, { name: 'private' })
      await createPort(ctx, { networkId, name: 'private' })
    }
    for (const list of [listNetworks, listSubnets, listPorts]) {
      const ctx = world.as(member('p7'), world.instance())
      const { items, result } = await counting(world, () => collect(list(ctx, { name: ['private'] })))
      expect([result.length, items < 12]).toEqual([1, true])
    }
  })

  test("of a shared network reads only its own ports, and the owner's shows them all", async () => {
    const world = await createWorld()
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24', {}, { shared: true, projectId: 'owner' })
    await createPorts(world.as(member('many')), Array(30).fill({ networkId, name: 'web' }))
    await createPort(world.as(member('few')), { networkId })
    const list = (projectId, filter) => counting(world, () => collect(listPorts(world.as(member(projectId)), filter)))
    const { items, result } = await list('few', { networkId: [networkId] })
    expect([result.length, items < 10]).toEqual([1, true])
    for (const filter of [{}, { networkId: [networkId] }]) expect((await list('owner', filter)).result).toHaveLength(31)
    expect((await list('owner', { name: ['web'] })).result).toHaveLength(30)
  })
})

test("a SLAAC subnet costs no write for another rack's ports, and reaches its own in as many runs as that takes", async () => {
  const world = await createWorld()
  const { networkId, segments } = await routedNetwork(world.admin, ['10.1.0.0/24', '10.2.0.0/24'])
  await createPorts(world.admin, Array(40).fill({ networkId, host: 'h1' }))
  const add = (n) => () =>
    addSubnet(world.admin, networkId, `2001:db8:${n}::/64`, { ...SLAAC, segmentId: segments[n].id })
  expect((await counting(world, add(1))).writes).toBeLessThan(12)

  const began = world.runtime.clock.now()
  const { result: subnet } = await counting(world, add(0), 300)
  const reached = async () => (await collect(listPorts(world.admin, { subnetId: [subnet.id] }))).length
  expect([(await reached()) < 40, world.runtime.clock.now() - began < 29_000]).toEqual([true, true])
  await settle(world)
  expect(await reached()).toBe(40)
})

test('a bulk request that fails late answers within the time of a Lambda, and the rest is undone afterwards', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  const inputs = [...Array(120).fill({ networkId }), { networkId, fixedIps: [{ address: '192.0.2.1' }] }]
  const began = world.runtime.clock.now()
  const { result } = await counting(world, () => outcome(createPorts(world.admin, inputs)), 200)
  expect([result, world.runtime.clock.now() - began < 27_000]).toEqual(['address_not_on_network', true])
  await settle(world)
  expect((await world.rows()).filter(({ kind }) => kind === 'port')).toEqual([])
})

test('a port may have only as many address pairs as leave room for its tombstone', async () => {
  const world = await createWorld()
  const { network } = await createNetwork(world.admin, {})
  const withPairs = (length) =>
    createPort(world.admin, {
      networkId: network.id,
      addressPairs: Array.from({ length }, (_, n) => ({ address: `2001:db8::${n + 1}` })),
    })
  await deletePort(world.admin, (await withPairs(MAX_ADDRESS_PAIRS)).id)
  expect(await outcome(withPairs(MAX_ADDRESS_PAIRS + 1))).toBe('invalid')
})

test('a network stays shared exactly while another project has a port on it', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24', {}, { shared: true })
  await createPort(world.admin, { networkId })
  const guest = await createPort(world.as(member('p1')), { networkId })
  expect(await outcome(updateNetwork(world.admin, networkId, { shared: false }))).toBe('shared_in_use')
  await deletePort(world.admin, guest.id)
  expect(await outcome(updateNetwork(world.admin, networkId, { shared: false }))).toBe('ok')
})
