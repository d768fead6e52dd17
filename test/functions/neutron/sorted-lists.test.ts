import fc from 'fast-check'
import { expect, test } from 'vitest'
import { listPage } from '../../../functions/neutron/lists.ts'
import { ADMIN } from '../../support/world.ts'

const things = Array.from({ length: 3000 }, (_, n) => ({ id: String(10_000 + n), name: `n${(n * 7919) % 401}` }))
const ordered = things.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name))

/** Things that notice if many of them are still looked at once the last has been read. */
function source() {
  let ended = false
  const held = new Set()
  const show = (field: string) => (thing) => {
    if (ended && held.add(thing).size > 500) throw new Error('Over 500 things were held to the end.')
    return thing[field]
  }
  return {
    collection: 'things',
    fields: { id: { show: show('id'), sort: true }, name: { show: show('name'), sort: true } },
    idOf: show('id'),
    get: async (_ctx, id) => things.find((thing) => thing.id === id),
    async *list() {
      yield* things
      ended = true
    },
  }
}

const page = async (query: string, budget?: number) =>
  JSON.parse(
    await listPage(
      { caller: ADMIN },
      source(),
      new URL(`http://berth.test/things?sort_key=name&sort_dir=asc&${query}`),
      budget,
    ),
  )

test('a sorted page is a slice of the whole order, and few items are held to find it', async () => {
  const check = async (limit: number, at: number, back: boolean) => {
    const found = await page(`limit=${limit}&marker=${ordered[at].id}&page_reverse=${back}`)
    expect(found.things).toEqual(
      back ? ordered.slice(Math.max(at - limit, 0), at) : ordered.slice(at + 1, at + 1 + limit),
    )
  }
  await fc.assert(fc.asyncProperty(fc.integer({ min: 1, max: 1500 }), fc.nat(2999), fc.boolean(), check), {
    seed: 1,
    numRuns: 20,
  })
})

test('a sorted list without a limit is cut by size, and its links lead through all of it', async () => {
  const seen = []
  for (let query = ''; query !== undefined; ) {
    const found = await page(query, 20_000)
    expect(found.things.length).toBeLessThan(700)
    seen.push(...found.things)
    const next = found.things_links.find(({ rel }) => rel === 'next')?.href
    query = next?.slice(next.indexOf('limit='))
  }
  expect(seen).toEqual(ordered)
})
