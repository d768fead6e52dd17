import { afterAll, expect, test } from 'vitest'
import { NEWEST, VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import { users } from '../../../core/identity/model.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { securityServices } from '../../../core/share/model.ts'
import { shareTypes } from '../../../core/share/types/types.ts'
import { countUsage, holdUsage } from '../../../core/share/usage.ts'
import { readXml } from '../../../functions/services/xml.ts'
import { ADMIN } from '../../support/world.ts'
import { openDeployment } from '../access/deployment.ts'
import { CONFIG, SERVICES } from '../access/population.ts'
import { under } from '../access/row.ts'
import { messageOf } from './error-forms.ts'

const site = await openDeployment()
afterAll(() => site.world.close())

const request = (signature: string, body?, options?) => under('')(signature, undefined, body, options)
const neutron = (signature: string, body?) => request(signature.replace(' ', ' /network/v2.0'), body)
const times = (count: number, make) => Array.from({ length: count }, (_, n) => make(n))
const words = (count: number) => times(count, (n) => `w${n}`)
const pairs = (count: number) => Object.fromEntries(words(count).map((word) => [word, word]))
const nested = (depth: number) => (depth === 0 ? 1 : { a: nested(depth - 1) })

const port = (fields) => neutron('PUT /ports/{port}', { port: fields })
const subnet = (fields) => ({
  network_id: '{spareNetwork}',
  ip_version: 4,
  cidr: '10.0.0.0/16',
  enable_dhcp: false,
  ...fields,
})
const newSubnet = (fields) => neutron('POST /subnets', { subnet: subnet(fields) })
const address = (n: number) => `10.0.${1 + (n >> 7)}.${(n & 127) * 2}`

/** The nth of something, after `add` has made the others. */
const after = (n: number, add) => ({
  async given() {
    for (let k = 1; k < n; k++) await add(k)
  },
})

/** The same for a list too long to fill through the API. */
const stuffed = (collection, name: string, fields) => ({
  given: () =>
    transact(site.world.admin, async (tx) => {
      const row = await collection.require(tx.ctx, site.names[name])
      tx.replace(row, { ...row.data, ...fields })
    }),
})

const SHARE_SUBNETS = 'POST /share/v2/share-networks/{spareShareNetwork}/subnets'

async function vnicsApart(count: number) {
  const names = {}
  for (const word of words(count)) {
    const own = { project_id: '{project}' }
    const { network } = await site.must(ADMIN, 'POST /services/v1/vlan/networks', { network: own })
    names[word] = (
      await site.must(ADMIN, 'POST /services/v1/vlan/vnics', { vnic: { ...own, network_id: network.id } })
    ).vnic.id
  }
  return names
}

/** Metadata whose JSON has so many bytes. */
function metadataOf(bytes: number) {
  const most = Object.fromEntries(words(64).map((word) => [word, 'v'.repeat(1000)]))
  return { ...most, last: 'v'.repeat(bytes - JSON.stringify({ ...most, last: '' }).length) }
}

/** The limits of docs/reference/limits.md, each with a request of a given size. */
const LIMITS = [
  ['bytes in a body', 4 * 2 ** 20, (n) => neutron('POST /networks', '{"network": {}}'.padEnd(n)), /4 MiB/],
  ['levels of JSON', 32, (n) => port({ 'binding:profile': nested(n - 2) })],
  [
    'characters in an idempotency key',
    255,
    (n) => request('POST /v1/vnics', {}, { headers: { 'Idempotency-Key': 'k'.repeat(n) } }),
  ],
  ['characters in a name', 255, (n) => port({ name: 'n'.repeat(n) })],
  ['items asked for in a page', 1000, (n) => request(`GET /v1/events?limit=${n}`)],

  [
    'ports in a bulk',
    1000,
    (n) => neutron('POST /ports', { ports: times(n, () => ({ network_id: '{spareNetwork}' })) }),
  ],
  ['networks in a bulk', 100, (n) => neutron('POST /networks', { networks: times(n, () => ({})) })],
  [
    'subnets in a bulk',
    100,
    (n) => neutron('POST /subnets', { subnets: times(n, (k) => subnet({ cidr: `10.0.${k}.0/24` })) }),
  ],
  [
    'segments of a new network',
    18,
    (n) =>
      neutron('POST /networks', {
        network: {
          segments: words(n).map((name) => ({ 'provider:network_type': 'vlan', 'provider:physical_network': name })),
        },
      }),
  ],
  [
    'new addresses of a port',
    24,
    (n) =>
      neutron('POST /ports', {
        port: { network_id: '{network}', fixed_ips: times(n, () => ({ subnet_id: '{subnet}' })) },
      }),
  ],
  ['characters in a binding profile', 4095, (n) => port({ 'binding:profile': { a: 'p'.repeat(n - 8) } })],
  [
    'allocation pools',
    256,
    (n) => newSubnet({ allocation_pools: times(n, (k) => ({ start: address(k), end: address(k) })) }),
  ],
  [
    'host routes',
    20,
    (n) => newSubnet({ host_routes: times(n, (k) => ({ destination: `${address(k)}/32`, nexthop: '10.0.0.2' })) }),
  ],
  ['name servers', 5, (n) => newSubnet({ dns_nameservers: times(n, address) })],
  ['tags', 50, (n) => neutron('PUT /ports/{port}/tags', { tags: words(n) })],
  ['address pairs', 256, (n) => port({ allowed_address_pairs: times(n, (k) => ({ ip_address: address(k) })) })],
  ['DHCP options', 64, (n) => port({ extra_dhcp_opts: words(n).map((word) => ({ opt_name: word, opt_value: word })) })],
  ['service types', 32, (n) => newSubnet({ service_types: words(n).map((word) => `compute:${word}`) })],
  [
    'prefixes of a subnet pool',
    1000,
    (n) => neutron('POST /subnetpools', { subnetpool: { name: 'new', prefixes: times(n, (k) => `${address(k)}/32`) } }),
  ],
  ['zone hints', 32, (n) => neutron('POST /networks', { network: { availability_zone_hints: words(n) } })],

  ['bridge mappings', 40, (n) => request('PUT /v1/hosts/h3', { host: { bridge_mappings: pairs(n) } })],
  ['tasks in a claim', 16, (n) => request('POST /v1/hosts/h1/tasks/claim', { limit: n })],
  [
    'legacy instances in a call',
    16,
    (n) => request('POST /v1/instances/legacy', { project_id: '{project}', count: n }),
  ],
  ['VNICs in a call', 32, (n) => request('POST /v1/vnics/bind', { vnic_ids: times(n, () => '{runningVnic}') })],
  [
    'characters in a configuration',
    300_000,
    (n) =>
      request(
        'PUT /v1/config',
        { text: `{config}\n#`, dry_run: true },
        { given: async () => ({ config: CONFIG.padEnd(n - 2) }) },
      ),
  ],

  ['tags of a project', 80, (n) => request('PATCH /identity/v3/projects/{project}', { project: { tags: words(n) } })],
  [
    'characters in a password',
    4096,
    (n) => request('PATCH /identity/v3/users/{spareUser}', { user: { password: 'p'.repeat(n) } }),
  ],

  [
    'characters in a value of metadata',
    1023,
    (n) => request('PUT /share/v2/shares/{share}/metadata', { metadata: { key: 'v'.repeat(n) } }),
  ],
  ['extra specs', 200, (n) => request('POST /share/v2/types/{type}/extra_specs', { extra_specs: pairs(n - 5) })],
  [
    'bytes of metadata',
    65_536,
    (n) => request('PUT /share/v2/shares/{share}/metadata', { metadata: metadataOf(n) }),
    '64 KiB',
  ],
  [
    'subnets of a share network',
    32,
    (n) =>
      request(
        SHARE_SUBNETS,
        { 'share-network-subnet': {} },
        after(n - 1, () => site.must(ADMIN, SHARE_SUBNETS, { 'share-network-subnet': {} })),
      ),
  ],
  [
    'access rules of a share',
    10_000,
    (n) =>
      request(
        'POST /share/v2/shares/{share}/action',
        { allow_access: { access_type: 'ip', access_to: '192.0.2.77' } },
        {
          given: () =>
            transact(site.world.admin, async (tx) => {
              const { rules } = await holdUsage(tx, site.names.share)
              countUsage(tx, site.names.share, { rules: n - 1 - rules })
            }),
        },
      ),
  ],
  [
    'share networks of a security service',
    90,
    (n) =>
      request(
        'POST /share/v2/share-networks/{spareShareNetwork}/action',
        { add_security_service: { security_service_id: '{spareService}' } },
        stuffed(securityServices, 'spareService', { shareNetworkIds: words(n - 1) }),
      ),
  ],
  [
    'projects of a share type',
    2000,
    (n) =>
      request(
        'POST /share/v2/types/{privateType}/action',
        { addProjectAccess: { project: '{spareProject}' } },
        stuffed(shareTypes, 'privateType', { projectIds: words(n - 1) }),
      ),
  ],
  [
    'share servers in a change',
    40,
    (n) =>
      request('PUT /v1/share-servers/capabilities', {
        share_server_ids: times(n, () => '{shareServer}'),
        network_allocation_update_support: true,
      }),
  ],

  [
    'roles of a user',
    2000,
    (n) =>
      request(
        'PUT /identity/v3/projects/{project}/users/{spareUser}/roles/{memberRole}',
        undefined,
        stuffed(users, 'spareUser', { assignments: words(n - 1).map((projectId) => ({ projectId, role: 'reader' })) }),
      ),
  ],
  [
    'VNICs of a new instance',
    10,
    (n) =>
      request(
        'POST /v1/instances',
        { instance: { project_id: '{project}', vnic_ids: words(n).map((word) => `{${word}}`) } },
        { given: () => vnicsApart(n) },
      ),
  ],
  [
    'characters in a services file',
    65_536,
    (n) => request('PUT /v1/services', { file: SERVICES.join('\n').padEnd(n) }),
  ],
  [
    'records in an import',
    1000,
    (n) => request('PUT /v1/inventory', { records: words(n).map((name) => ({ kind: 'host', name })), dry_run: true }),
  ],
]

test.each(LIMITS)('%s: %i are taken, and one more is refused by number', async (_, limit, make, named = `${limit}`) => {
  await site.reset()
  const over = await site.prepare(make(limit + 1))
  const mark = await site.mark()
  const refused = await site.send(ADMIN, over)
  expect([400, 409, 413]).toContain(refused.status)
  expect(messageOf(over.path, refused)).toMatch(named)
  expect(await site.written(mark)).toEqual([])

  await site.reset()
  const taken = await site.send(ADMIN, await site.prepare(make(limit)))
  expect(taken.status, taken.text.slice(0, 300)).toBeLessThan(300)
})

test('a port grows to 1,024 addresses and no further', async () => {
  await site.reset()
  await site.must(ADMIN, 'POST /network/v2.0/subnets', { subnet: subnet({}) })
  const made = await site.must(ADMIN, 'POST /network/v2.0/ports', { port: { network_id: '{spareNetwork}' } })
  let held = made.port.fixed_ips
  const grow = (by: number) =>
    site.api.admin.put(`/network/v2.0/ports/${made.port.id}`, {
      port: { fixed_ips: [...held, ...times(by, () => ({ subnet_id: held[0].subnet_id }))] },
    })
  while (held.length < 1024) held = (await grow(Math.min(24, 1024 - held.length))).body.port.fixed_ips
  expect((await grow(1)).body.NeutronError.message).toMatch('up to 1024 addresses')
  await site.must(ADMIN, `DELETE /network/v2.0/ports/${made.port.id}`)
})

test('XML nests 8 levels and no further', () => {
  const nest = (depth: number) => `${'<a>'.repeat(depth)}${'</a>'.repeat(depth)}`
  expect(readXml(nest(8)).name).toBe('a')
  expect(() => readXml(nest(9))).toThrow('8 levels')
})

test('an endless list is refused for its length, before any of its members is checked', async () => {
  await site.reset()
  const bodies = (n: number) => [{ ports: times(n, () => 'bad') }, { port: { fixed_ips: times(n, () => 'bad') } }]
  const messages = (n: number) =>
    Promise.all(bodies(n).map(async (body) => (await site.api.admin.post('/network/v2.0/ports', body)).text))
  for (const message of await messages(10_000)) expect(message).toMatch('object')
  for (const message of await messages(10_001)) expect(message).toMatch(/1000[01]/)

  const xml = (tags: number) => `<a>${'<b/>'.repeat(tags - 2)}</a>`
  expect(readXml(xml(10_000)).name).toBe('a')
  expect(() => readXml(xml(10_001))).toThrow('10000 tags')
})

test('the largest resource that can be stored can still be deleted, and both are events', async () => {
  await site.reset()
  // Each of these characters takes six bytes to store.
  const create = (characters: number) => {
    const specs = '\x01'
      .repeat(characters)
      .match(/.{1,255}/g)
      .map((value, n) => [`a:${n}`.padEnd(255, 'あ'), value])
    const extra_specs = { driver_handles_share_servers: 'False', ...Object.fromEntries(specs) }
    return site.api.as(ADMIN, { [VERSION_HEADER]: NEWEST }).post('/share/v2/types', {
      share_type: { name: `${characters}`, description: '\x01'.repeat(170), extra_specs },
    })
  }
  let [fits, fails, largest] = [40_000, 50_700, undefined]
  while (fails - fits > 1) {
    const characters = (fits + fails) >> 1
    const { status, body, text } = await create(characters)
    expect([200, 413], text.slice(0, 300)).toContain(status)
    if (status === 200) [fits, largest] = [characters, body.share_type.id]
    else fails = characters
  }
  // The last character that did not fit began no new spec, so the type is within six bytes of the limit.
  expect([fails < 50_700, fits % 255 > 0]).toEqual([true, true])
  await site.must(ADMIN, `DELETE /share/v2/types/${largest}`)
  await site.deliver()
  const { events } = await site.must(ADMIN, `GET /v1/events?resource_id=${largest}`)
  expect(events.map(({ type }) => type)).toEqual(['share_type.created', 'share_type.deleted'])
})
