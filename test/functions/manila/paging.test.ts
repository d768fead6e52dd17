import fc from 'fast-check'
import { expect, test } from 'vitest'
import { list } from '../../../functions/manila/listing.ts'

const listing = { key: 'items', fields: { id: (item) => item.id }, filters: { odd: () => (item) => item.odd } }

function itemsOf(length: number) {
  const items = Array.from({ length }, (_, n) => ({ id: String(100_000 + n), createdAt: (n * 7919) % 401, odd: n % 2 }))
  const newestFirst = items.toSorted((a, b) => b.createdAt - a.createdAt || b.id - a.id)
  async function* read() {
    yield* items
  }
  const page = (query: object) =>
    list({ version: '2.72', baseUrl: 'http://berth.test', path: '/items', query }, listing, read)
  return { newestFirst, page }
}

test('marker, offset and limit cut a slice of the matches, and the count is of them all', async () => {
  const { newestFirst, page } = itemsOf(3000)
  const ids = newestFirst.filter(({ odd }) => odd).map(({ id }) => id)
  const check = async (at: number, offset: number, limit: number) => {
    const found = await page({ odd: '1', with_count: 'true', marker: ids[at], offset: `${offset}`, limit: `${limit}` })
    const rest = ids.slice(at + 1 + offset)
    expect(found.items.map(({ id }) => id)).toEqual(rest.slice(0, limit || undefined))
    expect([found.count, 'items_links' in found]).toEqual([1500, rest.length > found.items.length])
  }
  await fc.assert(fc.asyncProperty(fc.integer({ min: -1, max: 900 }), fc.nat(900), fc.nat(700), check), {
    seed: 1,
    numRuns: 40,
  })
})

test('an offset may be larger than what is held in memory at once', async () => {
  const { newestFirst, page } = itemsOf(21_000)
  expect((await page({ offset: '20500', limit: '1' })).items).toEqual([{ id: newestFirst[20_500].id }])
})
