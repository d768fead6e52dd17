import { expect, test } from 'vitest'
import { ALICE, createCloud } from './cloud.ts'

test('a list shows either the recycle bin or the other shares', async () => {
  const { admin, alice, share } = await createCloud()
  const { id } = await share()
  expect((await alice.post(`/shares/${id}/action`, { soft_delete: null })).status).toBe(202)
  const count = async (caller, path) => Object.values((await caller.get(path)).body)[0].length
  expect(await count(alice, '/shares')).toBe(0)
  expect(await count(alice.at('2.68'), '/shares?is_soft_deleted=true')).toBe(0)
  expect(await count(admin, '/share_instances')).toBe(0)
  expect(await count(admin, '/share_instances?is_soft_deleted=True')).toBe(1)
  expect((await alice.get('/shares/detail?is_soft_deleted=True')).body.shares).toMatchObject([
    { id, is_soft_deleted: true, scheduled_to_be_deleted_at: expect.stringMatching(/^\d{4}-/) },
  ])
})

test('over a quota, a new share is 413 and a larger one 403, and /limits shows why', async () => {
  const { admin, alice, share } = await createCloud()
  const { id, share_network_id } = await share()
  await admin.put(`/quota-sets/${ALICE}`, { quota_set: { gigabytes: '1' } })
  const created = await alice.post('/shares', { share: { share_proto: 'nfs', size: 1, share_network_id } })
  expect(created.body.overLimit).toMatchObject({ code: 413, message: expect.stringContaining('has 1 of 1') })
  expect((await alice.post(`/shares/${id}/action`, { extend: { new_size: 2 } })).status).toBe(403)
  const { absolute } = (await alice.get('/limits')).body.limits
  expect(absolute).toMatchObject({ maxTotalShareGigabytes: 1, totalShareGigabytesUsed: 1, totalShareNetworksUsed: 1 })
})

test.each([
  [{ share: 5 }, 'share'],
  [{ shares: 'many' }, 'shares'],
  [{ force: true }, 'at least one limit'],
])('the limits %j are refused by name', async (quota_set, named) => {
  const { admin } = await createCloud()
  expect((await admin.put(`/quota-sets/${ALICE}`, { quota_set })).body.badRequest.message).toContain(named)
})

test('a share group type is kept, and shows a member only the share types that they can use', async () => {
  const { admin, alice } = await createCloud()
  const type = async (name, open) => {
    const extra_specs = { driver_handles_share_servers: 'True' }
    const share_type = { name, extra_specs, 'share_type_access:is_public': open }
    return (await admin.post('/types', { share_type })).body.share_type.id
  }
  const [open, closed] = [await type('open', true), await type('closed', false)]
  const create = (fields) =>
    admin.post('/share-group-types', { share_group_type: { name: 'both', share_types: ['open', closed], ...fields } })
  const { id } = (await create({ group_specs: { tier: 'gold' } })).body.share_group_type
  const hidden = (await create({ name: 'hidden', is_public: false })).body.share_group_type
  expect([(await create({})).status, (await create({ name: 'none', share_types: [] })).status]).toEqual([409, 400])
  expect((await alice.get('/share-group-types?is_public=all')).body.share_group_types).toEqual([
    { id, name: 'both', is_public: true, is_default: false, group_specs: {}, share_types: [open] },
  ])
  expect((await alice.get(`/share-group-types/${hidden.id}`)).status).toBe(404)
  await admin.delete(`/types/${open}`)
  const shown = (await admin.get(`/share-group-types/${id}`)).body.share_group_type
  expect(shown).toMatchObject({ group_specs: { tier: 'gold' }, share_types: [closed] })
  expect((await admin.delete(`/share-group-types/${id}`)).status).toBe(204)
  expect((await admin.get(`/share-group-types/${id}`)).status).toBe(404)
})
