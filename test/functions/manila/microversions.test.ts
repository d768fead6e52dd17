import { describe, expect, it } from 'vitest'
import { member } from '../../support/world.ts'
import { ALICE, BOB, createCloud, VERSION } from './cloud.ts'

describe('negotiation', () => {
  it('lists the versions without a token', async () => {
    const { api } = await createCloud()
    const root = await api.anonymous.get('/share/')
    expect([root.status, root.headers.get(VERSION)]).toEqual([300, null])
    expect(root.body.versions).toMatchObject([
      { id: 'v1.0', status: 'DEPRECATED', version: '' },
      { id: 'v2.0', status: 'CURRENT', min_version: '2.0', version: '2.72' },
    ])
    expect((await api.anonymous.get('/share/v2/')).body.versions).toEqual([root.body.versions[1]])
  })

  it('takes no header for 2.0, and names the version and the request on answers and errors', async () => {
    const { api, alice } = await createCloud()
    expect((await api.as(member(ALICE)).get('/share/v2/shares')).headers.get(VERSION)).toBe('2.0')
    for (const path of ['/shares', '/shares/none']) {
      const { headers } = await alice.at('2.10').get(path)
      expect([headers.get(VERSION), headers.get('Vary')]).toEqual(['2.10', VERSION])
      expect(headers.get('X-Compute-Request-Id')).toMatch(/^req-/)
    }
  })

  it('refuses a malformed version with 400, and one that is not served with 406', async () => {
    const { alice } = await createCloud()
    const statuses = (versions: string[]) =>
      Promise.all(versions.map(async (version) => (await alice.at(version).get('/shares')).status))
    expect(await statuses(['latest', '2.05', '2', '2.1.1', ''])).toEqual([400, 400, 400, 400, 400])
    expect(await statuses(['2.73', '2.100', '1.0', '3.1', '22.1'])).toEqual([406, 406, 406, 406, 406])
  })

  it("serves URLs with the token's project or with none", async () => {
    const { alice, share } = await createCloud()
    const { id } = await share()
    const { body } = await alice.at('2.0').get(`/${ALICE}/shares/${id}`)
    expect(body.share.links[0].href).toBe(`http://berth.test/share/v2/${ALICE}/shares/${id}`)
    expect((await alice.get(`/${BOB}/shares`)).status).toBe(400)
    expect((await alice.get('/someone/shares')).status).toBe(404)
    expect((await alice.get('/shares/')).status).toBe(404)
  })
})

it('serves each route in its own versions', async () => {
  const { admin, share } = await createCloud()
  const { id } = await share()
  const statuses = (versions: string[], path: string, body?: object) =>
    Promise.all(
      versions.map(async (version) => (await admin.at(version).send(body ? 'POST' : 'GET')(path, body)).status),
    )
  expect(await statuses(['2.6', '2.7'], '/os-services')).toEqual([200, 404])
  expect(await statuses(['2.6', '2.7'], '/availability-zones')).toEqual([404, 200])
  expect(await statuses(['2.8', '2.9', '2.10'], `/shares/${id}/export_locations`)).toEqual([404, 200, 200])
  expect(await statuses(['2.4', '2.36', '2.37'], '/messages')).toEqual([404, 404, 200])
  expect(await statuses(['2.6', '2.7'], `/shares/${id}/action`, { 'os-access_list': null })).toEqual([200, 404])
  expect(await statuses(['2.6', '2.44', '2.45'], `/shares/${id}/action`, { access_list: null })).toEqual([
    404, 200, 404,
  ])
  expect((await admin.at('2.36').get('/messages')).body.itemNotFound.message).toContain('microversions 2.37 to 2.72')
})

it('adds and drops each field at its version', async () => {
  const { admin, alice, share } = await createCloud()
  const { id, share_network_id } = await share()
  const { share_server_id } = (await admin.get(`/shares/${id}`)).body.share
  const rule = await alice.create(`/shares/${id}/action`, 'allow_access', { access_type: 'ip', access_to: '192.0.2.9' })

  async function history(path: string, first = 0) {
    const changes: Record<string, string> = {}
    let before: string[] | undefined
    for (let minor = first; minor <= 72; minor++) {
      const keys = Object.keys(Object.values((await admin.at(`2.${minor}`).get(path)).body)[0])
      const added = keys.filter((key) => before && !before.includes(key)).map((key) => `+${key}`)
      const dropped = (before ?? []).filter((key) => !keys.includes(key)).map((key) => `-${key}`)
      if (added.length + dropped.length > 0) changes[`2.${minor}`] = [...added, ...dropped].sort().join(' ')
      before = keys
    }
    return changes
  }

  expect(await history(`/shares/${id}`)).toEqual({
    '2.2': '+snapshot_support',
    '2.5': '+task_state',
    '2.6': '+share_type_name',
    '2.9': '-export_location -export_locations',
    '2.10': '+access_rules_status',
    '2.11': '+has_replicas +replication_type',
    '2.16': '+user_id',
    '2.24': '+create_share_from_snapshot_support',
    '2.27': '+revert_to_snapshot_support',
    '2.31': '+share_group_id +source_share_group_snapshot_member_id',
    '2.32': '+mount_snapshot_support',
    '2.54': '+progress',
    '2.69': '+is_soft_deleted +scheduled_to_be_deleted_at',
  })
  expect(await history(`/share-networks/${share_network_id}`)).toEqual({
    '2.18': '+gateway',
    '2.20': '+mtu',
    '2.26': '-nova_net_id',
    '2.51':
      '+share_network_subnets -cidr -gateway -ip_version -mtu -network_type -neutron_net_id -neutron_subnet_id -segmentation_id',
    '2.63': '+security_service_update_support +status',
    '2.70': '+network_allocation_update_support',
  })
  expect(await history(`/share-servers/${share_server_id}`)).toEqual({
    '2.49': '+identifier +is_auto_deletable',
    '2.51': '+share_network_subnet_id',
    '2.57': '+source_share_server_id +task_state',
    '2.63': '+security_service_update_support',
    '2.70': '+network_allocation_update_support +share_network_subnet_ids -share_network_subnet_id',
  })
  expect(await history('/types/default')).toEqual({
    '2.7': '+share_type_access:is_public -os-share-type-access:is_public',
    '2.41': '+description',
    '2.46': '+is_default',
  })
  expect(await history(`/share-access-rules/${rule.id}`, 45)).toEqual({})
})

it('changes what a request means at its version', async () => {
  const { admin, alice, share } = await createCloud()
  const { id, share_network_id } = await share()
  expect((await alice.at('2.5').get(`/shares/${id}`)).body.share.share_type).toBe('snappy')

  const allow = (version: string, access_to: string) =>
    alice.at(version).post(`/shares/${id}/action`, { allow_access: { access_type: 'ip', access_to } })
  expect((await allow('2.37', '2001:db8::1')).body.badRequest.message).toContain('2.38')
  expect((await allow('2.38', '2001:db8::1')).body.access.state).toBe('queued_to_apply')
  expect((await allow('2.27', '192.0.2.0/28')).body.access.state).toBe('new')

  const second = { 'share-network-subnet': {} }
  expect((await alice.at('2.69').post(`/share-networks/${share_network_id}/subnets`, second)).status).toBe(409)
  expect((await alice.at('2.70').post(`/share-networks/${share_network_id}/subnets`, second)).status).toBe(200)

  const extra_specs = { driver_handles_share_servers: false }
  const old = await admin.at('2.23').create('/types', 'volume_type', { name: 'old', extra_specs })
  expect(old.extra_specs).toEqual({ driver_handles_share_servers: 'False', snapshot_support: 'True' })
  expect((await admin.at('2.23').delete(`/types/${old.id}/extra_specs/snapshot_support`)).status).toBe(403)
  expect((await admin.at('2.24').delete(`/types/${old.id}/extra_specs/snapshot_support`)).status).toBe(202)
})
