import { expect, it } from 'vitest'
import { settle } from '../../support/worker.ts'
import { createCloud } from './cloud.ts'

it('names each error after its status', async () => {
  const { as, admin, alice } = await createCloud()
  const type = { share_type: { name: 'twice', extra_specs: { driver_handles_share_servers: true } } }
  await admin.post('/types', type)
  const answers = {
    badRequest: [400, await alice.get('/shares?limit=-1')],
    unauthorized: [401, await as().get('/shares')],
    forbidden: [403, await alice.get('/services')],
    itemNotFound: [404, await alice.get('/nothing')],
    conflictingRequest: [409, await admin.post('/types', type)],
    computeFault: [422, await alice.post('/shares', {})],
    notImplemented: [501, await alice.post('/share-groups', {})],
  }
  for (const [name, [code, { status, body }]] of Object.entries(answers)) {
    expect({ status, body }).toEqual({ status: code, body: { [name]: { code, message: expect.any(String) } } })
  }
})

it('names the field, the value and the cause of bad input', async () => {
  const { alice } = await createCloud()
  const share = { share_proto: 'nfs', size: 1 }
  const cases = [
    ['/shares', { share: { ...share, size: 0 } }, /size: must be a whole number from 1/],
    ['/shares', { share: { ...share, size: 1.5 } }, /size.*1\.5/],
    ['/shares', { share: { size: 1 } }, /Missing field share_proto/],
    ['/shares', { share: { ...share, is_public: 'truebar' } }, /is_public: must be true or false, not 'truebar'/],
    ['/shares', { share: { ...share, name: 'x'.repeat(256) } }, /name: must have at most 255/],
    ['/shares', { share: { ...share, metadata: ['a'] } }, /metadata: must be an object/],
    ['/shares', '{"share":', /not valid JSON/],
    ['/share-networks', { share_network: { created_at: '2030-02-30' } }, /created_at: must be a time.*2030-02-30/],
    ['/security-services', { security_service: { type: 'nis' } }, /type: must be one of ldap, kerberos/],
    ['/shares/x/action', { fly: {} }, /no action fly.*allow_access/],
    ['/shares/x/action', { allow_access: {}, deny_access: {} }, /one key/],
    ['/shares/x/action', { deny_access: null }, /must be/],
    ['/shares/%E0%A4%A/metadata', { metadata: {} }, /not a valid part of a URL/],
  ] as const
  for (const [path, body, message] of cases) {
    expect((await alice.post(path, body)).body.badRequest?.message, JSON.stringify(body)).toMatch(message)
  }
})

it('never fails on a value of the wrong type, in any field of any create', async () => {
  const { world, admin, share } = await createCloud()
  const { id, share_network_id } = await share()
  const named = { name: 'n', description: 'd' }
  const creates = [
    [
      '/shares',
      'share',
      { ...named, size: 1, share_proto: 'nfs', share_network_id, metadata: {}, share_type: 'snappy' },
    ],
    ['/snapshots', 'snapshot', { ...named, share_id: id, force: false }],
    ['/share-networks', 'share_network', { ...named, availability_zone: 'az1', created_at: '2020-01-01', mtu: 9000 }],
    [`/share-networks/${share_network_id}/subnets`, 'share-network-subnet', { availability_zone: 'az2' }],
    ['/security-services', 'security_service', { ...named, type: 'ldap', password: 'p' }],
    ['/types', 'share_type', { ...named, extra_specs: { driver_handles_share_servers: true } }],
    [`/shares/${id}/action`, 'allow_access', { access_type: 'ip', access_to: '192.0.2.9', access_level: 'ro' }],
  ] as const
  for (const [path, key, fields] of creates) {
    for (const field of Object.keys(fields)) {
      for (const value of [null, '', -1, true, [], { a: {} }, '\u0000#\ud800']) {
        const { status, text } = await admin.post(path, { [key]: { ...fields, [field]: value } })
        expect(status, `${path} ${field}=${JSON.stringify(value)}: ${text}`).toBeLessThan(500)
      }
    }
  }
  expect(world.logged.filter(({ level }) => level === 'error')).toEqual([])
})

it('refuses what Berth leaves out by name, and lists none of it', async () => {
  const { admin } = await createCloud()
  const cases = [
    ['POST', '/share-groups', {}, 'share groups'],
    ['GET', '/share-replicas/x', undefined, 'share replicas'],
    ['POST', '/shares', { share: { size: 1, share_proto: 'nfs', share_group_id: 'g' } }, 'share groups'],
    ['POST', '/shares', { share: { size: 1, share_proto: 'nfs', scheduler_hints: { same_host: 's' } } }, 'hints'],
    ['POST', '/shares/x/action', { migration_start: {} }, 'migration'],
    ['POST', '/share-servers/manage', {}, 'managing or unmanaging'],
    ['POST', '/share-group-types/x/group-specs', {}, 'share groups'],
  ] as const
  for (const [method, path, body, feature] of cases) {
    expect((await admin.send(method)(path, body)).body.notImplemented?.message, path).toContain(feature)
  }
  expect((await admin.get('/share-replicas/detail?share_id=x')).body).toEqual({ share_replicas: [] })
  expect((await admin.get('/share-group-types')).body).toEqual({ share_group_types: [] })
})

it('tells the project why a share failed', async () => {
  const { admin, alice, share } = await createCloud()
  const extra_specs = { driver_handles_share_servers: true, share_backend_name: 'none' }
  await admin.create('/types', 'share_type', { name: 'nowhere', extra_specs })
  const { id } = await share({ share_type: 'nowhere' })
  expect((await alice.get(`/shares/${id}`)).body.share.status).toBe('error')
  const { messages } = (await alice.get(`/messages?resource_id=${id}`)).body
  expect(messages).toMatchObject([{ action_id: '001', detail_id: '008', resource_type: 'SHARE' }])
  expect(messages[0].user_message).toMatch(/^allocate host: No storage could be allocated.*No valid host/)
  expect((await alice.delete(`/messages/${messages[0].id}`)).status).toBe(204)
})

it('answers a repeated create with the first answer, and refuses another body under its key', async () => {
  const { world, admin, share } = await createCloud()
  const { id, share_network_id } = await share()
  const { share_network: other } = (await admin.post('/share-networks', { share_network: {} })).body
  const creates = [
    ['/types', 'share_type', { name: 'once', extra_specs: { driver_handles_share_servers: true } }],
    ['/share-networks', 'share_network', {}],
    [`/share-networks/${other.id}/subnets`, 'share-network-subnet', { availability_zone: 'az1' }],
    [`/share-networks/${share_network_id}/subnets`, 'share-network-subnet', {}],
    ['/shares', 'share', { size: 1, share_proto: 'nfs', share_network_id: other.id }],
    ['/snapshots', 'snapshot', { share_id: id }],
    [`/shares/${id}/action`, 'allow_access', { access_type: 'ip', access_to: '192.0.2.9' }],
  ] as const
  for (const [path, key, fields] of creates) {
    const send = (more = {}) => admin.post(path, { [key]: { ...fields, ...more } }, { 'Idempotency-Key': 'k' })
    const first = await send()
    expect(first.status, first.text).toBeLessThan(300)
    await settle(world)
    expect((await send()).body, path).toEqual(first.body)
    expect((await send({ description: 'other' })).status, path).toBe(409)
  }
})

it('bounds metadata as a whole, and keeps what was there when it refuses', async () => {
  const { alice, share } = await createCloud()
  const path = `/shares/${(await share()).id}/metadata`
  const batch = (prefix: string) =>
    Object.fromEntries(Array.from({ length: 40 }, (_, n) => [prefix + n, 'v'.repeat(1023)]))
  expect((await alice.post(path, { metadata: batch('a') })).status).toBe(200)
  expect((await alice.post(path, { metadata: batch('b') })).body.badRequest.message).toContain('64 KiB')
  expect((await alice.put(path, { metadata: { '': 'v' } })).body.badRequest.message).toContain('keys of 1 to 255')
  expect((await alice.get(path)).body.metadata).toEqual(batch('a'))
})
