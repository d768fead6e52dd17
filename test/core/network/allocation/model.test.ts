import fc from 'fast-check'
import { expect, test } from 'vitest'
import { address, formatAddress } from '../../../../core/ip/address.ts'
import { prefix } from '../../../../core/ip/prefix.ts'
import { inventories } from '../../../../core/network/allocation/inventory.ts'
import { createPort, deletePort } from '../../../../core/network/ports/ports.ts'
import { updateSubnet } from '../../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../../core/network/topology/topology.ts'
import { outcome, plainNetwork } from '../../../support/network.ts'
import { ADMIN, openWorld } from '../../../support/world.ts'

const REST_MS = 300_000
/** The tests play within offsets 2 to 140 of the subnet, which gives some lanes three addresses. */
const offset = fc.integer({ min: 2, max: 140 })
const step = fc.oneof(
  { weight: 8, arbitrary: fc.constant({ do: 'allocate' }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('claim'), at: offset }) },
  { weight: 5, arbitrary: fc.record({ do: fc.constant('release'), which: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant('wait'), minutes: fc.constantFrom(2, 6) }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant('reshape'), at: offset, size: fc.nat(9) }) },
)

test.each(['10.0.0.0/24', '2001:db8::/64'])('the allocator agrees with a plain model on %s', async (cidr) => {
  const { family, first } = prefix(cidr)
  const text = (at: number) => formatAddress({ family, value: first + BigInt(at) })
  const property = fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 60 }), fc.nat(), async (steps, seed) => {
    const world = await openWorld({ seed })
    const instances = [world.runtime, world.instance()]
    let pool = [60, 61, 62, 63, 64, 65, 66, 124, 125, 126]
    const pools = [
      { start: text(60), end: text(66) },
      { start: text(124), end: text(126) },
    ]
    const { networkId, subnet } = await plainNetwork(world.admin, cidr, { pools })
    const holders = new Map<number, string>()
    const releasedAt = new Map<number, number>()
    let now = 0
    const free = () => pool.filter((at) => !holders.has(at))
    const resting = () => free().filter((at) => now - (releasedAt.get(at) ?? -REST_MS) < REST_MS)
    const pass = (milliseconds: number) => {
      world.advance(milliseconds)
      now += milliseconds
    }

    for (const [n, each] of steps.entries()) {
      const ctx = world.as(ADMIN, instances[n % 2])
      pass(10)
      if (each.do === 'allocate' && free().length === 0) {
        expect(await outcome(createPort(ctx, { networkId }))).toBe('addresses_exhausted')
      } else if (each.do === 'allocate') {
        const port = await createPort(ctx, { networkId })
        const got = Number(address(port.fixedIps[0].address).value - first)
        const rested = free().filter((at) => !resting().includes(at))
        expect(rested.length > 0 ? rested : resting()).toContain(got)
        holders.set(got, port.id)
      } else if (each.do === 'claim') {
        const claim = createPort(ctx, { networkId, fixedIps: [{ address: text(each.at) }] })
        if (holders.has(each.at)) expect(await outcome(claim)).toBe('address_taken')
        else holders.set(each.at, (await claim).id)
      } else if (each.do === 'release' && holders.size > 0) {
        const [at, id] = [...holders][each.which % holders.size]
        await deletePort(ctx, id)
        holders.delete(at)
        releasedAt.set(at, now)
      } else if (each.do === 'wait') {
        pass(each.minutes * 60_000)
      } else if (each.do === 'reshape') {
        await updateSubnet(ctx, subnet.id, { pools: [{ start: text(each.at), end: text(each.at + each.size) }] })
        pool = Array.from({ length: each.size + 1 }, (_, more) => each.at + more)
      }
      if (n % 5 > 0) continue
      const counted = (await inventories(ctx, await getTopology(ctx, networkId))).get(subnet.id)
      const expected = {
        total: pool.length,
        used: holders.size,
        free: free().length,
        resting: resting().length,
        dhcp: 0,
      }
      expect(counted).toEqual(
        Object.fromEntries(Object.entries(expected).map(([name, count]) => [name, BigInt(count)])),
      )
    }
    await world.close()
  })
  await fc.assert(property, { seed: 7, numRuns: 10 })
})
