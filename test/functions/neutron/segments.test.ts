import { expect, test } from 'vitest'
import { openNeutron, UNKNOWN_ID, vlan } from './neutron.ts'

test('a network shows the segments that it has at that moment', async () => {
  const { admin } = await openNeutron()
  const { id: network_id } = await admin.create('network', vlan('rack1', '900'))
  const [first] = await admin.read(`segments?network_id=${network_id}`)
  const times = { created_at: expect.any(String), updated_at: expect.any(String), revision_number: expect.any(Number) }
  const wiring = { network_type: 'vlan', physical_network: 'rack1', segmentation_id: 900 }
  expect(first).toEqual({ id: first.id, network_id, name: null, description: null, ...wiring, ...times })

  const second = await admin.create('segment', { network_id, network_type: 'vlan', physical_network: 'rack2' })
  expect(second).toMatchObject({ name: null, description: '', segmentation_id: expect.any(Number) })
  const network = await admin.read(`networks/${network_id}`)
  expect(network.segments).toEqual([vlan('rack1', 900), vlan('rack2', second.segmentation_id)])
  expect(network).not.toHaveProperty('provider:network_type')

  await admin.tryDelete('segment', second.id)
  expect(await admin.read(`networks/${network_id}`)).toMatchObject(vlan('rack1', 900))
  await admin.tryDelete('segment', first.id)
  expect(await admin.read(`networks/${network_id}`)).toMatchObject({ 'provider:network_type': null })
})

test('a segment that cannot be is refused', async () => {
  const { admin, world } = await openNeutron()
  await world.configure({ segments: { types: 'flat, vlan, vxlan', physical_networks: 'rack1, rack2' } })
  await admin.create('network', { segments: [vlan('rack1', 5), { ...vlan('rack1'), 'provider:network_type': 'flat' }] })
  const { id: network_id } = await admin.create('network', vlan('rack2', 5))
  const cases = [
    ['vlan', 'rack1', 5, '409 VlanIdInUse'],
    ['flat', 'rack1', null, '409 FlatNetworkInUse'],
    ['vlan', 'rack2', 6, '409 NeutronDbObjectDuplicateEntry'],
    ['vlan', 'rack9', 6, '400 InvalidInput'],
    ['vlan', 'rack1', 4095, '400 InvalidInput'],
    ['flat', 'rack2', 6, '400 InvalidInput'],
    ['flat', null, null, '400 InvalidInput'],
    ['vxlan', 'rack1', 6, '400 InvalidInput'],
    ['gre', null, 6, '400 InvalidInput'],
    ['token-ring', null, 6, '400 InvalidInput'],
    ['', null, null, '400 HTTPBadRequest'],
    [undefined, null, null, '400 HTTPBadRequest'],
    ['flat', 'rack2', null, '201'],
  ]
  for (const [network_type, physical_network, segmentation_id, wanted] of cases) {
    const segment = { network_id, network_type, physical_network, segmentation_id }
    expect(await admin.tryCreate('segment', segment), JSON.stringify(segment)).toBe(wanted)
  }
  expect(await admin.tryCreate('segment', { network_id: UNKNOWN_ID, network_type: 'vxlan' })).toBe(
    '404 NetworkNotFound',
  )
  const both = { ...vlan('rack1', 7), segments: [vlan('rack2', 7)] }
  expect(await admin.tryCreate('network', both)).toBe('400 SegmentsSetInConjunctionWithProviders')
})

test('a segment can be renamed and have DHCP switched off, but not move to another physical network', async () => {
  const { admin, racks } = await openNeutron()
  const { a, network_id } = await racks()
  const change = { name: 'rack 1', enable_dhcp: false }
  expect(await admin.update('segment', a.segment_id, change)).toMatchObject(change)
  expect(await admin.tryUpdate('segment', a.segment_id, { physical_network: 'rack3' })).toBe('400 HTTPBadRequest')
  const { segments } = await admin.read(`networks/${network_id}`)
  expect(await admin.tryUpdate('network', network_id, { segments })).toBe('200')
  expect(await admin.tryUpdate('network', network_id, { segments: segments.slice(1) })).toBe('400 InvalidInput')
})

test('a segment stays while it has a subnet or a bound port, and goes with its network', async () => {
  const { admin, racks } = await openNeutron()
  const { a, network_id } = await racks()
  const port = await admin.create('port', { network_id, 'binding:host_id': 'a1', fixed_ips: [] })
  expect(await admin.tryDelete('segment', a.segment_id)).toBe('409 SegmentInUse')
  expect(await admin.tryDelete('subnet', a.id)).toBe('204')
  expect(await admin.tryDelete('segment', a.segment_id)).toBe('409 SegmentInUse')
  await admin.tryDelete('port', port.id)
  expect(await admin.tryDelete('network', network_id)).toBe('204')
  expect(await admin.tryRead(`segments/${a.segment_id}`)).toBe('404 SegmentNotFound')
})

test('a member sees that a network is routed, but not how', async () => {
  const { alice, racks } = await openNeutron()
  const { a, network_id } = await racks()
  expect(await alice.read('segments')).toEqual([])
  expect(await alice.tryRead(`segments/${a.segment_id}`)).toBe('404 HTTPNotFound')
  expect(await alice.tryCreate('segment', { network_id, network_type: 'vxlan' })).toBe('403 PolicyNotAuthorized')
  expect(await alice.read(`networks/${network_id}?fields=l2_adjacency&fields=segments`)).toEqual({
    l2_adjacency: false,
  })
  expect(await alice.read(`subnets/${a.id}`)).not.toHaveProperty('segment_id')
})

test("a network's subnets all lie on segments, or none does", async () => {
  const { admin, racks, subnet } = await openNeutron()
  const { a, b, network_id } = await racks()
  const plain = await subnet('10.0.1.0/24')
  const [own] = await admin.read(`segments?network_id=${plain.network_id}`)
  const add = (attributes) =>
    admin.tryCreate('subnet', { network_id, cidr: '10.0.3.0/24', ip_version: 4, ...attributes })
  const mixed = '400 SubnetsNotAllAssociatedWithSegments'
  expect(await add({})).toBe(mixed)
  expect(await add({ network_id: plain.network_id, segment_id: own.id })).toBe(mixed)
  expect(await add({ segment_id: UNKNOWN_ID })).toBe('404 SegmentNotFound')
  expect(await add({ segment_id: own.id })).toBe('400 NetworkIdsDontMatch')
  expect(await add({ segment_id: b.segment_id, cidr: a.cidr })).toBe('400 InvalidInput')
  expect(await admin.tryUpdate('subnet', a.id, { segment_id: null })).toBe(mixed)
  expect(await admin.tryUpdate('subnet', a.id, { segment_id: b.segment_id })).toBe(mixed)
  expect(await admin.tryUpdate('subnet', a.id, { segment_id: a.segment_id })).toBe('200')

  const extra = await admin.create('segment', {
    network_id: plain.network_id,
    network_type: 'flat',
    physical_network: 'p',
  })
  const route = () => admin.tryUpdate('subnet', plain.id, { segment_id: own.id })
  expect(await route()).toBe('400 NoUpdateSubnetWhenMultipleSegmentsOnNetwork')
  await admin.tryDelete('segment', extra.id)
  expect(await admin.update('subnet', plain.id, { segment_id: own.id })).toMatchObject({ host_routes: [] })
  expect(await admin.tryUpdate('subnet', plain.id, { segment_id: null })).toBe(
    '400 SubnetSegmentAssociationChangeNotAllowed',
  )
  expect(await admin.read(`networks/${plain.network_id}`)).toMatchObject({ l2_adjacency: false })
})

test('a routed subnet has routes to the other segments for as long as they have subnets', async () => {
  const { admin, racks } = await openNeutron()
  const { a, b } = await racks()
  const [derived, own] = [b.cidr, '192.0.2.0/24'].map((destination) => ({ destination, nexthop: a.gateway_ip }))
  expect(await admin.read(`subnets?segment_id=${a.segment_id}&fields=host_routes`)).toEqual([
    { host_routes: [derived] },
  ])
  await admin.update('subnet', a.id, { host_routes: [derived, own] })
  await admin.tryDelete('subnet', b.id)
  expect((await admin.read(`subnets/${a.id}`)).host_routes).toEqual([own])
})

test('a network of one segment can move to another VLAN, unless a port is bound to it', async () => {
  const { admin, racks } = await openNeutron()
  const move = (id: string, to: number) => admin.tryUpdate('network', id, { 'provider:segmentation_id': to })
  expect(await move((await racks()).network_id, 11)).toBe('400 InvalidInput')
  const { id } = await admin.create('network', vlan('rack1', 20))
  expect([await move(id, 10), await move(id, 4095)]).toEqual(['409 VlanIdInUse', '400 InvalidInput'])
  expect(await admin.update('network', id, vlan('rack1', 21))).toMatchObject(vlan('rack1', 21))
  expect(await admin.tryCreate('network', vlan('rack1', 20))).toBe('201')
  expect(await admin.tryCreate('network', vlan('rack1', 21))).toBe('409 VlanIdInUse')
  await admin.create('port', { network_id: id, 'binding:host_id': 'a1' })
  expect([await move(id, 21), await move(id, 22)]).toEqual(['200', '400 InvalidInput'])
})

test('a network is listed only if one of its segments meets every provider filter', async () => {
  const { admin } = await openNeutron()
  const tunnel = { 'provider:network_type': 'vxlan', 'provider:segmentation_id': 7 }
  await admin.create('network', { segments: [vlan('rack3', 381), vlan('rack4', 382), tunnel] })
  const count = async (...filters: string[]) =>
    (await admin.read(`networks?${filters.map((filter) => `provider:${filter}`).join('&')}`)).length
  expect(await count('physical_network=rack3', 'segmentation_id=382')).toBe(0)
  expect(await count('physical_network=rack3', 'network_type=vxlan')).toBe(0)
  expect(await count('physical_network=rack4', 'segmentation_id=382', 'network_type=vlan')).toBe(1)
  expect(await count('physical_network=rack3', 'physical_network=rack4', 'segmentation_id=382')).toBe(1)
})

test('a segment can take another segmentation id while no port is bound to it', async () => {
  const { admin, racks } = await openNeutron()
  const { a, b, network_id } = await racks()
  const move = (segmentation_id, id = a.segment_id) => admin.tryUpdate('segment', id, { segmentation_id })
  await admin.create('network', vlan('rack1', 12))
  await admin.create('port', { network_id, 'binding:host_id': 'b1' })
  const before = await admin.read(`networks/${network_id}`)
  const change = { segmentation_id: 11, name: 'new' }
  expect(await admin.update('segment', a.segment_id, change)).toMatchObject(change)
  const after = await admin.read(`networks/${network_id}`)
  expect(after.segments).toContainEqual(vlan('rack1', 11))
  expect(after.revision_number).toBeGreaterThan(before.revision_number)
  expect(await admin.tryCreate('network', vlan('rack1', 10))).toBe('201')
  expect(await admin.tryCreate('network', vlan('rack1', 11))).toBe('409 VlanIdInUse')

  expect(await move(12)).toBe('409 VlanIdInUse')
  expect([await move(4095), await move(null), await move(5, b.segment_id)]).toEqual(Array(3).fill('400 InvalidInput'))
  expect(await move(null, b.segment_id)).toBe('200')
  await admin.create('port', { network_id, 'binding:host_id': 'a1' })
  expect([await move(11), await move(13)]).toEqual(['200', '409 SegmentInUse'])
})
