import { CONFIG, SERVICES } from '../population.ts'
import { ADMINS, ADMINS_QUIETLY, ANY_USER, ANYONE, CHANGE, CREATE, HOST, LIST, policy, READ, under } from '../row.ts'

const row = under('/v1')

const CHANGE_OWN = { ...CHANGE, outsider: 404 }
const OWN_PROJECT = policy('refused', { reader: 'served', member: 'served' })
/** The other agent asks about its own host, for something of h1's. */
const ACROSS = policy('refused', { admin: 'refused' })
const FOR_OWNER = { ...CREATE, outsider: 400 }

const lease = { lease_token: '{lease}' }
const running = { vnic_ids: ['{runningVnic}'] }
const tornDown = { given: (site) => site.must(site.caller('admin'), 'POST /v1/hosts/h1/plumbing/teardown', running) }
const report = {
  bridge_mappings: { physnet1: 'br0' },
  tunnel_types: ['vxlan'],
  tunnel_ip: '192.0.2.1',
  dhcp: true,
  availability_zone: 'nova',
  vif_type: 'tap',
  vnic_types: ['normal'],
  active_when: 'reported',
  storage: { total_gb: 100, free_gb: 50, volumes: true, snapshots: true },
}

/** It is off, and of a type that never happens, so that nothing is sent however a test mangles it. */
const webhook = { url: 'http://127.0.0.1:9/', types: ['nothing.created'], description: 'new', enabled: false }
const hooked = {
  given: async (site) => ({
    webhook: (await site.must(site.caller('admin'), 'POST /v1/webhooks', { webhook })).webhook.id,
  }),
}

export const rows = [
  ...['/', '/healthz', '/console', '/v1/openapi.json'].map((path) => under(path)('GET /', ANYONE)),

  under('/metrics')('GET /', ADMINS),
  row('GET /status', ADMINS),
  row('GET /webhooks', ADMINS),
  row('POST /webhooks', ADMINS, { webhook }),
  row('GET /webhooks/{webhook}', ADMINS, undefined, hooked),
  row('PATCH /webhooks/{webhook}', ADMINS, { webhook }, hooked),
  row('DELETE /webhooks/{webhook}', ADMINS, undefined, hooked),

  row('GET /hosts?limit=5', ADMINS),
  row('PUT /hosts/{host}', HOST, { host: report }),
  row('PUT /hosts/h3', ADMINS, { host: report }),
  row('POST /hosts/{host}/sync', HOST, { host: report, topics: [{ name: 'peers/vxlan' }], watch: true }),
  row('POST /hosts/h2/sync', policy(403, { otherAgent: 'served' }), { topics: [{ name: 'dhcp/h2' }] }),
  row('PATCH /hosts/{host}', ADMINS, { host: { enabled: false, description: 'new' } }),
  row('DELETE /hosts/{host}', ADMINS),
  ...['', '/segments'].map((part) => row(`GET /hosts/{host}${part}`, { ...HOST, observer: 'served' })),
  ...['/peers', '/dhcp', '/dhcp/{dhcpServer}/leases', '/plumbing', '/storage'].map((part) =>
    row(`GET /hosts/{host}${part}`, HOST),
  ),
  row('PUT /hosts/{host}/ports/{port}', HOST, { port: { status: 'DOWN', reason: 'no tap' } }),
  row('PUT /hosts/h2/ports/{port}', ACROSS, { port: { status: 'ACTIVE' } }),
  row('GET /hosts/h2/dhcp/{dhcpServer}/leases', ACROSS),
  ...['/dhcp', '/plumbing', '/storage'].map((part) =>
    row(`GET /hosts/h2${part}`, policy(403, { otherAgent: 'served' })),
  ),

  row('POST /hosts/{host}/credentials', ADMINS, { credential: { description: 'new', expires_at: '2099-01-01' } }),
  row('GET /host-credentials?host={host}', ADMINS),
  row('GET /host-credentials', ADMINS),
  row('DELETE /hosts/{host}/credentials/{hostCredential}', ADMINS),

  ...[
    '/segments/{segment}/hosts',
    '/segments/{segment}/aggregate',
    '/networks/{network}/aggregates',
    '/networks/{network}/candidates?device_owner=compute:nova',
    '/networks/{network}/candidates?ip_address=10.0.0.9&detail=true',
    '/ports/{port}/candidates?detail=true',
    '/networks/{network}/dhcp-servers',
  ].map((path) => row(`GET ${path}`, ADMINS)),
  ...['/subnets/{subnet}/drain', '/segments/{segment}/drain'].flatMap((path) =>
    [`PUT ${path}`, `DELETE ${path}`, `GET ${path}?limit=5`].map((request) => row(request, ADMINS)),
  ),
  row('GET /subnets/{subnet}/map?cidr=10.0.0.0/25&fit=true', READ),
  row('GET /networks/{network}/usage', READ),
  row('GET /networks/{network}/port-count', READ),
  row('GET /networks/{sharedNetwork}/port-count', ADMINS_QUIETLY),
  row('GET /search?text=private&limit=5', LIST),
  row('GET /search?text={port}&network_id={network}', LIST),
  row('GET /networks/{sharedNetwork}/usage', ADMINS_QUIETLY),
  row('GET /subnets/{sharedSubnet}/map', policy('blind')),

  row('GET /events?limit=1000', LIST),
  row('GET /events?type=port.*&resource_id={port}', LIST),
  row('GET /events?project_id={project}', { ...LIST, outsider: 'blind' }),
  row('GET /events/recent?limit=500', LIST),
  row('GET /events/recent?resource=private&user_id={user}&type=port.*', LIST),
  row('GET /events/recent?project_id={project}', { ...LIST, outsider: 'blind' }),
  row('GET /addresses/10.2.0.9/history', LIST),
  row('GET /addresses/10.0.0.9/history?network_id={network}', { ...LIST, outsider: 'blind' }),

  row('GET /dead-letters', ADMINS),
  row('GET /dead-letters/{deadLetter}', ADMINS),
  row('POST /dead-letters/{deadLetter}/replay', ADMINS),
  row('DELETE /dead-letters/{deadLetter}', ADMINS),

  row('GET /tasks?host={host}&state=running', ADMINS),
  row('GET /tasks/{task}', ADMINS),
  row('POST /tasks/{deadLetter}/retry', ADMINS),
  row('POST /hosts/{host}/tasks/claim', HOST, { limit: 2, types: ['test.mount'] }),
  ...Object.entries({
    renew: {},
    complete: { result: { done: true } },
    fail: { reason: 'no disk', final: true },
  }).flatMap(([verb, fields]) => [
    row(`POST /hosts/{host}/tasks/{task}/${verb}`, HOST, { ...lease, ...fields }),
    row(`POST /hosts/h2/tasks/{task}/${verb}`, policy(403, { otherAgent: 409, admin: 409 }), { ...lease, ...fields }),
  ]),

  row('GET /config', ADMINS),
  row('PUT /config', ADMINS, { text: `${CONFIG}\n[identity]\ntoken_lifetime_seconds = 600` }),
  row('PUT /config', ADMINS, { text: CONFIG, dry_run: true }),
  row('PUT /share-servers/capabilities', ADMINS, {
    share_server_ids: ['{shareServer}'],
    network_allocation_update_support: false,
  }),
  row('POST /share-servers/{shareServer}/retry', ADMINS, undefined, { status: 409 }),
  row('POST /shares/{share}/convert', ADMINS, undefined, { status: 400 }),

  row('GET /services', ANY_USER),
  row('PUT /services', ADMINS, { file: SERVICES.toReversed().join('\n') }),
  row('GET /projects/{project}/network_service', OWN_PROJECT),
  row('PUT /projects/{project}/network_service', ADMINS, { network_service: 'vlan' }),
  row('GET /projects/{project}/vpn', OWN_PROJECT),

  row('GET /instances', LIST),
  row('GET /instances?project_id={project}', { ...LIST, outsider: 'blind' }),
  row(
    'POST /instances',
    { ...CHANGE_OWN, admin: 'refused' },
    { instance: { name: 'new', vnic_ids: ['{secondVnic}'] } },
  ),
  row('POST /instances', FOR_OWNER, { instance: { project_id: '{project}', vnic_ids: ['{secondVnic}'] } }),
  row('POST /instances/legacy', FOR_OWNER, { project_id: '{project}', count: 2, name: 'new' }),
  row('GET /instances/{instance}', READ),
  row('DELETE /instances/{instance}', CHANGE_OWN, undefined, tornDown),
  row('PUT /instances/{instance}/vnics/{secondVnic}', CHANGE_OWN),
  row('PUT /instances/{instance}/vnics/{vlan.theirVnic}', ACROSS),
  row('DELETE /instances/{instance}/vnics/{runningVnic}', CHANGE_OWN, undefined, tornDown),
  row('POST /vnics', FOR_OWNER, { project_id: '{project}' }),
  row('POST /vnics/bind', CHANGE_OWN, { vnic_ids: ['{vlan.spareVnic}'] }),
  row('GET /vnics/{runningVnic}/network_info', { ...READ, agent: 'served', observer: 'served' }),
  row('POST /hosts/{host}/plumbing/setup', HOST, running),
  row('POST /hosts/{host}/plumbing/teardown', HOST, running),
  row('POST /hosts/h2/plumbing/setup', policy('refused'), running),
]
