import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { parseDictionary } from '../../../contract/manila/python-dictionary.ts'
import { list } from '../../../functions/manila/listing.ts'
import { createCloud } from './cloud.ts'

async function threeNetworks() {
  const cloud = await createCloud()
  for (const [name, created_at] of [
    ['Blue sky', '2020-01-02'],
    ['red', '2020-01-01'],
    ['sky', '2020-01-03T10:00:00+02:00'],
  ]) {
    await cloud.alice.create('/share-networks', 'share_network', { name, created_at })
  }
  const names = async (query: string, version = '2.72') =>
    (await cloud.alice.at(version).get(`/share-networks?${query}`)).body.share_networks.map(({ name }) => name)
  return { ...cloud, names }
}

it('sorts newest first, or by any field', async () => {
  const { alice, names } = await threeNetworks()
  expect(await names('')).toEqual(['sky', 'Blue sky', 'red'])
  expect(await names('sort_key=name&sort_dir=ASC')).toEqual(['Blue sky', 'red', 'sky'])
  for (const query of ['sort_key=constructor', 'sort_dir=up', 'offset=x', 'marker=gone', 'created_since=today']) {
    expect((await alice.get(`/share-networks?${query}`)).status, query).toBe(400)
  }
})

it('filters before it pages, and only by the filters of its version', async () => {
  const { names } = await threeNetworks()
  expect(await names('name=sky')).toEqual(['sky'])
  expect(await names('name~=SKY&offset=1')).toEqual(['Blue sky'])
  expect(await names('name~=.*')).toEqual([])
  expect(await names('name~=SKY&constructor=x', '2.35')).toHaveLength(3)
  expect(await names('created_since=2020-01-02&created_before=2020-01-03')).toEqual(['Blue sky'])
})

it('links to the next page until there is none', async () => {
  const { alice } = await threeNetworks()
  const first = (await alice.get('/share-networks?limit=1&offset=1&with_count=true')).body
  expect(first).toMatchObject({ count: 3, share_networks: [{ name: 'Blue sky' }] })
  const next = first.share_networks_links[0].href.replace('http://berth.test/share/v2', '')
  expect((await alice.get(next)).body).toEqual({ count: 3, share_networks: [{ id: expect.any(String), name: 'red' }] })
})

it.each([undefined, 'old_items'])(
  "ends a page before Lambda's 6 MB, escaped and with alias %s, and loses nothing",
  async (alias) => {
    const items = Array.from({ length: 40 }, (_, n) => ({ id: `id-${n}`, createdAt: n, text: '"€'.repeat(50_000) }))
    const listing = { key: 'items', alias, fields: { id: ({ id }) => id, text: ({ text }) => text }, filters: {} }
    const seen: string[] = []
    let href: string | undefined = 'http://berth.test/items'
    while (href) {
      const query = Object.fromEntries(new URL(href).searchParams)
      const page = await list({ version: '2.72', baseUrl: 'http://berth.test', path: '/items', query }, listing, items)
      expect(Buffer.byteLength(JSON.stringify({ body: JSON.stringify(page) }))).toBeLessThan(6_000_000)
      seen.push(...page.items.map(({ id }) => id))
      href = page.items_links?.[0].href
    }
    expect(seen).toEqual(items.map(({ id }) => id).reverse())
  },
)

it('finds a share as the clients do: once, and by its metadata', async () => {
  const { alice, share } = await createCloud()
  const { id } = await share({ name: 'data', metadata: { constructor: "it's", copies: 2 } })
  const ids = async (query: string) => (await alice.get(`/shares/detail?${query}`)).body.shares.map((found) => found.id)
  expect(await ids('all_tenants=1&is_public=True&name=data')).toEqual([id])
  expect(await ids('all_tenants=1&is_public=True&is_soft_deleted=True')).toEqual([])
  expect(await ids(`metadata={'constructor': "it's", 'copies': 2}`)).toEqual([id])
  expect(await ids(`metadata={'copies': '3'}`)).toEqual([])
})

describe('dictionaries in a query', () => {
  it('are read as Python prints them', () => {
    expect(parseDictionary('{}')).toEqual({})
    const printed = String.raw`{u'a': 'x, \'y\': \\', "b":True, 'c': '\xe9\n\U0001f600',}`
    expect(parseDictionary(printed)).toEqual({ a: "x, 'y': \\", b: 'True', c: 'é\n😀' })
  })

  it('are read as JSON', () => {
    const text = fc.string({ unit: 'grapheme' })
    const roundTrip = fc.property(fc.dictionary(text, text), (pairs) => {
      expect(parseDictionary(JSON.stringify(pairs))).toEqual({ ...pairs })
    })
    fc.assert(roundTrip, { seed: 1 })
  })

  it.each(['', 'a=b', "{'a'}", "{'a': {'b': 'c'}}", "{'a': 'b' 'c': 'd'}", "{'a': 'b}"])('refuse %j', (text) => {
    expect(() => parseDictionary(text)).toThrow(/is not a dictionary/)
  })
})

describe('pools', () => {
  it('are filtered by patterns that match from the start, and by type', async () => {
    const { admin } = await createCloud()
    const extra_specs = { driver_handles_share_servers: true, network_allocation_update_support: true }
    await admin.create('/types', 'share_type', { name: 'growing', extra_specs })
    const backends = async (query: string) =>
      (await admin.get(`/scheduler-stats/pools?${query}`)).body.pools.map(({ backend }) => backend)
    expect(await backends('host=.*&backend=.*&pool=.*')).toEqual(['alpha', 'legacy'])
    expect([await backends('backend=l'), await backends('backend=x|pha')]).toEqual([['legacy'], []])
    expect(await backends('share_type=growing')).toEqual(['alpha'])
    expect((await admin.get('/scheduler-stats/pools?share_type=none')).status).toBe(400)
  })

  it('answer at once for a pattern that would backtrack for ever, and refuse one that must backtrack', async () => {
    const { admin } = await createCloud()
    const answer = async (pattern: string) =>
      (await admin.get(`/scheduler-stats/pools?backend=${encodeURIComponent(pattern)}`)).body
    for (const pattern of [`${'(|)'.repeat(60)}!`, `${'('.repeat(60)}.*${')*'.repeat(60)}!`]) {
      expect(await answer(pattern)).toEqual({ pools: [] })
    }
    expect((await answer(`${'('.repeat(60)}a${')+'.repeat(60)}`)).pools).toMatchObject([{ backend: 'alpha' }])
    for (const pattern of ['(', String.raw`(a*)\1`, '((a{999}){999}){999}']) {
      expect((await answer(pattern)).badRequest.message).toMatch(/must be a plain regular expression/)
    }
  })
})

it('takes a disabled service out of scheduling', async () => {
  const { admin, alice, share } = await createCloud()
  const service = { host: 'store@alpha', binary: 'manila-share' }
  expect((await admin.put('/services/disable', service)).body).toEqual({ ...service, disabled: true })
  expect((await admin.get('/services?status=disabled')).body.services).toMatchObject([{ ...service, zone: 'az1' }])
  const { id } = await share()
  expect((await alice.get(`/shares/${id}`)).body.share.status).toBe('error')
  expect((await admin.put('/services/enable', { ...service, host: 'store@none' })).status).toBe(404)
})

it("reads only what a name matches, and shows no other project's namesake", async () => {
  const { world, alice, bob } = await createCloud()
  for (let n = 0; n < 30; n++) await alice.create('/share-networks', 'share_network', { name: `n${n}` })
  await bob.create('/share-networks', 'share_network', { name: 'n7' })
  let items = 0
  world.engine.observe(({ itemsRead }) => {
    items += itemsRead
  })
  expect((await alice.get('/share-networks?name=n7')).body.share_networks).toHaveLength(1)
  expect(items).toBeLessThan(10)
})
