import { get, post, type Step } from './steps.ts'

const vlan = (rack: string, id: number) => ({
  'provider:network_type': 'vlan',
  'provider:physical_network': rack,
  'provider:segmentation_id': id,
})

/** Lists of a few resources. Each is narrowed to them, since Neutron also holds what other scripts have left. */
export function* filterSteps(): Generator<Step> {
  const network_id = '<wide>'
  yield post('network', { name: 'wide', segments: [vlan('rack5', 381), vlan('rack6', 382)] }, network_id)
  yield post('network', { name: 'plain', description: 'd', shared: true, mtu: 1400, ...vlan('rack5', 382) }, '<plain>')
  yield post(
    'subnetpool',
    { name: 'pool', prefixes: ['10.7.0.0/16'], default_prefixlen: 24, default_quota: 512 },
    '<pool>',
  )
  yield post('subnet', { network_id, name: 'v4', ip_version: 4, subnetpool_id: '<pool>' }, '<v4>')
  yield post(
    'subnet',
    { network_id, name: 'v6', ip_version: 6, cidr: '2001:db8::/64', enable_dhcp: false, gateway_ip: null },
    '<v6>',
  )
  const fixed_ips = [{ ip_address: '10.7.0.100' }, { ip_address: '2001:db8::100' }]
  yield post(
    'port',
    { network_id, name: 'both', fixed_ips, mac_address: 'fa:16:3e:00:00:0a', device_id: 'vm' },
    '<both>',
  )
  yield post('port', { network_id, name: '', fixed_ips: [], admin_state_up: false }, '<bare>')
  yield { method: 'PUT', path: 'networks/<wide>/tags', body: { tags: ['red', 'blue'] } }

  const filters = {
    'networks?id=<wide>&id=<plain>': [
      'provider:physical_network=rack5',
      'provider:physical_network=rack5&provider:segmentation_id=382',
      'provider:physical_network=rack6&provider:segmentation_id=381',
      'provider:network_type=vlan&provider:segmentation_id=381&provider:segmentation_id=382',
      'provider:segmentation_id=x',
      'name=wide&name=plain',
      'name=',
      'description=',
      'shared=True',
      'shared=0',
      'shared=maybe',
      'mtu=1400',
      'mtu=01400',
      'mtu=x',
      'router:external=false',
      'status=ACTIVE',
      'tags=red,blue',
      'tags-any=red,green',
      'not-tags=red,green',
      'not-tags-any=red,green',
      'changed_since=2020-01-01T00:00:00',
      'colour=red',
      'subnets=<v4>',
      'sort_key=name&sort_dir=desc&limit=1',
      'sort_key=name',
      'sort_key=colour&sort_dir=asc',
      'limit=-1',
    ],
    'subnets?network_id=<wide>': [
      'ip_version=6',
      'ip_version=5',
      'ip_version=x',
      'cidr=10.7.0.0/24',
      'cidr=2001:DB8:0::/64',
      'gateway_ip=10.7.0.1',
      'gateway_ip=',
      'enable_dhcp=false',
      'subnetpool_id=<pool>',
      'shared=false',
      'ipv6_ra_mode=slaac',
      'dns_nameservers=192.0.2.53',
      'service_types=compute:nova',
    ],
    'ports?network_id=<wide>': [
      'fixed_ips=ip_address=10.7.0.100',
      'fixed_ips=ip_address=10.7.0.100&fixed_ips=subnet_id=<v6>',
      'fixed_ips=ip_address=10.7.0.100&fixed_ips=ip_address=10.7.0.101',
      'fixed_ips=ip_address_substr=7.0.1',
      'fixed_ips=10.7.0.100',
      'mac_address=FA:16:3E:00:00:0A',
      'device_id=vm',
      'device_id=',
      'device_owner=',
      'admin_state_up=false',
      'binding:host_id=',
      'binding:vnic_type=normal',
      'ip_allocation=none',
    ],
    'subnetpools?id=<pool>': [
      'default_prefixlen=24',
      'default_quota=512',
      'ip_version=6',
      'is_default=false',
      'prefixes=10.7.0.0/16',
    ],
    'segments?network_id=<wide>': [
      'physical_network=rack5&segmentation_id=382',
      'physical_network=rack6',
      'network_type=flat',
    ],
  }
  for (const [list, queries] of Object.entries(filters)) {
    // A segment's `fields` is left out: Neutron ignores it.
    const fields = list.startsWith('segments') ? '' : '&fields=name'
    for (const query of queries) yield get(`${list}&${query}${fields}`)
  }
  for (const path of ['ports/<both>', 'ports/<bare>', 'networks/<wide>', 'networks/<plain>'])
    yield { method: 'DELETE', path }
}
