import { post, put, type Step } from './steps.ts'

const SLAAC = { ipv6_ra_mode: 'slaac', ipv6_address_mode: 'slaac' }
const route = (destination: string, nexthop: string) => ({ host_routes: [{ destination, nexthop }] })
const span = (start: string, end: string) => ({ allocation_pools: [{ start, end }] })

/** Requests at the edge of what is valid. Most are refused; those that create something get a block of their own. */
export function* validationSteps(): Generator<Step> {
  const network_id = '<network>'
  yield post('network', {}, network_id)
  yield post('network', {}, '<pooled>')
  yield post('network', {}, '<kept>')
  yield post(
    'subnetpool',
    { name: 'p', prefixes: ['10.9.0.0/16'], min_prefixlen: 20, default_prefixlen: 24, max_prefixlen: 28 },
    '<pool>',
  )
  yield post('subnet', { network_id, ip_version: 4, cidr: '10.0.0.0/24' }, '<v4>')
  yield post('subnet', { network_id, ip_version: 6, cidr: '2001:db8::/64', ...SLAAC }, '<v6>')
  yield post(
    'subnet',
    { network_id: '<kept>', ip_version: 4, cidr: '10.0.0.0/24', service_types: ['compute:nova'] },
    '<nova>',
  )

  const settings = (at: string) => [
    { dns_nameservers: ['2001:db8::53'] },
    { dns_nameservers: ['ns.example.org'] },
    { dns_nameservers: ['192.0.2.1', '192.0.2.1'] },
    { gateway_ip: '2001:db8::1' },
    { gateway_ip: `${at}.0` },
    { gateway_ip: `${at}.255` },
    { gateway_ip: '' },
    route('2001:db8:9::/64', `${at}.9`),
    route('192.0.2.0/24', '2001:db8::9'),
    route('192.0.2.1', `${at}.9`),
    span(`${at}.9`, `${at}.2`),
    span(`${at}.0`, `${at}.9`),
    span(`${at}.1`, `${at}.9`),
    span('2001:db8::2', '2001:db8::9'),
    { allocation_pools: [{ start: `${at}.2` }] },
    { service_types: ['nova'] },
    { service_types: ['bogus:owner'] },
    { enable_dhcp: 'maybe' },
    { name: null },
    { name: 'x'.repeat(256) },
    { colour: 'red' },
  ]
  for (const n of settings('').keys()) {
    const at = `10.1.${n}`
    yield post('subnet', { network_id, ip_version: 4, cidr: `${at}.0/24`, ...settings(at)[n] })
  }
  const updates = [
    { cidr: '10.0.0.0/23' },
    { ip_version: 6 },
    SLAAC,
    ...settings('10.0.0').filter((change) => !('service_types' in change)),
  ]
  for (const change of updates) yield put('subnet', '<v4>', change)
  for (const change of [{ enable_dhcp: false }, { dns_nameservers: ['192.0.2.53'] }])
    yield put('subnet', '<v6>', change)

  for (const subnet of [
    { cidr: '10.0.0.128/25' },
    { cidr: '10.2.0.5/24' },
    { cidr: '10.2.1.0/33' },
    { cidr: '10.2.2.0' },
    { cidr: '10.2.3.0/31' },
    { cidr: '224.0.0.0/24' },
    { cidr: '0.0.0.0/0', enable_dhcp: false },
    { cidr: '10.2.4.0/24', ...SLAAC },
    { cidr: '10.2.5.0/24', ...route('192.0.2.1/24', '10.2.5.9') },
    { cidr: '10.2.6.0/24', ip_version: 6 },
    { cidr: '2001:db8:1::/64', ip_version: 6, dns_nameservers: ['192.0.2.53'] },
    { cidr: '2001:db8:2::/80', ip_version: 6, ...SLAAC },
    { cidr: '2001:db8:3::/64', ip_version: 6, ipv6_ra_mode: 'slaac', ipv6_address_mode: 'dhcpv6-stateful' },
    { cidr: '2001:db8:4::/64', ip_version: 6, gateway_ip: 'fe80::1' },
    { subnetpool_id: '<pool>' },
    {},
  ]) {
    yield post('subnet', { network_id, ip_version: 4, ...subnet })
  }

  for (const subnet of [
    { gateway_ip: '10.9.5.254' },
    { gateway_ip: '10.9.6.0' },
    { gateway_ip: '192.0.2.1' },
    { prefixlen: 19 },
    { prefixlen: 29 },
    { cidr: '10.9.7.0/29' },
    { cidr: '10.9.8.0/24', prefixlen: 24 },
    { ip_version: 6 },
    { use_default_subnetpool: true },
    span('10.9.9.2', '10.9.9.9'),
  ]) {
    yield post('subnet', { network_id: '<pooled>', subnetpool_id: '<pool>', ip_version: 4, ...subnet })
  }

  for (const pool of [
    { prefixes: [] },
    { prefixes: ['10.0.0.0/8', '2001:db8::/32'] },
    { min_prefixlen: 24, max_prefixlen: 16 },
    { max_prefixlen: 33 },
    { default_quota: -1 },
    { min_prefixlen: 16 },
  ]) {
    yield post('subnetpool', { name: 'p', prefixes: ['10.0.0.0/8'], ...pool })
  }
  for (const change of [
    { prefixes: ['10.8.0.0/16'] },
    { prefixes: ['2001:db8::/32'] },
    { min_prefixlen: 26 },
    { shared: true },
  ]) {
    yield put('subnetpool', '<pool>', change)
  }

  const naming = (ip_address: string) => ({ fixed_ips: [{ ip_address }] })
  for (const port of [
    { network_id, mac_address: 'fa:16:3e:00:00:42', ...naming('2001:db8::f816:3eff:fe00:42') },
    { network_id, ...naming('2001:db8::5') },
    { network_id, ...naming('10.0.0.255') },
    { network_id, mac_address: '00:00:00:00:00:00' },
    { network_id: '<kept>', device_owner: 'baremetal:none' },
    { network_id: '<kept>', device_owner: 'baremetal:none', ...naming('10.0.0.9') },
    { network_id: '<kept>', device_owner: 'baremetal:none', ...naming('192.0.2.9') },
    { network_id: '<kept>', device_owner: 'baremetal:none', fixed_ips: [{ subnet_id: '<nova>' }] },
  ]) {
    yield post('port', port)
  }
}
