import { expect, test } from 'vitest'
import { addressesOf, openNeutron, SLAAC, subnetsOf, UNKNOWN_ID } from './neutron.ts'

const on = (host: string | null) => ({ 'binding:host_id': host })

test('a deferred port gets its address when it is bound, and is then pinned to that rack', async () => {
  const { admin, racks } = await openNeutron()
  const { network_id, a, b } = await racks()
  const { id, ...port } = await admin.create('port', { network_id })
  const unbound = { ...on(''), 'binding:vif_type': 'unbound', status: 'DOWN' }
  expect(port).toMatchObject({ ...unbound, ip_allocation: 'deferred', fixed_ips: [], segment_id: null })

  const bound = await admin.update('port', id, on('a1'))
  expect(bound).toMatchObject({ ip_allocation: 'deferred', 'binding:vif_type': 'ovs', segment_id: a.segment_id })
  expect(subnetsOf(bound)).toEqual([a.id])
  expect((await admin.update('port', id, on('a2'))).fixed_ips).toEqual(bound.fixed_ips)
  expect(await admin.update('port', id, on(null))).toMatchObject({ ...unbound, fixed_ips: bound.fixed_ips })
  expect(await admin.tryUpdate('port', id, on('b1'))).toBe('409 HostNotCompatibleWithFixedIps')
  expect(subnetsOf(await admin.update('port', id, { ...on('b1'), fixed_ips: [{ subnet_id: b.id }] }))).toEqual([b.id])
})

test('a port that asked for no address gets none when it is bound', async () => {
  const { admin, racks } = await openNeutron()
  const { network_id } = await racks()
  const { id } = await admin.create('port', { network_id, fixed_ips: [] })
  expect(await admin.update('port', id, on('a1'))).toMatchObject({ ip_allocation: 'none', fixed_ips: [] })
})

test('a port that cannot work where it would land is refused', async () => {
  const { admin, alice, racks } = await openNeutron()
  const { network_id, a, b } = await racks()
  const add = (attributes, who = admin) => who.tryCreate('port', { network_id, ...attributes })
  expect(await add(on('stranger'))).toBe('409 HostNotConnectedToAnySegment')
  expect(await add({ fixed_ips: [{ subnet_id: a.id }, { subnet_id: b.id }] })).toBe(
    '400 FixedIpsSubnetsNotOnSameSegment',
  )
  expect(await add({ ...on('a1'), fixed_ips: [{ ip_address: '10.0.2.3' }] })).toBe('400 InvalidIpForNetwork')
  expect(await add({ ...on('a1'), fixed_ips: [{ subnet_id: b.id }] })).toBe('400 InvalidInput')
  expect(await add(on('a1'), alice)).toBe('403 PolicyNotAuthorized')
  expect(await add({ fixed_ips: [{ ip_address: '10.0.1.3' }] }, alice)).toBe('403 PolicyNotAuthorized')
  for (let n = 0; n < 5; n++) expect(await add(on('a1'))).toBe('201')
  expect(await add(on('a1'))).toBe('409 IpAddressGenerationFailure')

  const own = await alice.create('port', { network_id })
  expect(Object.keys(own).filter((name) => name.startsWith('binding:'))).toEqual(['binding:vnic_type'])
  expect(await admin.tryUpdate('port', own.id, on('a1'))).toBe('409 IpAddressGenerationFailure')
  expect(await alice.read(`ports/${own.id}`)).toEqual(own)
})

test('an address is refused with the reason that Neutron gives', async () => {
  const { admin, subnet } = await openNeutron()
  const { id: subnet_id, network_id } = await subnet('10.0.0.0/24')
  await subnet('2001:db8::/64', { network_id, ...SLAAC })
  const cases = [
    [{ ip_address: '10.0.0.1' }, '201'],
    [{ ip_address: '10.0.0.1' }, '409 IpAddressAlreadyAllocated'],
    ...['10.0.0.0', '10.0.0.255', '10.9.0.1'].map((ip_address) => [{ ip_address }, '400 InvalidIpForNetwork']),
    [{ subnet_id, ip_address: '10.9.0.1' }, '400 InvalidIpForSubnet'],
    [{ subnet_id: UNKNOWN_ID }, '404 SubnetNotFound'],
    [{}, '400 InvalidInput'],
    [{ ip_address: '2001:db8::5' }, '400 AllocationOnAutoAddressSubnet'],
  ]
  for (const [entry, wanted] of cases) {
    expect(await admin.tryCreate('port', { network_id, fixed_ips: [entry] }), JSON.stringify(entry)).toBe(wanted)
  }
  const kept = await subnet('10.0.0.0/24', { service_types: ['compute:nova'] })
  expect(await admin.tryCreate('port', { network_id: kept.network_id })).toBe(
    '409 IpAddressGenerationFailureNoMatchingSubnet',
  )
})

test('a MAC is unique on its network, fixed while bound, and followed by its SLAAC address', async () => {
  const { admin, subnet } = await openNeutron()
  const { network_id } = await subnet('2001:db8::/64', SLAAC)
  const port = await admin.create('port', { network_id, mac_address: 'FA-16-3E-12-34-56', fixed_ips: [] })
  expect([port.mac_address, addressesOf(port)]).toEqual(['fa:16:3e:12:34:56', ['2001:db8::f816:3eff:fe12:3456']])
  expect(await admin.tryCreate('port', { network_id, mac_address: port.mac_address })).toBe('409 MacAddressInUse')
  const changed = await admin.update('port', port.id, { mac_address: 'fa:16:3e:00:00:01' })
  expect(addressesOf(changed)).toEqual(['2001:db8::f816:3eff:fe00:1'])
  expect(await admin.update('port', port.id, on('stranger'))).toMatchObject({ 'binding:vif_type': 'binding_failed' })
})

test('address pairs read back as they were sent, with the MAC filled in', async () => {
  const { admin } = await openNeutron()
  const network_id = (await admin.create('network')).id
  const pairs = [{ ip_address: '10.1.0.5/24' }, { ip_address: '2001:DB8::1', mac_address: 'fa:16:3e:00:00:02' }]
  const port = await admin.create('port', { network_id, allowed_address_pairs: pairs, 'binding:profile': null })
  expect(port.allowed_address_pairs).toEqual([
    { ip_address: '10.1.0.5/24', mac_address: port.mac_address },
    { ip_address: '2001:db8::1', mac_address: 'fa:16:3e:00:00:02' },
  ])
  expect((await admin.update('port', port.id, { allowed_address_pairs: null })).allowed_address_pairs).toEqual([])
})

test("a port keeps its subnet and network from being deleted, unless it is a DHCP server's", async () => {
  const { admin, subnet } = await openNeutron()
  const { id, network_id } = await subnet('10.0.0.0/24')
  const port = await admin.create('port', { network_id })
  const dhcp = await admin.create('port', { network_id, device_owner: 'network:dhcp' })
  expect(await admin.tryDelete('subnet', id)).toBe('409 SubnetInUse')
  expect(await admin.tryDelete('network', network_id)).toBe('409 NetworkInUse')
  await admin.tryDelete('port', port.id)
  expect(await admin.tryDelete('subnet', id)).toBe('204')
  expect((await admin.read(`ports/${dhcp.id}`)).fixed_ips).toEqual([])
  expect(await admin.tryDelete('network', network_id)).toBe('204')
  expect(await admin.read('ports')).toEqual([])
})

test('an address that a port holds is still refused under the wrong subnet', async () => {
  const { admin, subnet } = await openNeutron()
  const { network_id } = await subnet('10.0.0.0/24')
  const other = await subnet('10.0.1.0/24', { network_id })
  const { id } = await admin.create('port', { network_id, fixed_ips: [{ ip_address: '10.0.0.9' }] })
  const fixed_ips = [{ subnet_id: other.id, ip_address: '10.0.0.9' }]
  expect(await admin.tryUpdate('port', id, { fixed_ips })).toBe('400 InvalidIpForSubnet')
})

test('a port may name the SLAAC address that follows from its MAC, and no other', async () => {
  const { admin, subnet } = await openNeutron()
  const { network_id } = await subnet('2001:db8:42::/64', SLAAC)
  const own = (n: number) => `2001:db8:42:0:f816:3eff:fe00:${n}`
  const naming = (mac: number, n: number) => ({
    mac_address: `fa:16:3e:00:00:${mac}`,
    fixed_ips: [{ ip_address: own(n) }],
  })
  const port = await admin.create('port', { network_id, ...naming(42, 42) })
  expect(addressesOf(port)).toEqual([own(42)])
  expect(addressesOf(await admin.update('port', port.id, naming(43, 43)))).toEqual([own(43)])
  expect(await admin.tryCreate('port', { network_id, ...naming(44, 45) })).toBe('400 AllocationOnAutoAddressSubnet')
})

test('a port that no subnet serves is told so, however it asks for an address', async () => {
  const { admin, subnet } = await openNeutron()
  const { id: subnet_id, network_id } = await subnet('10.0.0.0/24', { service_types: ['compute:nova'] })
  const port = { network_id, device_owner: 'baremetal:none' }
  const { id } = await admin.create('port', { ...port, fixed_ips: [] })
  const named = [{ ip_address: '10.0.0.9' }]
  for (const fixed_ips of [named, [{ subnet_id }], [{ ip_address: '192.0.2.9' }]]) {
    const refused = '409 IpAddressGenerationFailureNoMatchingSubnet'
    expect(await admin.tryCreate('port', { ...port, fixed_ips })).toBe(refused)
    expect(await admin.tryUpdate('port', id, { fixed_ips })).toBe(refused)
  }
  await subnet('10.0.1.0/24', { network_id })
  expect(await admin.tryCreate('port', { ...port, fixed_ips: named })).toBe('400 InvalidIpForNetwork')
})
