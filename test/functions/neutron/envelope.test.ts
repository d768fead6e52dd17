import { expect, test } from 'vitest'
import { API_URL, reader } from '../../support/api.ts'
import { ADMIN } from '../../support/world.ts'
import { openNeutron, outcome, UNKNOWN_ID } from './neutron.ts'

test('only discovery needs no token', async () => {
  const { api } = await openNeutron()
  for (const root of ['/network', '/network/']) {
    const links = [{ rel: 'self', href: `${API_URL}/network/v2.0/` }]
    expect((await api.anonymous.get(root)).body).toEqual({ versions: [{ id: 'v2.0', status: 'CURRENT', links }] })
  }
  const { resources } = (await api.anonymous.get('/network/v2.0/')).body
  expect(resources[0].links[0].href).toBe(`${API_URL}/network/v2.0/networks`)
  for (const path of ['networks', 'extensions', 'routers', 'quotas/tenant']) {
    expect((await api.anonymous.get(`/network/v2.0/${path}`)).status).toBe(401)
  }
})

test('an error has a type, a message and a request id', async () => {
  const { admin } = await openNeutron()
  const { body, headers } = await admin.send('GET', 'networks/blue')
  expect(body).toEqual({
    NeutronError: { type: 'NetworkNotFound', message: expect.stringContaining('blue'), detail: '' },
  })
  expect(headers.get('X-Openstack-Request-Id')).toMatch(/^req-[0-9a-f-]{36}$/)
  expect(await admin.tryRead('nothing')).toBe('404 HTTPNotFound')
  expect(await admin.tryRead('extensions/router')).toBe('404 HTTPNotFound')
  const patched = await admin.send('PATCH', `networks/${UNKNOWN_ID}`, {})
  expect([outcome(patched), patched.headers.get('Allow')]).toEqual(['405 HTTPMethodNotAllowed', 'GET, PUT, DELETE'])
})

test('a path may end in .json', async () => {
  const { admin } = await openNeutron()
  const { network } = (await admin.send('POST', 'networks.json', { network: {} })).body
  expect(await admin.read(`networks/${network.id}.json`)).toEqual(network)
  expect(await admin.read(`networks/${network.id}/tags.json`)).toEqual([])
  expect(network.created_at).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/)
})

test('a bad body is refused by naming what is wrong, and changes nothing', async () => {
  const { admin } = await openNeutron()
  const port = (attributes) => ['ports', { port: { network_id: UNKNOWN_ID, ...attributes } }]
  const cases = [
    ['networks', '{"network":', 'JSON'],
    ['networks', [], 'network'],
    ['networks', { name: 'bare' }, 'network'],
    ['networks', { network: [] }, 'object'],
    ['networks', { networks: [] }, 'networks'],
    ['networks', { networks: [{}, 7] }, 'object'],
    ['networks', { network: { colour: 'red' } }, 'colour'],
    ['networks', '{"network":{"__proto__":{}}}', '__proto__'],
    ['networks', { network: { id: UNKNOWN_ID } }, 'id'],
    ['networks', { network: { tags: ['a'] } }, 'tags'],
    ['networks', { network: { name: null } }, 'name'],
    ['networks', { network: { name: 'n'.repeat(256) } }, 'name'],
    ['networks', { network: { project_id: 'a', tenant_id: 'b' } }, 'tenant_id'],
    ['segments', { segments: [{}] }, 'Bulk'],
    ['ports', { port: {} }, 'network_id'],
    [...port({ ip_allocation: 'none' }), 'ip_allocation'],
    [...port({ mac_address: '00:00:00:00:00:00' }), 'mac_address'],
    [...port({ security_groups: ['web'] }), 'security_groups'],
    [...port({ dns_name: 'a_b' }), 'dns_name'],
    [...port({ dns_domain: 'example.org' }), 'end with a dot'],
    [...port({ fixed_ips: [{ address: '10.0.0.1' }] }), 'fixed_ips.0.address'],
    [...port({ fixed_ips: [{ ip_address: '10.0.0.1' }, { ip_address: '10.0.0.1' }] }), 'repeat'],
    [...port({ extra_dhcp_opts: [{ opt_name: 'a', opt_value: 'b\nc' }] }), 'line break'],
    ...['192.012.1.1', '10.1', '0x0a.0.0.1'].map((ip_address) => [
      ...port({ fixed_ips: [{ ip_address }] }),
      ip_address,
    ]),
  ]
  for (const [path, body, named] of cases) {
    const answer = await admin.send('POST', path, body)
    expect(outcome(answer), JSON.stringify(body)).toBe('400 HTTPBadRequest')
    expect(answer.body.NeutronError.message).toContain(named)
  }
  expect(await admin.read('networks')).toEqual([])
})

test('text is read as the flag or number that it spells, and is otherwise kept as it is', async () => {
  const { admin } = await openNeutron()
  const name = '🛳'.repeat(255)
  const network = await admin.create('network', { name, admin_state_up: 'false', mtu: '1400', tenant_id: 'p' })
  expect(network).toMatchObject({ name, admin_state_up: false, mtu: 1400, project_id: 'p', tenant_id: 'p' })
  expect(await admin.create('network', { project_id: '' })).toMatchObject({ project_id: ADMIN.projectId })
  expect(await admin.tryCreate('network', { shared: 'perhaps' })).toBe('400 InvalidInput')
  expect(await admin.tryCreate('network', { mtu: 1.5 })).toBe('400 InvalidInput')
  expect(await admin.tryUpdate('network', network.id, { status: 'DOWN' })).toBe('400 HTTPBadRequest')
})

test('a project sees its own and what is shared, and changes only its own', async () => {
  const { admin, alice, bob, as } = await openNeutron()
  const [own, shared] = [await alice.create('network'), await admin.create('network', { shared: true })]
  expect(own).not.toHaveProperty('provider:network_type')
  expect(await bob.tryRead(`networks/${own.id}`)).toBe('404 NetworkNotFound')
  expect(await bob.read('networks?fields=id')).toEqual([{ id: shared.id }])
  expect(await bob.read(`networks?id=${own.id}`)).toEqual([])
  expect(await bob.tryRead(`networks?limit=1&marker=${own.id}`)).toBe('404 NetworkNotFound')
  expect(await bob.tryUpdate('network', shared.id, { name: 'mine' })).toBe('403 PolicyNotAuthorized')
  expect(await bob.tryDelete('network', shared.id)).toBe('403 PolicyNotAuthorized')
  expect(outcome(await bob.send('PUT', `networks/${shared.id}/tags/mine`))).toBe('403 PolicyNotAuthorized')
  expect(await bob.tryCreate('network', { 'provider:network_type': 'vxlan' })).toBe('403 PolicyNotAuthorized')
  expect(await bob.tryCreate('network', { project_id: 'alice' })).toBe('400 HTTPBadRequest')
  expect(await as(reader('alice')).tryUpdate('network', own.id, { name: 'x' })).toBe('403 PolicyNotAuthorized')
})

test('what Berth does not have lists as empty, and cannot be created', async () => {
  const { alice } = await openNeutron()
  for (const kind of ['router', 'floatingip']) {
    expect((await alice.send('GET', `${kind}s?name=x`)).body).toEqual({ [`${kind.replaceAll('-', '_')}s`]: [] })
    expect(await alice.tryCreate(kind, {})).toBe('400 NotSupported')
    expect(await alice.tryRead(`${kind}s/x`)).toMatch(/^404 \w+NotFound$/)
  }
})

test('a bulk create answers in order, or leaves nothing', async () => {
  const { admin, subnet } = await openNeutron()
  const { network_id } = await subnet('10.0.0.0/29')
  const ports = (...addresses) => ({
    ports: addresses.map((ip_address) => ({ network_id, fixed_ips: [{ ip_address }] })),
  })
  expect(outcome(await admin.send('POST', 'ports', ports('10.0.0.2', '10.9.0.2')))).toBe('400 InvalidIpForNetwork')
  expect(await admin.read('ports')).toEqual([])
  const { body } = await admin.send('POST', 'ports', ports('10.0.0.4', '10.0.0.2', '10.0.0.3'))
  expect(body.ports.map((port) => port.fixed_ips[0].ip_address)).toEqual(['10.0.0.4', '10.0.0.2', '10.0.0.3'])
})

test('a create that is repeated under its idempotency key gets the first answer', async () => {
  const { admin } = await openNeutron()
  const bodies = {
    networks: { network: {} },
    subnetpools: { subnetpool: { name: 'p', prefixes: ['10.0.0.0/8'] } },
    network_segment_ranges: { network_segment_range: { network_type: 'gre', minimum: 1, maximum: 3 } },
  }
  for (const [path, body] of Object.entries(bodies)) {
    const send = () => admin.send('POST', path, body, { 'Idempotency-Key': 'once' })
    const [first, second] = [await send(), await send()]
    expect([second.status, second.body]).toEqual([201, first.body])
  }
})
