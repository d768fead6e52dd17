import fc from 'fast-check'
import { expect, test } from 'vitest'
import { prefix } from '../../../../core/ip/prefix.ts'
import { createSubnetPool, deleteSubnetPool, removePrefixes } from '../../../../core/network/pools/pools.ts'
import { releasePrefix, reservePrefix } from '../../../../core/network/pools/prefixes.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { createWorld, type World } from '../../../support/world.ts'

const codeOf = (error) => error.code ?? Promise.reject(error)

async function openPool(world: World, cidr: string, quota?: number) {
  const { id, family } = await createSubnetPool(world.admin, { name: 'pool', prefixes: [cidr], quota })
  const owner = { projectId: 'p', family }
  return {
    id,
    /** Answers the CIDR, or the refusal's code. */
    reserve: (prefixLength: number) =>
      transact(world.admin, (tx) => reservePrefix(tx, { ...owner, subnetId: 's', poolId: id, prefixLength })).then(
        (reserved) => reserved.cidr,
        codeOf,
      ),
    release: (cidr: string) => transact(world.admin, (tx) => releasePrefix(tx, { ...owner, subnetPoolId: id, cidr })),
  }
}

test('a pool agrees with a plain set of addresses', async () => {
  const world = await createWorld()
  const step = fc.record({ release: fc.boolean(), length: fc.integer({ min: 27, max: 32 }), which: fc.nat() })
  const agrees = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 30 }), async (steps) => {
    const pool = await openPool(world, '0.0.0.0/27')
    const held: string[] = []
    const isFree = (first, last) => held.map(prefix).every((block) => block.last < first || last < block.first)
    for (const { release, length, which } of steps) {
      if (release && which % 3 > 0 && held.length > 0) await pool.release(held.splice(which % held.length, 1)[0])
      const size = 2 ** (32 - length)
      const free = Array.from({ length: 32 / size }, (_, n) => n * size).filter((n) => isFree(n, n + size - 1))
      const answer = await pool.reserve(length)
      expect(free.length > 0 ? free.map((n) => `0.0.0.${n}/${length}`) : ['prefix_unavailable']).toContain(answer)
      if (free.length > 0) held.push(answer)
    }
    for (const cidr of held) await pool.release(cidr)
    await deleteSubnetPool(world.admin, pool.id)
  })
  await fc.assert(agrees, { seed: 1, numRuns: 15 })
  expect((await world.rows()).filter((row) => row.pk.startsWith('prefixes#'))).toEqual([])
})

test('racing requests get every block once, and no more than the quota', async () => {
  const world = await createWorld()
  for (const [quota, granted, refusal] of [
    [undefined, 16, 'prefix_unavailable'],
    [1024, 4, 'pool_quota_exceeded'],
  ] as const) {
    const pool = await openPool(world, '10.0.0.0/20', quota)
    const answers = await Promise.all(Array.from({ length: 20 }, () => pool.reserve(24)))
    const blocks = Array.from({ length: granted }, (_, n) => `10.0.${n}.0/24`)
    expect(answers.sort()).toEqual([...blocks, ...Array(20 - granted).fill(refusal)].sort())
  }
})

test('a block is never taken from space that is being removed', async () => {
  const world = await createWorld()
  const removals = [(id) => deleteSubnetPool(world.admin, id), (id) => removePrefixes(world.admin, id, ['10.0.0.0/24'])]
  for (let round = 0; round < 12; round++) {
    const pool = await openPool(world, '10.0.0.0/24')
    const later = world.runtime.clock.sleep(round).then(() => removals[round % 2](pool.id))
    const answers = await Promise.all([pool.reserve(24), later.then(() => 'removed', codeOf)])
    expect(answers.filter((answer) => answer === '10.0.0.0/24' || answer === 'removed')).toHaveLength(1)
  }
})

test('carving /64s from a /29 stores one run, however many there are', async () => {
  const world = await createWorld()
  const pool = await openPool(world, '2001:db8::/29')
  for (let n = 0; n < 40; n++) await pool.reserve(64)
  expect((await world.rows()).filter((row) => row.sk.startsWith('run#'))).toHaveLength(1)
})
