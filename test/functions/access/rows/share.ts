import {
  ADMINS,
  ADMINS_QUIETLY,
  ANYONE,
  CHANGE,
  CREATE,
  LIST,
  type Options,
  policy,
  READ,
  type Row,
  under,
} from '../row.ts'

const row = under('/share/v2')

const USERS = policy('served', { agent: 403, otherAgent: 403 })
const CHANGE_OWN = { ...CHANGE, outsider: 404 }
const CHANGE_PUBLIC = { ...ADMINS, member: 403 }
/** The outsider's own resource, pointed at something of the owner's. */
const ACROSS = policy('refused')
const OWN_QUOTA = policy(403, { reader: 'served', member: 'served' })
const absent = { status: 501 }

const action = (path: string, name: string, who, argument: unknown = {}, options?: Options) =>
  row(`POST ${path}/action`, who, { [name]: argument }, options)

/** A row, and its spelling until microversion 2.6. */
function renamed(current: Row, path = current.path.replace('/v2/', '/v2/os-')): Row[] {
  if (!current.path.endsWith('/action')) return [current, { ...current, version: '2.6', path }]
  const [[name, argument]] = Object.entries(current.body)
  return [current, { ...current, version: '2.6', body: { [`os-${name}`]: argument } }]
}

const lists = (path: string) =>
  [path, `${path}/detail?all_tenants=1&limit=50&sort_key=name`, `${path}/detail?project_id={project}`].map((each) =>
    row(`GET ${each}`, LIST),
  )

const described = { name: 'new', description: 'new' }
const share = { ...described, share_proto: 'NFS', size: 1, share_type: '{type}', share_network_id: '{shareNetwork}' }
const managed = {
  ...described,
  service_host: '{backendHost}#alpha',
  export_path: '192.0.2.10:/old',
  protocol: 'NFS',
  share_type: '{type}',
  share_server_id: '{shareServer}',
  driver_options: { tier: 'new' },
}
const service = {
  ...described,
  dns_ip: '192.0.2.53',
  server: 'ldap.test',
  domain: 'd',
  user: 'u',
  password: 'p',
  ou: 'o',
}
const neutronIds = { neutron_net_id: '{network}', neutron_subnet_id: '{subnet}' }
const grant = { access_type: 'ip', access_to: '10.5.0.0/24' }
const metadata = { metadata: { colour: 'red' } }
const error = { status: 'error' }
const swap = { current_service_id: '{securityService}', new_service_id: '{spareService}' }
const spare = { security_service_id: '{spareService}' }
const MIGRATION = [
  'migration_start',
  'migration_complete',
  'migration_cancel',
  'migration_get_progress',
  'reset_task_state',
]
const [SHARE, SNAPSHOT, SPARE_NETWORK] = [
  '/shares/{share}',
  '/snapshots/{snapshot}',
  '/share-networks/{spareShareNetwork}',
]

export const rows = [
  under('/share')('GET /', ANYONE, undefined, { status: 300 }),
  under('/share')('GET /v1', ANYONE),
  under('/share')('GET /v1/shares', ANYONE, undefined, absent),
  row('GET /', ANYONE),
  row('GET /limits', USERS),
  row('GET /extensions', USERS),
  row('GET /{project}/shares', policy(400, { reader: 'sees', member: 'sees', admin: 400 })),

  row('GET /types?is_public=all', LIST),
  row('GET /types/default', USERS),
  row('GET /types/{type}', USERS),
  row('GET /types/{privateType}', READ),
  row('POST /types', ADMINS, { share_type: { ...described, extra_specs: { driver_handles_share_servers: 'False' } } }),
  row('PUT /types/{type}', ADMINS, { share_type: described }),
  row('DELETE /types/{privateType}', ADMINS, undefined, { status: 400 }),
  row('GET /types/{privateType}/extra_specs', ADMINS),
  row('POST /types/{type}/extra_specs', ADMINS, { extra_specs: { tier: 'new' } }),
  row('GET /types/{privateType}/extra_specs/tier', ADMINS),
  row('PUT /types/{type}/extra_specs/tier', ADMINS, { tier: 'new' }),
  row('DELETE /types/{privateType}/extra_specs/tier', ADMINS),
  row('DELETE /types/{type}/extra_specs/snapshot_support', ADMINS, undefined, { version: '2.23', status: 403 }),
  ...renamed(
    row('GET /types/{privateType}/share_type_access', ADMINS),
    '/share/v2/types/{privateType}/os-share-type-access',
  ),
  action('/types/{privateType}', 'addProjectAccess', ADMINS, { project: '{spareProject}' }),
  action('/types/{privateType}', 'removeProjectAccess', ADMINS, { project: '{project}' }),

  row('GET /share-group-types?is_public=all', USERS),
  row('GET /share-group-types/detail', USERS),
  row('GET /share-group-types/{groupType}', USERS),
  row('POST /share-group-types', ADMINS, { share_group_type: { name: 'new', share_types: ['{type}'] } }),
  row('DELETE /share-group-types/{groupType}', ADMINS),
  row('GET /share-group-types/{groupType}/access', USERS, undefined, absent),

  ...lists('/security-services'),
  row('GET /security-services/detail?share_network_id={securedNetwork}', READ),
  row('GET /security-services/{securityService}', READ),
  row('POST /security-services', CREATE, { security_service: { ...service, type: 'ldap' } }),
  row('PUT /security-services/{spareService}', CHANGE_OWN, { security_service: service }),
  row('DELETE /security-services/{spareService}', CHANGE_OWN),

  ...lists('/share-networks'),
  row('GET /share-networks/{shareNetwork}', READ),
  row('GET /share-networks/{publicShareNetwork}', USERS),
  row('POST /share-networks', CREATE, { share_network: { ...described, availability_zone: 'nova', ...neutronIds } }),
  row('POST /share-networks', ADMINS, { share_network: { is_public: true } }),
  row(`PUT ${SPARE_NETWORK}`, CHANGE_OWN, { share_network: { ...described, ...neutronIds } }),
  row(`PUT ${SPARE_NETWORK}`, ADMINS_QUIETLY, { share_network: { is_public: true } }),
  row('PUT /share-networks/{publicShareNetwork}', CHANGE_PUBLIC, { share_network: described }),
  row(`DELETE ${SPARE_NETWORK}`, CHANGE_OWN),
  row('DELETE /share-networks/{publicShareNetwork}', CHANGE_PUBLIC, undefined, { status: 409 }),
  action(SPARE_NETWORK, 'reset_status', ADMINS, error),
  action(SPARE_NETWORK, 'add_security_service', CHANGE_OWN, spare),
  action('/share-networks/{theirShareNetwork}', 'add_security_service', ACROSS, spare),
  action('/share-networks/{securedNetwork}', 'remove_security_service', CHANGE_OWN, {
    security_service_id: '{securityService}',
  }),
  action('/share-networks/{securedNetwork}', 'update_security_service', CHANGE_OWN, swap),
  // These two only read.
  action(SPARE_NETWORK, 'add_security_service_check', READ, spare),
  action('/share-networks/{securedNetwork}', 'update_security_service_check', READ, swap),
  action(SPARE_NETWORK, 'share_network_subnet_create_check', CHANGE_OWN, neutronIds),
  row(`GET ${SPARE_NETWORK}/subnets`, READ),
  row(`GET ${SPARE_NETWORK}/subnets/{shareSubnet}`, READ),
  row(`POST ${SPARE_NETWORK}/subnets`, CHANGE_OWN, {
    'share-network-subnet': { availability_zone: 'nova', ...neutronIds },
  }),
  row('POST /share-networks/{publicShareNetwork}/subnets', CHANGE_PUBLIC, {
    'share-network-subnet': { availability_zone: 'nova' },
  }),
  row(`DELETE ${SPARE_NETWORK}/subnets/{shareSubnet}`, CHANGE_OWN),
  row('DELETE /share-networks/{theirShareNetwork}/subnets/{shareSubnet}', ACROSS, undefined, { status: 404 }),

  row('GET /share-servers', ADMINS),
  row('GET /share-servers/{shareServer}', ADMINS),
  row('GET /share-servers/{shareServer}/details', ADMINS),
  row('DELETE /share-servers/{shareServer}', ADMINS, undefined, { status: 409 }),
  action('/share-servers/{shareServer}', 'reset_status', ADMINS, error),

  ...lists('/shares'),
  row('GET /shares/detail?is_public=true&share_network_id={publicShareNetwork}', LIST),
  row(`GET ${SHARE}`, READ),
  row('GET /shares/{shareOnPublic}', READ),
  row('POST /shares', CHANGE_OWN, { share: { ...share, ...metadata, availability_zone: 'nova' } }),
  row('POST /shares', CREATE, { share: { ...share, share_network_id: '{publicShareNetwork}' } }),
  row('POST /shares', CHANGE_OWN, {
    share: { ...share, share_network_id: '{publicShareNetwork}', share_type: '{privateType}' },
  }),
  row(`PUT ${SHARE}`, CHANGE_OWN, { share: described }),
  row(`PUT ${SHARE}`, ADMINS_QUIETLY, { share: { is_public: true } }),
  row('DELETE /shares/{spareShare}', CHANGE_OWN),
  ...renamed(action(SHARE, 'reset_status', ADMINS, error)),
  ...renamed(action('/shares/{spareShare}', 'force_delete', ADMINS)),
  row('POST /shares', CHANGE_OWN, { share: { share_proto: 'NFS', snapshot_id: '{snapshot}' } }),
  ...renamed(action(SHARE, 'extend', CHANGE_OWN, { new_size: 3 })),
  action(SHARE, 'extend', ADMINS, { new_size: 3, force: true }),
  ...renamed(action(SHARE, 'shrink', CHANGE_OWN, { new_size: 1 })),
  action(SHARE, 'revert', CHANGE_OWN, { snapshot_id: '{snapshot}' }),
  ...['soft_delete', 'restore'].map((name) => action('/shares/{spareShare}', name, CHANGE_OWN)),
  row('POST /shares/manage', ADMINS, { share: managed }),
  // These two have no share servers.
  row('POST /os-share-manage', ADMINS, { share: managed }, { version: '2.6', status: 400 }),
  row('POST /os-share-unmanage/{spareShare}/unmanage', ADMINS, {}, { version: '2.6', status: 403 }),
  action('/shares/{spareShare}', 'unmanage', ADMINS),
  row(`GET ${SHARE}/metadata`, READ),
  row(`GET ${SHARE}/metadata/colour`, READ),
  ...['POST', 'PUT'].flatMap((method) => [
    row(`${method} ${SHARE}/metadata`, CHANGE_OWN, metadata),
    row(`${method} ${SHARE}/metadata/colour`, CHANGE_OWN, { meta: metadata.metadata }),
  ]),
  row(`DELETE ${SHARE}/metadata/colour`, CHANGE_OWN),
  // Here alone Manila answers another project with 403.
  ...['', '/{location}'].map((one) =>
    row(`GET ${SHARE}/export_locations${one}`, { ...READ, outsider: 403 }, undefined, { revealsExistence: true }),
  ),

  row('GET /share-access-rules?share_id={share}', { ...READ, outsider: 400 }),
  row('GET /share-access-rules/{rule}', READ),
  row('PUT /share-access-rules/{rule}/metadata', CHANGE_OWN, metadata),
  row('DELETE /share-access-rules/{rule}/metadata/colour', CHANGE_OWN),
  ...renamed(action(SHARE, 'allow_access', CHANGE_OWN, { ...grant, access_level: 'ro', ...metadata })),
  ...renamed(action(SHARE, 'deny_access', CHANGE_OWN, { access_id: '{rule}' })),
  ...renamed(action(SHARE, 'access_list', READ, null, { version: '2.44' })),

  ...lists('/snapshots'),
  row(`GET ${SNAPSHOT}`, READ),
  row('POST /snapshots', CHANGE_OWN, { snapshot: { ...described, share_id: '{share}', force: false } }),
  row(`PUT ${SNAPSHOT}`, CHANGE_OWN, { snapshot: described }),
  row(`DELETE ${SNAPSHOT}`, CHANGE_OWN),
  ...renamed(action(SNAPSHOT, 'reset_status', ADMINS, error)),
  ...renamed(action(SNAPSHOT, 'force_delete', ADMINS)),
  row(`GET ${SNAPSHOT}/access-list`, READ),
  action(SNAPSHOT, 'allow_access', CHANGE_OWN, grant),
  action(SNAPSHOT, 'deny_access', CHANGE_OWN, { access_id: '{snapshotRule}' }),
  row(`GET ${SNAPSHOT}/export-locations`, READ),
  row(`GET ${SNAPSHOT}/export-locations/{snapshotLocation}`, READ),

  ...[
    `${SHARE}/instances`,
    ...[
      '',
      '/{shareInstance}',
      '/{shareInstance}/export_locations',
      '/{shareInstance}/export_locations/{location}',
    ].map((part) => `/share_instances${part}`),
    '/snapshot-instances',
    '/snapshot-instances/detail',
    ...['', '/export-locations', '/export-locations/{snapshotLocation}'].map(
      (part) => `/snapshot-instances/{snapshotInstance}${part}`,
    ),
    '/scheduler-stats/pools?backend=al.*',
    '/scheduler-stats/pools/detail?share_type={type}',
  ].map((path) => row(`GET ${path}`, ADMINS)),
  ...renamed(action('/share_instances/{shareInstance}', 'reset_status', ADMINS, error)),
  ...renamed(action('/share_instances/{spareInstance}', 'force_delete', ADMINS)),
  action('/snapshot-instances/{snapshotInstance}', 'reset_status', ADMINS, error),

  row('GET /messages?project_id={project}', LIST),
  row('GET /messages?resource_id={failedShare}&created_since=2020-01-01T00:00:00', LIST),
  row('GET /messages/{message}', READ),
  row('DELETE /messages/{message}', CHANGE_OWN),

  ...renamed(row('GET /quota-sets/{project}?user_id=any', OWN_QUOTA)),
  row('GET /quota-sets/{project}/detail?share_type={type}', OWN_QUOTA),
  ...renamed(row('GET /quota-sets/{project}/defaults', USERS)),
  ...renamed(row('PUT /quota-sets/{project}', ADMINS, { quota_set: { shares: 20, gigabytes: 90, force: true } })),
  ...renamed(row('DELETE /quota-sets/{project}', ADMINS)),
  ...renamed(row('GET /quota-class-sets/default', ADMINS)),
  ...renamed(row('PUT /quota-class-sets/default', ADMINS, { quota_class_set: { shares: 20 } })),

  ...renamed(row('GET /services', ADMINS)),
  ...['enable', 'disable'].flatMap((verb) =>
    renamed(row(`PUT /services/${verb}`, ADMINS, { host: '{backendHost}', binary: 'manila-share' })),
  ),
  ...renamed(row('GET /availability-zones', USERS), '/share/v2/os-availability-zone'),

  ...['share-groups', 'share-group-snapshots', 'share-replicas'].flatMap((name) => [
    row(`GET /${name}`, USERS),
    row(`GET /${name}/detail`, USERS),
    row(`DELETE /${name}/any`, USERS, undefined, absent),
  ]),
  ...MIGRATION.map((name) => action(SHARE, name, ADMINS, {}, absent)),
  ...[...MIGRATION, 'migration_check'].map((name) => action('/share-servers/{shareServer}', name, ADMINS, {}, absent)),
  ...['snapshots', 'share-servers'].flatMap((name) => [
    row(`POST /${name}/manage`, ADMINS, {}, absent),
    action(`/${name}/any`, 'unmanage', ADMINS, {}, absent),
  ]),
]
