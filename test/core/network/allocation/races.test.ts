import { describe, expect, test } from 'vitest'
import { inventories } from '../../../../core/network/allocation/inventory.ts'
import { deleteNetwork } from '../../../../core/network/networks.ts'
import { listPorts } from '../../../../core/network/ports/lists.ts'
import { createPort, deletePort, updatePort } from '../../../../core/network/ports/ports.ts'
import { deleteSubnet, updateSubnet } from '../../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../../core/network/topology/topology.ts'
import { getQuotas, setQuotas } from '../../../../core/platform/quota/quotas.ts'
import { collect } from '../../../../core/platform/store/read.ts'
import { randomFaults } from '../../../../local/engine/faults.ts'
import { addSubnet, outcome, plainNetwork } from '../../../support/network.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld, type World } from '../../../support/world.ts'

const UNKIND = {
  conflict: 0.03,
  throttle: 0.02,
  lostAnswer: 0.02,
  serverError: 0.02,
  unprocessedKeys: 0.1,
  tornCommit: 0.4,
}

/** Runs `client` on several instances at once. Each call of its argument is a new request. */
function inParallel<T>(world: World, count: number, client: (request: () => World['admin'], n: number) => Promise<T>) {
  return Promise.all(
    Array.from({ length: count }, (_, n) => {
      const instance = world.instance()
      return client(() => ({ ...world.as(ADMIN, instance), deadline: Number.POSITIVE_INFINITY }), n)
    }),
  )
}

const addressesOf = async (world: World, networkId: string) =>
  (await collect(listPorts(world.admin, { networkId: [networkId] }))).flatMap((port) =>
    port.fixedIps.map((each) => each.address),
  )

describe.each([
  ['a kind table', undefined],
  ['conflicts, throttling, lost answers and half-applied transactions', UNKIND],
])('with %s', (_, rates) => {
  async function worldWith(seed: number) {
    const world = await createWorld({ seed })
    world.engine.faults = rates && randomFaults({ seed, ...rates })
    return world
  }

  test('64 instances get exactly the 1,021 addresses of a /22, and none hears "full" early', async () => {
    const world = await worldWith(1)
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/22')
    const got: string[] = []
    await inParallel(world, 64, async (request) => {
      const take = async () => void got.push((await createPort(request(), { networkId })).fixedIps[0].address)
      let ending = 'ok'
      while (ending === 'ok') ending = await outcome(take())
      expect(ending).toBe('addresses_exhausted')
      const [left] = (await inventories(request(), await getTopology(request(), networkId))).values()
      expect(left.free).toBe(0n)
    })
    expect([got.length, new Set(got).size]).toEqual([1021, 1021])
    expect((await addressesOf(world, networkId)).sort()).toEqual(got.sort())
  })

  test('of many creates of one named address, one wins', async () => {
    const world = await worldWith(2)
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
    const endings = await inParallel(world, 8, (request) =>
      outcome(createPort(request(), { networkId, fixedIps: [{ address: '10.0.0.9' }] })),
    )
    expect(endings.sort()).toEqual([...Array(7).fill('address_taken'), 'ok'])
  })

  test('a free address that keeps moving is never reported as none', async () => {
    const world = await worldWith(3)
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/29')
    // Five addresses and five clients that each hold at most one.
    await inParallel(world, 5, async (request) => {
      for (let round = 0; round < 15; round++)
        await deletePort(request(), (await createPort(request(), { networkId })).id)
    })
    expect(await addressesOf(world, networkId)).toEqual([])
  })

  test.each(['network', 'subnet'])('deleting a %s while ports come and go leaves nothing dangling', async (what) => {
    const world = await worldWith(4)
    for (let round = 0; round < 6; round++) {
      const { networkId, subnet } = await plainNetwork(world.admin, '10.0.0.0/24')
      const remove = (ctx) => (what === 'network' ? deleteNetwork(ctx, networkId) : deleteSubnet(ctx, subnet.id))
      await inParallel(world, 4, async (request, n) => {
        if (n === 0) {
          while ((await outcome(remove(request()))) === `${what}_in_use`) await world.runtime.clock.sleep(2)
          return
        }
        for (let tries = 0; tries < 5; tries++) {
          const create = createPort(request(), { networkId, fixedIps: [{ subnetId: subnet.id }] })
          const ending = await outcome(create)
          if (ending !== 'ok') return expect(['network_not_found', 'invalid_fixed_ip']).toContain(ending)
          // An acknowledged port has kept its subnet alive.
          expect((await getTopology(request(), networkId)).subnets).toHaveLength(1)
          await deletePort(request(), (await create).id)
        }
      })
      if (what === 'subnet') await deleteNetwork(world.admin, networkId)
    }
    world.engine.faults = undefined
    await settle(world, { retries: true })
    const left = (await world.rows()).filter(({ pk }) =>
      /^(network|subnet|segment|port|slot|page|address|mac|topology)/.test(pk),
    )
    expect(left).toEqual([])
  })

  test('a topology change gets through many port writes, and holds from the moment it is acknowledged', async () => {
    const world = await worldWith(5)
    const { networkId, subnet } = await plainNetwork(world.admin, '10.0.0.0/16')
    let moved = false
    let afterwards = 0
    await inParallel(world, 24, async (request, n) => {
      if (n === 0) {
        await createPort(request(), { networkId })
        await addSubnet(request(), networkId, '10.1.0.0/16')
        await updateSubnet(request(), subnet.id, { pools: [] })
        moved = true
      }
      while (afterwards < 48) {
        const began = moved
        const port = await createPort(request(), { networkId })
        if (began)
          expect([afterwards++, port.fixedIps[0].address]).toEqual([
            expect.anything(),
            expect.stringMatching(/^10\.1\./),
          ])
      }
    })
  })

  test('a quota holds exactly under a race, and all of it can be used', async () => {
    const world = await worldWith(6)
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/16')
    await createPort(world.admin, { networkId })
    await setQuotas(world.admin, ADMIN.projectId, { port: 101 })
    await inParallel(world, 16, async (request) => {
      let ending = 'ok'
      while (ending === 'ok') ending = await outcome(createPort(request(), { networkId }))
      expect(ending).toBe('over_quota')
    })
    expect(await addressesOf(world, networkId)).toHaveLength(101)
    expect((await getQuotas(world.admin, ADMIN.projectId)).port).toEqual({ limit: 101, used: 101 })
  })

  test('updates of one port at once lose neither a change nor an address', async () => {
    const world = await worldWith(7)
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
    const { id } = await createPort(world.admin, { networkId })
    const revisions = await inParallel(world, 8, async (request, n) => {
      return (await updatePort(request(), id, { fixedIps: [{ address: `10.0.0.${10 + n}` }] })).revision
    })
    expect(revisions.sort()).toEqual([2, 3, 4, 5, 6, 7, 8, 9])
    const [counted] = (await inventories(world.admin, await getTopology(world.admin, networkId))).values()
    expect(counted).toMatchObject({ used: 1n, free: 252n })
  })
})
