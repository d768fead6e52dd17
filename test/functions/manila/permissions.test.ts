import { expect, it } from 'vitest'
import { agent, reader } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ALICE, BOB, createCloud } from './cloud.ts'

/** One of everything, all Alice's, and every request that names one of them. */
async function furnish() {
  const cloud = await createCloud()
  const { alice } = cloud
  const share = await cloud.share({ metadata: { tier: 'gold' } })
  const grant = { access_type: 'ip', access_to: '192.0.2.9' }
  const rule = await alice.create(`/shares/${share.id}/action`, 'allow_access', grant)
  const snapshot = await alice.create('/snapshots', 'snapshot', { share_id: share.id })
  const service = await alice.create('/security-services', 'security_service', { type: 'ldap' })
  const network = `/share-networks/${share.share_network_id}`
  const [subnet] = (await alice.get(`${network}/subnets`)).body.share_network_subnets
  const reads = [
    `/shares/${share.id}`,
    `/shares/${share.id}/metadata/tier`,
    `/snapshots/${snapshot.id}`,
    `/snapshots/${snapshot.id}/export-locations`,
    `/snapshots/${snapshot.id}/access-list`,
    `/share-access-rules/${rule.id}`,
    `/security-services/${service.id}`,
    `/security-services?share_network_id=${share.share_network_id}`,
    network,
    `${network}/subnets/${subnet.id}`,
  ]
  const writes = [
    ['PUT', `/shares/${share.id}`, { share: { display_name: 'mine' } }],
    ['DELETE', `/shares/${share.id}`],
    ['DELETE', `/shares/${share.id}/metadata/tier`],
    ['POST', `/shares/${share.id}/action`, { allow_access: { ...grant, access_to: '0.0.0.0/0' } }],
    ['POST', `/shares/${share.id}/action`, { deny_access: { access_id: rule.id } }],
    ['PUT', `/share-access-rules/${rule.id}/metadata`, { metadata: { a: 'b' } }],
    ['POST', '/snapshots', { snapshot: { share_id: share.id } }],
    ['PUT', `/snapshots/${snapshot.id}`, { snapshot: { display_name: 'mine' } }],
    ['POST', `/snapshots/${snapshot.id}/action`, { allow_access: grant }],
    ['DELETE', `/snapshots/${snapshot.id}`],
    ['PUT', `/security-services/${service.id}`, { security_service: { name: 'mine' } }],
    ['DELETE', `/security-services/${service.id}`],
    ['POST', '/shares', { share: { size: 1, share_proto: 'nfs', share_network_id: share.share_network_id } }],
    ['PUT', network, { share_network: { name: 'mine' } }],
    ['POST', `${network}/subnets`, { 'share-network-subnet': {} }],
    ['POST', `${network}/action`, { add_security_service: { security_service_id: service.id } }],
    ['POST', `${network}/action`, { share_network_subnet_create_check: {} }],
    ['DELETE', `${network}/subnets/${subnet.id}`],
    ['DELETE', network],
  ] as const
  return { ...cloud, share, rule, snapshot, network, reads, writes }
}

it("hides a project's resources from every other project", async () => {
  const { bob, share, reads, writes } = await furnish()
  for (const path of reads) expect((await bob.get(path)).status, path).toBe(404)
  for (const [method, path, body] of writes) expect((await bob.send(method)(path, body)).status, path).toBe(404)
  expect((await bob.get(`/shares/${share.id}/export_locations`)).status).toBe(403)
  expect((await bob.get(`/share-access-rules?share_id=${share.id}`)).status).toBe(400)
  for (const path of ['/shares', '/snapshots', '/share-networks', '/security-services']) {
    const { body } = await bob.get(`${path}/detail?all_tenants=1&is_public=True&project_id=${ALICE}`)
    expect(Object.values(body), path).toEqual([[]])
  }
})

it('lets a reader read and nothing else, and an agent do neither', async () => {
  const { as, reads, writes } = await furnish()
  for (const path of reads) {
    expect((await as(reader(ALICE)).get(path)).status, path).toBe(200)
    expect((await as(agent('store')).get(path)).status, path).toBe(403)
  }
  for (const [method, path, body] of writes) {
    expect((await as(reader(ALICE)).send(method)(path, body)).status, `${method} ${path}`).toBe(403)
  }
})

it("keeps the operator's routes from members, whether or not the resource exists", async () => {
  const { alice, share } = await furnish()
  const paths = ['/share-servers', '/share-servers/x/details', '/services', '/scheduler-stats/pools/detail']
  const more = ['/share_instances', '/snapshot-instances/x/export-locations', '/types/x/extra_specs', '/shares?host=h']
  for (const path of [...paths, ...more]) expect((await alice.get(path)).status, path).toBe(403)
  for (const body of [{ reset_status: { status: 'error' } }, { force_delete: null }, { unmanage: null }]) {
    expect((await alice.post(`/shares/${share.id}/action`, body)).status).toBe(403)
  }
  expect((await alice.put(`/shares/${share.id}`, { share: { is_public: true } })).status).toBe(403)
})

it('shows hosts, servers and the admin network to admins only', async () => {
  const { admin, alice, share } = await furnish()
  const path = `/shares/${share.id}`
  expect((await admin.get(path)).body.share.host).toMatch(/^store@alpha#/)
  const { export_locations: all } = (await admin.get(`${path}/export_locations`)).body
  const hidden = all.find((location) => location.is_admin_only)
  expect(hidden.path).toContain('198.51.100.')
  expect((await alice.get(`${path}/export_locations/${hidden.id}`)).status).toBe(403)
  expect((await alice.get(`/shares?export_location_id=${hidden.id}`)).body.shares).toEqual([])
  for (const { text } of [await alice.at('2.0').get(path), await alice.get(`${path}/export_locations`)]) {
    expect(text).toContain('192.0.2.')
    expect(text).not.toMatch(/198\.51\.100\.|store@|share_server_id|is_admin_only/)
  }
})

it("lists an admin's own project unless asked for more", async () => {
  const { admin, share } = await furnish()
  const ids = async (query: string) => (await admin.get(`/shares?${query}`)).body.shares.map(({ id }) => id)
  expect([await ids(''), await ids('all_tenants=0'), await ids(`all_tenants=1&project_id=${BOB}`)]).toEqual([
    [],
    [],
    [],
  ])
  expect([await ids('all_tenants=1'), await ids(`project_id=${ALICE}`)]).toEqual([[share.id], [share.id]])
  const [server] = (await admin.get('/share-servers')).body.share_servers
  expect(await ids(`share_server_id=${server.id}`)).toEqual([share.id])
})

it('lets others see a public share, but not its rules or snapshots, and change nothing', async () => {
  const { admin, bob, share, rule, snapshot } = await furnish()
  await admin.put(`/shares/${share.id}`, { share: { is_public: true } })
  expect((await bob.get('/shares')).body.shares).toEqual([])
  expect((await bob.get('/shares?is_public=true')).body.shares).toMatchObject([{ id: share.id }])
  expect((await bob.get(`/shares/${share.id}/export_locations`)).status).toBe(200)
  expect((await bob.delete(`/shares/${share.id}/metadata/tier`)).status).toBe(403)
  expect((await bob.get(`/share-access-rules?share_id=${share.id}`)).text).not.toContain(rule.id)
  expect((await bob.get(`/snapshots/${snapshot.id}`)).status).toBe(404)
})

it("lets every project use a public share network, but not read its directory's password", async () => {
  const { admin, alice } = await createCloud()
  expect((await alice.post('/share-networks', { share_network: { is_public: true } })).status).toBe(403)
  const { id } = await admin.create('/share-networks', 'share_network', { is_public: true })
  const service = await admin.create('/security-services', 'security_service', { type: 'ldap', password: 'sesame' })
  await admin.create(`/share-networks/${id}/action`, 'add_security_service', { security_service_id: service.id })
  expect((await alice.get('/share-networks/detail')).body.share_networks).toMatchObject([{ id, is_public: true }])
  expect((await alice.put(`/share-networks/${id}`, { share_network: { name: 'mine' } })).status).toBe(403)
  expect((await alice.get(`/security-services/detail?share_network_id=${id}`)).body.security_services).toEqual([])
  const share = await alice.create('/shares', 'share', { size: 1, share_proto: 'nfs', share_network_id: id })
  expect((await alice.get(`/shares/${share.id}`)).body.share.status).toBe('available')
})

it('shows a private type to the projects on its list, with its standard specs only', async () => {
  const { admin, alice, bob } = await createCloud()
  const extra_specs = { driver_handles_share_servers: true, 'vendor:tier': 'gold' }
  const { id } = await admin.create('/types', 'share_type', {
    name: 'vip',
    extra_specs,
    'share_type_access:is_public': false,
  })
  expect((await admin.post(`/types/${id}/action`, { addProjectAccess: { project: ALICE } })).status).toBe(202)
  const names = async (who, query = '') =>
    (await who.get(`/types?${query}`)).body.share_types.map(({ name }) => name).sort()
  expect(await names(alice)).toEqual(['default', 'vip'])
  expect(await names(bob, 'is_public=all')).toEqual(['default'])
  expect([await names(admin), await names(admin, 'is_public=false')]).toEqual([['default'], ['vip']])
  expect((await bob.get(`/types/${id}`)).status).toBe(404)
  expect((await alice.get(`/types/${id}`)).text).not.toContain('vendor:tier')
  const filter = "is_public=all&extra_specs={'vendor:tier': 'gold'}"
  expect([await names(alice, filter), await names(admin, filter)]).toEqual([[], ['vip']])
})

it('keeps a password in its own resource: out of logs, events, idempotency records and errors', async () => {
  const { world, api, admin, alice } = await createCloud()
  const password = 'open sesame'
  const once = { 'Idempotency-Key': 'k' }
  const created = await alice.post('/security-services', { security_service: { type: 'ldap', password } }, once)
  const { id } = created.body.security_service
  const network = await alice.create('/share-networks', 'share_network', {})
  await alice.post(`/share-networks/${network.id}/action`, { add_security_service: { security_service_id: id } }, once)
  await alice.post('/shares', { share: { size: 1, share_proto: 'nfs', share_network_id: network.id } }, once)
  await settle(world)
  const refused = await alice.put(`/security-services/${id}`, { security_service: { password: password.repeat(30) } })
  const events = await api.admin.get('/v1/events?limit=1000')
  expect(events.text).toContain('security_service.created')
  expect(JSON.stringify([world.logged, events.text, refused.text])).not.toContain(password)
  const holders = (await world.rows()).filter(({ data }) =>
    JSON.stringify({ ...(data as object), secrets: null }).includes(password),
  )
  expect(holders).toEqual([])
  const [server] = (await admin.get('/share-servers')).body.share_servers
  expect((await admin.get(`/share-servers/${server.id}/details`)).body.details.security_service_ldap).toContain(
    password,
  )
})
