import { expect, test } from 'vitest'
import { exactly } from '../../../contract/neutron/filters.ts'
import { listPage } from '../../../functions/neutron/lists.ts'
import { API_URL } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'
import { openNeutron, UNKNOWN_ID, vlan } from './neutron.ts'

const names = (items) => items.map((item) => item.name)
const link = (body, rel) => body.networks_links?.find((each) => each.rel === rel)?.href.split('/v2.0/')[1]

async function withNetworks(...wanted: string[]) {
  const neutron = await openNeutron()
  const { body } = await neutron.admin.send('POST', 'networks', { networks: wanted.map((name) => ({ name })) })
  return { ...neutron, ids: body.networks.map((network) => network.id).sort() }
}

test('without a limit a list is whole, in order of id, and has no links', async () => {
  const { admin, ids } = await withNetworks('a', 'b', 'c')
  for (const query of ['', '&limit=0', `&marker=${ids[1]}`]) {
    expect((await admin.send('GET', `networks?fields=id${query}`)).body).toEqual({
      networks: ids.map((id) => ({ id })),
    })
  }
})

test('links keep the query, and lead through the list both ways', async () => {
  const { admin, ids } = await withNetworks('a', 'b', 'c', 'd')
  const page = async (path) => (await admin.send('GET', path)).body
  const first = await page('networks?fields=name&limit=2')
  expect(first.networks_links).toEqual([
    { rel: 'next', href: `${API_URL}/network/v2.0/networks?fields=name&limit=2&marker=${ids[1]}` },
    {
      rel: 'previous',
      href: `${API_URL}/network/v2.0/networks?fields=name&limit=2&marker=${ids[0]}&page_reverse=True`,
    },
  ])
  const second = await page(link(first, 'next'))
  expect(names([...first.networks, ...second.networks]).sort()).toEqual(['a', 'b', 'c', 'd'])
  expect((await page(link(second, 'previous'))).networks).toEqual(first.networks)
  const beyond = await page(link(second, 'next'))
  expect([beyond.networks, link(beyond, 'next')]).toEqual([[], undefined])
  expect((await page(link(beyond, 'previous'))).networks).toEqual(second.networks)
})

test('a sorted list pages through ties without losing or repeating any', async () => {
  const { admin } = await withNetworks('b', 'a', 'b', 'c', 'b')
  const seen = []
  for (let path = 'networks?sort_key=name&sort_dir=desc&limit=2'; path; ) {
    const { body } = await admin.send('GET', path)
    seen.push(...body.networks)
    path = link(body, 'next')
  }
  expect(names(seen)).toEqual(['c', 'b', 'b', 'b', 'a'])
  expect(new Set(seen.map((network) => network.id)).size).toBe(5)
})

test('a bad query is refused', async () => {
  const { admin } = await openNeutron()
  const refusals = {
    'limit=-1': '400 BadRequest',
    'limit=few': '400 BadRequest',
    [`limit=1&marker=${UNKNOWN_ID}`]: '404 PortNotFound',
    'sort_key=name': '400 HTTPBadRequest',
    'sort_key=name&sort_dir=up': '400 HTTPBadRequest',
    'sort_key=fixed_ips&sort_dir=asc': '400 HTTPBadRequest',
    'changed_since=2020': '400 HTTPBadRequest',
    'constructor=x': '400 HTTPBadRequest',
    'admin_state_up=perhaps': '400 InvalidInput',
    'fixed_ips=10.0.0.1': '400 InvalidInput',
  }
  for (const [query, refusal] of Object.entries(refusals))
    expect(await admin.tryRead(`ports?${query}`), query).toBe(refusal)
})

test('values of one filter are alternatives, and all filters must match', async () => {
  const { admin, subnet } = await openNeutron()
  const v4 = await subnet('10.0.0.0/24')
  const { network_id } = v4
  await subnet('2001:db8::/64', { network_id })
  const port = (name, ip_address, more = {}) =>
    admin.create('port', { network_id, name, fixed_ips: [{ ip_address }], ...more })
  await port('a', '10.0.0.10', { device_id: 'vm', tags: ['x', 'y'], mac_address: 'fa:16:3e:00:00:0a' })
  await port('b', '10.0.0.101', { admin_state_up: false, tags: ['x'] })
  await port('', '2001:db8::a')
  const found = {
    'name=a&name=b&name=a': ['a', 'b'],
    'name=A': [],
    'name=&name=a': ['', 'a'],
    'device_id=': ['', 'b'],
    'name=a&name=b&admin_state_up=TRUE': ['a'],
    'mac_address=FA-16-3E-00-00-0A': ['a'],
    'mac_address=nonsense': [],
    'fixed_ips=ip_address=10.0.0.10': ['a'],
    'fixed_ips=ip_address=2001:DB8:0::A': [''],
    'fixed_ips=ip_address=nonsense': [],
    'fixed_ips=ip_address_substr=0.0.10': ['a', 'b'],
    [`fixed_ips=subnet_id=${v4.id}&revision_number=1`]: ['a', 'b'],
    'tags=x,y': ['a'],
    'tags-any=y,x': ['a', 'b'],
    'not-tags=x,y': ['', 'b'],
    'not-tags-any=x,y': [''],
  }
  for (const [query, wanted] of Object.entries(found)) {
    expect(names(await admin.read(`ports?${query}`)).sort(), query).toEqual(wanted)
  }
  expect(await admin.read('ports?name=a&fields=name&fields=security_group_ids')).toEqual([{ name: 'a' }])
  expect(await admin.read('ports?name=a&fields=unknown')).toEqual([{}])
})

test('a network is found by any of its segments', async () => {
  const { admin } = await withNetworks('plain')
  await admin.create('network', { name: 'wide', segments: [vlan('rack1', 5), vlan('rack2', 6)] })
  expect(names(await admin.read('networks?provider:physical_network=rack2'))).toEqual(['wide'])
  expect(await admin.tryRead('networks?l2_adjacency=true')).toBe('400 HTTPBadRequest')
})

/** Things without end, whose names double in size with each round of escaping. */
function endless(count: number) {
  const idOf = (n: number) => String(n).padStart(6, '0')
  const type = {
    read: 0,
    collection: 'things',
    fields: { id: { show: (id) => id }, name: { show: () => '"'.repeat(255), filter: exactly } },
    idOf: (id) => id,
    get: async (_ctx, id) => id,
    async *list(_ctx, _query, { after = '-1' }) {
      for (let n = Number(after) + 1; n < count; n++, type.read++) yield idOf(n)
    },
  }
  return type
}

test('a page in order of id reads no further than it must', async () => {
  const [world, things] = [await createWorld(), endless(100_000)]
  await listPage(world.admin, things, new URL(`${API_URL}/things?limit=3`))
  expect(things.read).toBeLessThanOrEqual(3)
})

test("a list too large for Lambda is paged, by its size in Lambda's own answer", async () => {
  const [world, things] = [await createWorld(), endless(12_000)]
  const pages = []
  for (let url = `${API_URL}/things`; url; ) {
    const body = await listPage(world.admin, things, new URL(url))
    expect(Buffer.byteLength(JSON.stringify({ body }))).toBeLessThan(6 * 2 ** 20 - 100_000)
    const page = JSON.parse(body)
    pages.push(page.things.map((thing) => Number(thing.id)))
    url = page.things_links.find(({ rel }) => rel === 'next')?.href
  }
  expect(pages).toHaveLength(3)
  expect(pages.flat()).toEqual(Array.from({ length: 12_000 }, (_, n) => n))
})
