import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { SourceCloud } from '../../../cli/import/cloud/access.ts'
import { readCloud } from '../../../cli/import/cloud/neutron.ts'
import { runImport } from '../../../cli/import/import.ts'
import { createDeployment, saved } from './fixtures.ts'

const uuid = (n: number) => `${n}0000000-0000-4000-8000-000000000000`
const PROJECT = 'be'.repeat(16)
const [network_id, subnet_id] = [uuid(1), uuid(2)]
const owned = { project_id: PROJECT, tenant_id: PROJECT }

/** A cloud with OVN and routers, and without the segments extension. */
const HELD = {
  networks: [{ id: network_id, ...owned, 'provider:network_type': 'geneve', 'provider:segmentation_id': 9, mtu: 1442 }],
  subnets: [
    {
      ...{ id: subnet_id, ...owned, network_id, cidr: '2001:db8::/64', gateway_ip: '2001:db8::' },
      ...{ enable_dhcp: true, ipv6_address_mode: 'slaac' },
    },
  ],
  ports: [
    { id: uuid(3), device_owner: 'network:router_interface', fixed_ips: [{ subnet_id, ip_address: '2001:db8::' }] },
    {
      id: uuid(4),
      'binding:host_id': 'h1',
      'binding:vif_type': 'ovs',
      port_security_enabled: true,
      security_groups: [uuid(5)],
      dns_name: 'web',
      qos_policy_id: uuid(8),
    },
    { id: uuid(6), 'binding:host_id': 'h1', 'binding:vif_type': 'binding_failed' },
  ].map((port) => ({ ...port, ...owned, network_id })),
  agents: [
    { id: 'a', host: 'h1', agent_type: 'OVN Controller agent', configurations: { 'bridge-mappings': 'ext:br-ex' } },
    { id: 'b', host: 'h1', agent_type: 'OVN Metadata agent', configurations: {} },
  ],
  'security-groups': [{ id: uuid(5), ...owned, name: 'web', security_group_rules: [] }],
  routers: [{ id: uuid(7) }],
}

/** Serves one resource to a page, with links to a host that is not there. Its first token lasts for three requests. */
async function openCloud(held: Record<string, { id: string }[]> = HELD) {
  const logins: unknown[] = []
  let requests = 0
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', url)
    const answer = (status: number, body: object, headers = {}) =>
      response.writeHead(status, headers).end(JSON.stringify(body))
    if (pathname === '/v3/auth/tokens') {
      logins.push(JSON.parse(await text(request)).auth)
      const endpoints = ['north', 'south'].map((region) => ({ interface: 'public', region, url: `${url}/${region}/` }))
      return answer(
        201,
        { token: { catalog: [{ type: 'network', endpoints }] } },
        { 'X-Subject-Token': `t${logins.length}` },
      )
    }
    const token = request.headers['x-auth-token']
    if (!token || (token === 't1' && ++requests > 3)) return answer(401, { error: { message: 'Log in.' } })
    if (pathname === '/v3/projects') return answer(200, { projects: [{ id: PROJECT, name: 'shop' }] })
    const key = pathname.replace('/south/v2.0/', '')
    const all = held[key]
    if (!all) return answer(404, {})
    const page = all.slice(all.findIndex(({ id }) => id === searchParams.get('marker')) + 1).slice(0, 1)
    const links = page.map(({ id }) => ({ rel: 'next', href: `http://inner.invalid/?marker=${id}` }))
    const name = key.replaceAll('-', '_')
    return answer(200, { [name]: page, [`${name}_links`]: links })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const auth = { auth_url: url, username: 'u', password: 'p', user_domain_name: 'Staff', project_id: PROJECT }
  const clouds = {
    keystone: { auth, region_name: 'south' },
    token: { auth_type: 'admin_token', auth: { endpoint: `${url}/south/v2.0`, token: 'fixed' } },
    open: { auth_type: 'none', endpoint: `${url}/south` },
  }
  const [file, secure] = saved({ 'clouds.yaml': JSON.stringify({ clouds }), 'secure.yaml': '' })
  const env = { OS_CLIENT_CONFIG_FILE: file, OS_CLIENT_SECURE_FILE: secure }
  return { logins, read: async (name: string) => readCloud(await SourceCloud.open(name, env)) }
}

test('a cloud is read through Keystone, page by page, and what has no place is told', async () => {
  const [cloud, site] = [await openCloud(), await createDeployment()]
  const report = await runImport(site.client, await cloud.read('keystone'))
  expect(report.faults).toEqual([])
  expect(cloud.logins).toHaveLength(2)
  expect(cloud.logins[0]).toMatchObject({ identity: { password: { user: { name: 'u', domain: { name: 'Staff' } } } } })
  expect(Object.fromEntries(report.notes.map(({ note, where }) => [note, where]))).toEqual({
    "Berth has no place for a port's qos_policy_id": [`port ${uuid(4)}`],
    'Berth has no place for an agent of the type OVN Metadata agent': ['host h1'],
    'Not imported: routers': [uuid(7)],
    'Users, their roles and quotas are not imported': [`project ${PROJECT}`],
  })
  expect(await site.all('project')).toMatchObject([{ id: PROJECT, name: 'shop' }])
  expect(await site.all('host')).toMatchObject([{ bridge_mappings: { ext: 'br-ex' }, tunnel_types: ['geneve'] }])

  await site.api.admin.put(`/network/v2.0/ports/${uuid(3)}`, { port: { name: 'renamed' } })
  expect((await site.api.admin.get('/network/v2.0/ports')).body.ports).toMatchObject([
    { name: 'renamed', fixed_ips: [{ subnet_id, ip_address: '2001:db8::' }] },
    { 'binding:vif_type': 'ovs', project_id: PROJECT, security_groups: [uuid(5)], dns_name: 'web' },
    { 'binding:vif_type': 'binding_failed' },
  ])
})

test('a fixed token needs no Keystone, and too few rights are refused', async () => {
  const cloud = await openCloud()
  expect((await cloud.read('token')).records[0]?.record).toMatchObject({ kind: 'project', name: PROJECT })
  await expect(cloud.read('open')).rejects.toThrow(/Cloud open refused .*: Log in/)
  await expect(cloud.read('other')).rejects.toThrow('has no cloud other. It has: keystone, token, open.')
  const partial = await openCloud({ networks: [{ id: network_id }] })
  await expect(partial.read('token')).rejects.toThrow('Log in to it as an admin')
})

test('policies and address scopes come over, and a network that is shared with one project stays so', async () => {
  const policy = (n, object_type, object_id, target_tenant) => ({
    id: uuid(n),
    ...owned,
    object_type,
    object_id,
    target_tenant,
    action: 'access_as_shared',
  })
  const lengths = { min_prefixlen: '16', default_prefixlen: '24', max_prefixlen: '28' }
  const cloud = await openCloud({
    networks: [{ ...HELD.networks[0], shared: true }],
    'address-scopes': [{ id: uuid(2), ...owned, ip_version: 4, shared: true }],
    subnetpools: [
      { id: uuid(3), ...owned, name: 'p', prefixes: ['10.8.0.0/16'], ...lengths, address_scope_id: uuid(2) },
    ],
    'rbac-policies': [
      policy(4, 'network', network_id, 'web'),
      policy(5, 'address_scope', uuid(2), '*'),
      policy(6, 'qos_policy', uuid(7), '*'),
    ],
  })
  const site = await createDeployment()
  const report = await runImport(site.client, await cloud.read('token'))
  expect(report.faults).toEqual([])
  expect(report.notes).toContainEqual({
    kind: 'note',
    note: 'Not imported: rbac-policies of the type qos_policy',
    where: [uuid(6)],
  })
  expect(await site.all('network')).toMatchObject([{ shared: false }])
  expect(await site.all('subnet_pool')).toMatchObject([{ address_scope_id: uuid(2) }])
  expect(await site.all('address_scope')).toMatchObject([{ shared: true }])
  expect((await site.api.admin.get('/network/v2.0/rbac-policies')).body.rbac_policies).toMatchObject([
    { id: uuid(4), target_tenant: 'web' },
    { id: uuid(5), target_tenant: '*' },
  ])
  const again = await runImport(site.client, await cloud.read('token'))
  expect([again.faults, again.counts.filter((count) => count.new > 0)]).toEqual([[], []])
})
