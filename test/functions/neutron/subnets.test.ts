import { expect, test } from 'vitest'
import { changeTopology } from '../../../core/network/topology/change.ts'
import { openNeutron, SLAAC } from './neutron.ts'

const pools = (...spans: string[]) => ({
  allocation_pools: spans.map((span) => ({ start: span.split('-')[0], end: span.split('-')[1] })),
})
const BARE = { enable_dhcp: false, gateway_ip: null }

test('a subnet has the default gateway and pools that Neutron gives it', async () => {
  const { subnet } = await openNeutron()
  const cases = [
    ['10.0.0.5/24', pools(), '10.0.0.1', '10.0.0.2-10.0.0.254'],
    ['10.0.0.0/24', { gateway_ip: null }, null, '10.0.0.1-10.0.0.254'],
    ['10.0.0.0/24', { gateway_ip: '10.0.0.9' }, '10.0.0.9', '10.0.0.1-10.0.0.8', '10.0.0.10-10.0.0.254'],
    ['10.0.0.0/24', { gateway_ip: '10.9.0.1' }, '10.9.0.1', '10.0.0.1-10.0.0.254'],
    ['10.0.0.0/30', {}, '10.0.0.1', '10.0.0.2-10.0.0.2'],
    ['10.0.0.0/31', BARE, null, '10.0.0.0-10.0.0.1'],
    ['10.0.0.7/32', { enable_dhcp: false }, '10.0.0.8', '10.0.0.7-10.0.0.7'],
    ['2001:DB8:0::/64', {}, '2001:db8::', '2001:db8::1-2001:db8::ffff:ffff:ffff:ffff'],
    ['2001:db8::/120', { gateway_ip: '2001:0DB8:0:0:0:0:0:1' }, '2001:db8::1', '2001:db8::2-2001:db8::ff'],
  ]
  for (const [cidr, attributes, gateway_ip, ...spans] of cases) {
    expect(await subnet(cidr, attributes), cidr).toMatchObject({ gateway_ip, ...pools(...spans) })
  }
})

test('a subnet that cannot be is refused with the reason that Neutron gives', async () => {
  const { admin } = await openNeutron()
  const network_id = (await admin.create('network')).id
  const v6 = { cidr: '2001:db8::/64', ip_version: 6 }
  const refusals = {
    '400 InvalidInput': [
      ...['10.0.0.0/31', '10.0.0.0/32', '0.0.0.0/0', '224.0.0.0/24', '127.0.0.0/24', v6.cidr].map((cidr) => ({ cidr })),
      { gateway_ip: '10.0.0.0' },
      { gateway_ip: '10.0.0.255' },
      SLAAC,
      { ...v6, cidr: '2001:db8::/127' },
      { ...v6, ...SLAAC, cidr: '2001:db8::/80' },
      { ...v6, ...SLAAC, ipv6_ra_mode: 'dhcpv6-stateful' },
      { ...v6, ...SLAAC, enable_dhcp: false },
    ],
    '400 HTTPBadRequest': [{ cidr: '10.0.0.0' }, { ip_version: 5 }, { dns_nameservers: ['1.1.1.1', '1.1.1.1'] }],
    '400 BadRequest': [{ prefixlen: 24 }, { cidr: null }, { cidr: null, use_default_subnetpool: true }],
    '400 InvalidAllocationPool': [pools('10.0.0.9-10.0.0.2')],
    '400 OutOfBoundsAllocationPool': [pools('10.0.0.2-10.0.0.255')],
    '400 DNSNameServersExhausted': [{ dns_nameservers: [1, 2, 3, 4, 5, 6].map((n) => `192.0.2.${n}`) }],
    '409 OverlappingAllocationPools': [pools('10.0.0.2-10.0.0.9', '10.0.0.9-10.0.0.12')],
    '409 GatewayConflictWithAllocationPools': [pools('10.0.0.1-10.0.0.9')],
  }
  for (const [refusal, cases] of Object.entries(refusals)) {
    for (const attributes of cases) {
      const subnet = { network_id, cidr: '10.0.0.0/24', ip_version: 4, ...attributes }
      expect(await admin.tryCreate('subnet', subnet), JSON.stringify(attributes)).toBe(refusal)
    }
  }
  expect(await admin.read('subnets')).toEqual([])
})

test('availability is exact above 2^53, and can be narrowed to a family', async () => {
  const { admin, alice, subnet } = await openNeutron()
  const { network_id } = await subnet('10.0.0.0/30')
  for (const n of [1, 2, 3]) await subnet(`2001:db8:${n}::/64`, { network_id })
  const path = `network-ip-availabilities/${network_id}`
  expect((await admin.send('GET', path)).text).toContain('"total_ips":55340232221128654846,')
  expect(await admin.read(`${path}?ip_version=4&fields=total_ips`)).toEqual({ total_ips: 1 })
  await admin.create('network')
  expect(await admin.read('network-ip-availabilities?ip_version=4')).toMatchObject([{ network_id, total_ips: 1 }])
  expect([await alice.tryRead(path), await alice.read('network-ip-availabilities')]).toEqual(['404 HTTPNotFound', []])
})

test('availability counts addresses outside the pools, and those that rest', async () => {
  const { admin, subnet } = await openNeutron()
  const { id, network_id } = await subnet('10.0.0.0/24', pools('10.0.0.2-10.0.0.3'))
  const counts = async () => (await admin.read(`network-ip-availabilities/${network_id}`)).subnet_ip_availability
  await admin.create('port', { network_id, fixed_ips: [{ ip_address: '10.0.0.99' }] })
  await admin.tryDelete('port', (await admin.create('port', { network_id })).id)
  const named = { subnet_id: id, subnet_name: '', ip_version: 4, cidr: '10.0.0.0/24' }
  expect(await counts()).toEqual([{ ...named, total_ips: 2, used_ips: 1, resting_ips: 1 }])
  await admin.update('subnet', id, pools())
  expect(await counts()).toMatchObject([{ total_ips: 256, used_ips: 1 }])
})

test("a name server must be of its subnet's IP version", async () => {
  const { admin, subnet } = await openNeutron()
  for (const [cidr, other, server] of [
    ['2001:db8::/64', '2001:db8:1::/64', '192.0.2.53'],
    ['10.0.0.0/24', '10.0.1.0/24', '2001:db8::53'],
  ]) {
    const { id, network_id, ip_version } = await subnet(cidr)
    const dns_nameservers = [server]
    expect(await admin.tryUpdate('subnet', id, { dns_nameservers })).toBe('400 InvalidInput')
    expect(await admin.tryCreate('subnet', { network_id, ip_version, cidr: other, dns_nameservers })).toBe(
      '400 InvalidInput',
    )
  }
})

test('a subnet that was stored with a name server of the other version can still be changed', async () => {
  const { admin, subnet, world } = await openNeutron()
  const { id, network_id } = await subnet('2001:db8::/64')
  const dnsServers = ['192.0.2.53']
  await changeTopology(world.admin, network_id, ({ subnets }) =>
    subnets.update({ ...subnets.row(id).data, dnsServers }),
  )
  expect(await admin.tryUpdate('subnet', id, { name: 'old', dns_nameservers: dnsServers })).toBe('200')
})
