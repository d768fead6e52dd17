import {
  ADMINS,
  ADMINS_LIST,
  ADMINS_QUIETLY,
  ANY_TOKEN,
  ANY_USER,
  ANYONE,
  CHANGE,
  CREATE,
  LIST,
  policy,
  READ,
  under,
} from '../row.ts'

const row = under('/network/v2.0')

const HIDDEN = policy(404)
const CHANGE_OWN = { ...CHANGE, outsider: 404 }
/** Everybody sees a shared network, and may put a port on it, but no more. */
const ON_SHARED = { ...ADMINS_QUIETLY, reader: 403, member: 403, outsider: 403 }
/** The member's own resource, with an attribute that is for admins. */
const ADMINS_FIELD = { ...ADMINS_QUIETLY, member: 403 }
/** Naming another project in a create is 400. */
const FOR_OWNER = { ...CREATE, outsider: 400 }
/** The outsider's own resource, pointed at something of the owner's. */
const ACROSS = policy('refused')
const OWN_QUOTA = policy(403, { reader: 'served', member: 'served' })

const described = { name: 'new', description: 'new' }
const network = { ...described, admin_state_up: true, mtu: 1400 }
const subnetChange = {
  ...described,
  gateway_ip: '10.0.1.254',
  allocation_pools: [{ start: '10.0.1.10', end: '10.0.1.99' }],
  dns_nameservers: ['192.0.2.53'],
  host_routes: [{ destination: '10.9.0.0/16', nexthop: '10.0.1.2' }],
  service_types: ['compute:nova'],
  enable_dhcp: true,
}
const subnet = { network_id: '{spareNetwork}', ip_version: 4, cidr: '10.0.1.0/24' }
const port = {
  ...described,
  mac_address: 'fa:16:3e:00:00:09',
  fixed_ips: [{ subnet_id: '{subnet}', ip_address: '10.0.0.77' }],
  device_id: 'new',
  device_owner: 'compute:nova',
  'binding:vnic_type': 'normal',
  extra_dhcp_opts: [{ opt_name: 'tftp-server', opt_value: '10.0.0.5', ip_version: 4 }],
  allowed_address_pairs: [{ ip_address: '10.0.0.0/28', mac_address: 'fa:16:3e:00:00:08' }],
}
const pool = { ...described, min_prefixlen: 20, default_prefixlen: 24, max_prefixlen: 28, default_quota: 512 }
const provider = {
  'provider:network_type': 'vlan',
  'provider:physical_network': 'physnet1',
  'provider:segmentation_id': 9,
}
const onShared = (fields) => ({ port: { network_id: '{sharedNetwork}', ...fields } })
const sharing = (object_type, object_id, target_tenant = 'new') => ({
  rbac_policy: { object_type, object_id, action: 'access_as_shared', target_tenant },
})

function tags(path, read, change) {
  return [
    row(`GET ${path}/tags`, read),
    row(`PUT ${path}/tags`, change, { tags: ['red'] }),
    row(`DELETE ${path}/tags`, change),
    row(`GET ${path}/tags/blue`, read),
    row(`PUT ${path}/tags/red`, change),
    row(`DELETE ${path}/tags/blue`, change),
  ]
}

const binding = { vnic_type: 'normal', profile: { note: 'new' } }
const ofInstance = {
  async given(site) {
    await site.must(site.caller('admin'), 'PUT /network/v2.0/ports/{port}', { port: { device_owner: 'compute:nova' } })
  },
}
const migrating = {
  async given(site) {
    await ofInstance.given(site)
    await site.must(site.caller('admin'), 'POST /network/v2.0/ports/{port}/bindings', { binding: { host: 'h2' } })
  },
}

export const rows = [
  under('/network')('GET /', ANYONE),
  row('GET /', ANYONE),
  row('GET /extensions', ANY_TOKEN),
  row('GET /extensions/segment', ANY_TOKEN),

  ...['network', 'subnet', 'port', 'subnetpool'].flatMap((kind) => [
    row(`GET /${kind}s`, LIST),
    row(`GET /${kind}s?project_id={project}&sort_key=name&sort_dir=asc&tags=blue`, LIST),
    row(`GET /${kind}s?id={${kind}}&fields=name`, LIST),
    row(`GET /${kind}s?limit=5&marker={${kind}}`, READ),
    row(`GET /${kind}s/{${kind}}`, READ),
    ...tags(`/${kind}s/{${kind}}`, READ, CHANGE_OWN),
  ]),

  row('POST /networks', CREATE, { network: { ...network, availability_zone_hints: ['nova'] } }),
  row('POST /networks', CREATE, { networks: [network, network] }),
  row('POST /networks', FOR_OWNER, { network: { project_id: '{project}' } }),
  ...[provider, { segments: [provider] }, { shared: true }, { 'router:external': true }].map((fields) =>
    row('POST /networks', ADMINS, { network: fields }),
  ),
  row('PUT /networks/{network}', CHANGE_OWN, { network }),
  ...[{ shared: true }, { 'router:external': true }, { 'provider:network_type': 'vxlan' }].map((fields) =>
    row('PUT /networks/{network}', ADMINS_FIELD, { network: fields }),
  ),
  row('DELETE /networks/{spareNetwork}', CHANGE_OWN),
  row('GET /networks/{sharedNetwork}', ANY_USER),
  row('PUT /networks/{sharedNetwork}', ON_SHARED, { network }),
  row('PUT /networks/{sharedNetwork}/tags/red', ON_SHARED),
  row('DELETE /networks/{sharedNetwork}', ON_SHARED, undefined, { status: 409 }),

  row('POST /subnets', CHANGE_OWN, { subnet: { ...subnet, ...subnetChange } }),
  row('POST /subnets', CHANGE_OWN, {
    subnets: [
      subnet,
      { ...subnet, ip_version: 6, cidr: 'fd00::/64', ipv6_ra_mode: 'slaac', ipv6_address_mode: 'slaac' },
    ],
  }),
  row('POST /subnets', CHANGE_OWN, { subnet: { ...subnet, cidr: null, subnetpool_id: '{subnetpool}', prefixlen: 24 } }),
  row('POST /subnets', ADMINS_FIELD, { subnet: { ...subnet, segment_id: '{segment}' } }),
  row('POST /subnets', ON_SHARED, { subnet: { ...subnet, network_id: '{sharedNetwork}' } }),
  row('POST /subnets', ACROSS, {
    subnet: { network_id: '{theirNetwork}', ip_version: 4, subnetpool_id: '{subnetpool}', prefixlen: 24 },
  }),
  row('PUT /subnets/{spareSubnet}', CHANGE_OWN, { subnet: subnetChange }),
  row('PUT /subnets/{sharedSubnet}', ON_SHARED, { subnet: described }),
  row('DELETE /subnets/{spareSubnet}', CHANGE_OWN),

  row('GET /ports?network_id={sharedNetwork}', LIST),
  row('GET /ports?fixed_ips=ip_address=10.2.0.9', LIST),
  row('GET /ports/{portOnShared}', READ),
  row('POST /ports', CHANGE_OWN, { port: { ...port, network_id: '{network}', tags: ['new'] } }),
  row('POST /ports', CHANGE_OWN, { ports: [{ network_id: '{sharedNetwork}' }, { network_id: '{network}' }] }),
  row('POST /ports', CREATE, onShared({})),
  row('POST /ports', FOR_OWNER, onShared({ project_id: '{project}' })),
  ...[
    { fixed_ips: [{ ip_address: '10.2.0.77' }] },
    { mac_address: port.mac_address },
    { allowed_address_pairs: port.allowed_address_pairs },
    { device_owner: 'network:dhcp' },
    { 'binding:host_id': 'h1' },
    { 'binding:profile': { key: 'value' } },
  ].flatMap((fields) => [
    row('POST /ports', ON_SHARED, onShared(fields)),
    row('PUT /ports/{portOnShared}', ADMINS_FIELD, { port: fields }),
  ]),
  row('PUT /ports/{port}', CHANGE_OWN, { port: { ...port, mac_address: undefined } }),
  row('PUT /ports/{port}', ADMINS_FIELD, { port: { 'binding:host_id': 'h2' } }),
  row('GET /ports/{port}/bindings?host=h1', ADMINS, undefined, ofInstance),
  row('POST /ports/{port}/bindings', ADMINS, { binding: { host: 'h2', ...binding } }, ofInstance),
  row('GET /ports/{port}/bindings/h2', ADMINS, undefined, migrating),
  row('PUT /ports/{port}/bindings/h2', ADMINS, { binding }, migrating),
  row('PUT /ports/{port}/bindings/h2/activate', ADMINS, undefined, migrating),
  row('DELETE /ports/{port}/bindings/h2', ADMINS, undefined, migrating),
  row('DELETE /ports/{port}', CHANGE_OWN),
  row('DELETE /ports/{portOnShared}', CHANGE_OWN),

  row('POST /subnetpools', CREATE, { subnetpool: { ...pool, prefixes: ['10.12.0.0/16'] } }),
  ...[{ shared: true }, { is_default: true }].map((fields) =>
    row('POST /subnetpools', ADMINS, { subnetpool: { name: 'new', prefixes: ['10.12.0.0/16'], ...fields } }),
  ),
  row('PUT /subnetpools/{subnetpool}', CHANGE_OWN, { subnetpool: pool }),
  row('PUT /subnetpools/{subnetpool}', ADMINS_FIELD, { subnetpool: { is_default: true } }),
  row('PUT /subnetpools/{subnetpool}/add_prefixes', CHANGE_OWN, { prefixes: ['10.12.0.0/16'] }),
  row('PUT /subnetpools/{subnetpool}/remove_prefixes', CHANGE_OWN, { prefixes: ['10.10.0.0/16'] }),
  row('DELETE /subnetpools/{subnetpool}', CHANGE_OWN),

  ...Object.entries({ 'address-scopes': '{addressScope}', 'rbac-policies': '{rbacPolicy}' }).flatMap(([path, id]) => [
    row(`GET /${path}`, LIST),
    row(`GET /${path}?project_id={project}&id=${id}`, LIST),
    row(`GET /${path}/${id}`, READ),
    row(`DELETE /${path}/${id}`, CHANGE_OWN),
  ]),
  row('POST /address-scopes', CREATE, { address_scope: { name: 'new', ip_version: 6 } }),
  row('POST /address-scopes', ADMINS, { address_scope: { ip_version: 4, shared: true } }),
  row('PUT /address-scopes/{addressScope}', CHANGE_OWN, { address_scope: { name: 'new' } }),
  row('PUT /address-scopes/{addressScope}', ADMINS_FIELD, { address_scope: { shared: true } }),
  row('PUT /subnetpools/{subnetpool}', CHANGE_OWN, { subnetpool: { address_scope_id: '{addressScope}' } }),
  row('GET /rbac-policies?object_id={network}', LIST),
  row('POST /rbac-policies', FOR_OWNER, sharing('network', '{spareNetwork}')),
  row('POST /rbac-policies', FOR_OWNER, sharing('subnetpool', '{subnetpool}')),
  row('POST /rbac-policies', FOR_OWNER, sharing('address_scope', '{addressScope}')),
  row('POST /rbac-policies', ADMINS, sharing('network', '{spareNetwork}', '*')),
  row('PUT /rbac-policies/{rbacPolicy}', CHANGE_OWN, { rbac_policy: { target_tenant: 'new' } }),
  row('PUT /rbac-policies/{rbacPolicy}', ADMINS_FIELD, { rbac_policy: { target_tenant: '*' } }),

  row('GET /segments', ADMINS_LIST),
  row('GET /segments?network_id={network}', ADMINS_LIST),
  row('POST /segments', ADMINS, {
    segment: {
      ...described,
      network_id: '{network}',
      network_type: 'vlan',
      physical_network: 'rack',
      segmentation_id: 8,
    },
  }),
  row('GET /segments/{segment}', HIDDEN),
  row('PUT /segments/{segment}', HIDDEN, { segment: { ...described, enable_dhcp: false } }),
  row('DELETE /segments/{segment}', HIDDEN),

  ...['/network_segment_ranges', '/network-segment-ranges'].flatMap((path) => [
    row(`GET ${path}`, ADMINS_LIST),
    row(`POST ${path}`, ADMINS, {
      network_segment_range: {
        network_type: 'vxlan',
        minimum: 5000,
        maximum: 5009,
        shared: false,
        project_id: '{project}',
      },
    }),
    row(`GET ${path}/{network_segment_range}`, HIDDEN),
    row(`PUT ${path}/{network_segment_range}`, HIDDEN, { network_segment_range: { ...described, maximum: 70 } }),
    row(`DELETE ${path}/{network_segment_range}`, HIDDEN),
    ...tags(`${path}/{network_segment_range}`, ADMINS_QUIETLY, ADMINS_QUIETLY),
  ]),

  ...['/network_ip_availabilities', '/network-ip-availabilities'].flatMap((path) => [
    row(`GET ${path}`, ADMINS_LIST),
    row(`GET ${path}/{network}?ip_version=4`, HIDDEN),
  ]),

  row('GET /quotas', ADMINS),
  row('GET /quotas/tenant', ANY_TOKEN),
  row('GET /quotas/project', ANY_TOKEN),
  ...['', '/default', '/details'].map((part) => row(`GET /quotas/{project}${part}`, OWN_QUOTA)),
  row('PUT /quotas/{project}', ADMINS, { quota: { port: 9000, network: -1, check_limit: true } }),
  row('DELETE /quotas/{project}', ADMINS),

  row('GET /agents', ADMINS_LIST),
  row('POST /agents', policy(400, { admin: 400 }), { agent: {} }),
  row('GET /agents/{agent}', ADMINS_QUIETLY),
  row('PUT /agents/{agent}', ADMINS_QUIETLY, { agent: { admin_state_up: false, description: 'new' } }),
  row('DELETE /agents/{agent}', ADMINS_QUIETLY),
  row('GET /agents/{agent}/dhcp-networks', ADMINS),
  row('POST /agents/{agent}/dhcp-networks', ADMINS, { network_id: '{network}' }, { status: 409 }),
  row('DELETE /agents/{agent}/dhcp-networks/{network}', ADMINS),
  row('GET /networks/{network}/dhcp-agents', ADMINS),
  row('GET /availability_zones', ANY_USER),
  row('GET /availability-zones', ANY_USER),

  ...['routers', 'floatingips'].flatMap((path) => [
    row(`GET /${path}`, ANY_TOKEN),
    row(`POST /${path}`, ANY_TOKEN, {}, { status: 400 }),
    ...['GET', 'PUT', 'DELETE'].map((method) => row(`${method} /${path}/any`, ANY_TOKEN, undefined, { status: 404 })),
  ]),
]
