import * as v from 'valibot'
import { expect, test } from 'vitest'
import { segmentSettings } from '../../../core/network/segments/ranges/settings.ts'
import { openNeutron, vlan } from './neutron.ts'

const RANGE = 'network_segment_range'
const span = (minimum: number, maximum: number, more = {}) => ({ network_type: 'vxlan', minimum, maximum, ...more })

test("a project draws from its own range, then a shared one, then the configured one, and never from another's", async () => {
  const { admin, world } = await openNeutron()
  await world.configure({ segments: { vxlan_ranges: '1:3' } })
  const own = await admin.create(RANGE, span(2, 2, { shared: false, project_id: 'alice' }))
  await admin.create(RANGE, span(3, 3, { shared: false, project_id: 'bob' }))
  await admin.create(RANGE, span(9, 9))
  for (const id of [2, 9, 1]) {
    expect(await admin.create('network', { project_id: 'alice' })).toMatchObject({ 'provider:segmentation_id': id })
  }
  expect(await admin.tryCreate('network', { project_id: 'alice' })).toBe('409 NoNetworkAvailable')
  expect(await admin.read(`network-segment-ranges/${own.id}`)).toMatchObject({ used: { 2: 'alice' }, available: [] })
  expect(await admin.tryDelete(RANGE, own.id)).toBe('409 NetworkSegmentRangeReferencedByProject')
  expect(await admin.tryUpdate(RANGE, own.id, span(4, 5, { network_type: undefined }))).toMatch(/^409/)
  expect(await admin.tryUpdate(RANGE, own.id, { name: 'kept' })).toBe('200')
})

test('configured ranges are listed for admins, and cannot be changed through the API', async () => {
  const { admin, alice, world } = await openNeutron()
  await world.configure({ segments: { vxlan_ranges: '1:16777215', vlan_ranges: 'rack1:100:100' } })
  const [range] = await admin.read(`${RANGE}s?network_type=vxlan`)
  expect(range).toMatchObject({ default: true, shared: true, minimum: 1, maximum: 16777215 })
  expect(range.available).toHaveLength(65_536)
  expect(await admin.tryDelete(RANGE, range.id)).toBe('400 NetworkSegmentRangeDefaultReadOnly')
  expect(await admin.create('network', vlan('rack1'))).toMatchObject(vlan('rack1', 100))
  expect(await admin.tryCreate('network', vlan('rack2'))).toBe('409 NoNetworkAvailable')
  expect(await alice.read(`${RANGE}s`)).toEqual([])
  expect(await alice.tryDelete(RANGE, range.id)).toBe('404 HTTPNotFound')
  expect(await alice.tryCreate(RANGE, span(1, 2))).toBe('403 PolicyNotAuthorized')
})

test('ranges do not overlap, even when they are created at once', async () => {
  const { admin } = await openNeutron()
  const outcomes = await Promise.all([1, 2, 3, 4, 5].map((first) => admin.tryCreate(RANGE, span(first, 9))))
  expect(outcomes.sort()).toEqual(['201', ...Array(4).fill('409 NetworkSegmentRangeOverlaps')])
  for (const bad of [
    span(30, 20),
    span(20, 2 ** 24),
    span(1, 2, { network_type: 'vlan' }),
    span(1, 2, { network_type: 'flat' }),
  ]) {
    expect(await admin.tryCreate(RANGE, bad)).toMatch(/^400/)
  }
})

test.each([
  { vxlan_ranges: '5:1' },
  { vxlan_ranges: '0:1' },
  { vxlan_ranges: 'rack1:1:2' },
  { vlan_ranges: '1:2' },
  { vlan_ranges: 'rack1:1:4095' },
  { tenant_network_types: 'flat' },
])('the configuration refuses %o', (section) => {
  expect(v.is(segmentSettings.schema, section)).toBe(false)
})
