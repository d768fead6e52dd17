import { DELIVER } from '../../../core/platform/events/deliveries.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { enqueue, updateTask } from '../../../core/platform/tasks/task.ts'
import { roleReference } from '../../../functions/keystone/wire.ts'
import { EVERY_SNAPSHOT_USE, FRONT, flatBackend, iniOf } from '../../support/shares.ts'
import { ADMIN } from '../../support/world.ts'
import { CALLERS } from './row.ts'

export const SERVICES = ['vlan', 'flat', 'flat_dhcp', 'l2_only']

/** In every name and description that the owning projects give. */
export const PRIVATE = 'private-to-owner'

/** In what the operator has set up and no project may learn. */
export const OPERATORS = 'private-to-operator'

/** The owning project and another, both of which use a network service. Those of `vlan` have all else as well. */
export function projectsOf(service: string) {
  return ['a', 'b'].map((side) => `${side}${SERVICES.indexOf(service)}`.repeat(16))
}

export const SECTIONS = {
  backstage: { ...FRONT, network: '198.51.100.0', gateway: '198.51.100.1', ip_range: '198.51.100.10-198.51.100.99' },
  alpha: flatBackend({ admin_network_helper: 'backstage', availability_zone: 'nova' }),
  dhcp: { metadata_upstream: 'http://nova.test', metadata_shared_secret: OPERATORS },
  services: { vpn_address: '203.0.113.250', gateway_host: 'h1' },
}

export const CONFIG = iniOf(SECTIONS)

const named = { name: PRIVATE }

/** Makes one of everything, through the API. What is called `spare…` is unused, and `their…` is the outsider's. */
export async function populate(site) {
  const { names, must } = site
  /** Creates a resource, and keeps its id under a name. */
  const make = async (name: string, caller, path: string, body: object) => {
    const [made] = Object.values(await must(caller, `POST ${path}`, body))
    names[name] = made.id
    return made
  }
  for (const service of SERVICES) {
    for (const who of CALLERS.slice(1)) await site.api.token(site.caller(who, service))
  }
  await must(ADMIN, 'PUT /v1/config', { text: CONFIG })
  await must(ADMIN, 'PUT /v1/services', { file: SERVICES.join('\n') })
  for (const host of ['h1', 'h2']) {
    const mappings = { physnet1: 'br0', public: 'br-ex', [OPERATORS]: 'br1' }
    const report = { bridge_mappings: mappings, tunnel_types: ['vxlan'], dhcp: host === 'h1' }
    await must(ADMIN, `PUT /v1/hosts/${host}`, { host: report })
  }
  names.host = 'h1'
  const cast = { ...site, make, owner: site.caller('member'), outsider: site.caller('outsider') }
  for (const part of [identity, networks, services, shares]) await part(cast)
  await site.deliver()
  await tasks(cast)
  await site.deliver()
}

async function identity({ names, make, owner, api }) {
  Object.assign(names, { project: owner.projectId, user: owner.userId, token: await api.token(owner) })
  for (const role of ['admin', 'member']) names[`${role}Role`] = roleReference(role).id
  await make('spareProject', ADMIN, '/identity/v3/projects', { project: named })
  await make('spareUser', ADMIN, '/identity/v3/users', { user: { ...named, password: PRIVATE } })
  const credential = { application_credential: { ...named, secret: PRIVATE } }
  await make('credential', owner, '/identity/v3/users/{user}/application_credentials', credential)
  await make('hostCredential', ADMIN, '/v1/hosts/h1/credentials', { credential: { description: OPERATORS } })
}

async function networks({ names, make, must, owner, outsider }) {
  const create = (name, caller, kind, fields) => make(name, caller, `/network/v2.0/${kind}s`, { [kind]: fields })
  const subnet = (network, cidr) => ({ network_id: `{${network}}`, ip_version: 4, cidr })
  for (const name of ['network', 'spareNetwork']) await create(name, owner, 'network', named)
  await create('subnet', owner, 'subnet', { ...named, ...subnet('network', '10.0.0.0/24') })
  await create('spareSubnet', owner, 'subnet', { ...named, ...subnet('network', '10.0.1.0/24'), enable_dhcp: false })
  const fixed = [{ subnet_id: '{subnet}', ip_address: '10.0.0.9' }]
  await create('port', owner, 'port', { ...named, network_id: '{network}', fixed_ips: fixed })
  const binding = { 'binding:host_id': 'h1', 'binding:profile': { note: OPERATORS } }
  await must(ADMIN, 'PUT /network/v2.0/ports/{port}', { port: binding })
  await create('subnetpool', owner, 'subnetpool', { ...named, prefixes: ['10.8.0.0/16', '10.10.0.0/16'] })

  for (const name of ['securityGroup', 'spareGroup']) await create(name, owner, 'security_group', named)
  for (const name of ['addressGroup', 'spareAddressGroup']) {
    await create(name, owner, 'address_group', { ...named, addresses: ['192.0.2.0/24'] })
  }
  const rule = { security_group_id: '{securityGroup}', direction: 'ingress', remote_address_group_id: '{addressGroup}' }
  await create('securityRule', owner, 'security_group_rule', { ...rule, description: PRIVATE })
  await must(ADMIN, 'PUT /network/v2.0/security_groups/{securityGroup}/tags/blue')
  await create('theirGroup', outsider, 'security_group', {})
  await must(ADMIN, 'GET /network/v2.0/security_groups')

  const wiring = { network_type: 'vlan', physical_network: OPERATORS }
  await create('segment', ADMIN, 'segment', { network_id: '{spareNetwork}', ...wiring, segmentation_id: 7 })
  await create('network_segment_range', ADMIN, 'network_segment_range', { ...wiring, minimum: 50, maximum: 60 })
  for (const kind of ['network', 'subnet', 'port', 'subnetpool', 'network_segment_range']) {
    await must(ADMIN, `PUT /network/v2.0/${kind}s/{${kind}}/tags/blue`)
  }
  await must(ADMIN, 'PUT /network/v2.0/quotas/{project}', { quota: { port: 5000 } })

  await create('sharedNetwork', ADMIN, 'network', { shared: true })
  await create('sharedSubnet', ADMIN, 'subnet', subnet('sharedNetwork', '10.2.0.0/24'))
  const onShared = { ...named, network_id: '{sharedNetwork}', project_id: '{project}' }
  await create('portOnShared', ADMIN, 'port', { ...onShared, fixed_ips: [{ ip_address: '10.2.0.9' }] })
  await create('theirNetwork', outsider, 'network', {})
  await make('addressScope', owner, '/network/v2.0/address-scopes', { address_scope: { ...named, ip_version: 4 } })
  const grant = { object_type: 'network', object_id: '{network}', action: 'access_as_shared', target_tenant: PRIVATE }
  await make('rbacPolicy', owner, '/network/v2.0/rbac-policies', { rbac_policy: grant })

  names.agent = (await must(ADMIN, 'GET /network/v2.0/agents?binary=neutron-dhcp-agent')).agents[0].id
  const { servers } = await must(ADMIN, 'GET /v1/hosts/h1/dhcp')
  names.dhcpServer = servers.find((server) => server.network_id === names.network).id
}

async function services({ names, make, must, caller }) {
  const pool = (cidr, vlan) => ({ floating_pool: { cidr, physical_network: 'public', vlan } })
  await make('floatingPool', ADMIN, '/services/v1/vlan/floating_pools', pool('203.0.113.0/26', 30))
  for (const [n, service] of SERVICES.entries()) {
    const [owner, outsider] = [caller('member', service), caller('outsider', service)]
    const create = (name, who, kind, fields) =>
      make(`${service}.${name}`, who, `/services/v1/${service}/${kind}s`, { [kind]: fields })
    for (const { projectId } of [owner, outsider]) {
      await must(ADMIN, `PUT /v1/projects/${projectId}/network_service`, { network_service: service })
    }
    for (const [k, name] of ['network', 'secondNetwork', 'spareNetwork'].entries()) {
      if (service === 'l2_only') {
        const { wire } = await must(owner, 'POST /services/v1/l2_only/wires', { wire: { name: `${PRIVATE}-${k}` } })
        Object.assign(names, { [`l2_only.${name}`]: wire.network_id, 'l2_only.wire': wire.name })
      } else {
        const shared = { cidr: `10.${20 + n}.${k}.0/24`, vlan: 10 + n * 3 + k }
        await create(name, ADMIN, 'network', service === 'vlan' ? { project_id: owner.projectId } : shared)
      }
    }
    const on = { ...named, network_id: `{${service}.network}` }
    await create('port', owner, 'port', on)
    await create('vnic', owner, 'vnic', on)
    await create('spareVnic', owner, 'vnic', named)
    await create('theirVnic', outsider, 'vnic', {})
    if (service === 'vlan' || service === 'flat_dhcp') await create('floatingIp', owner, 'floating_ip', {})
  }
  await make('sparePool', ADMIN, '/services/v1/vlan/floating_pools', pool('203.0.113.64/26', 31))
  const owner = caller('member')
  for (const [name, network] of Object.entries({ runningVnic: 'network', secondVnic: 'secondNetwork' })) {
    await make(name, owner, '/services/v1/vlan/vnics', { vnic: { ...named, network_id: `{vlan.${network}}` } })
  }
  await make('instance', owner, '/v1/instances', { instance: { ...named, vnic_ids: ['{runningVnic}'] } })
  await must(ADMIN, 'POST /v1/hosts/h1/plumbing/setup', { vnic_ids: ['{runningVnic}'] })
}

async function shares({ names, make, must, owner, outsider, deliver }) {
  const create = (name, caller, path, body) => make(name, caller, `/share/v2/${path}`, body)
  const first = async (path) => Object.values(await must(ADMIN, `GET /share/v2/${path}`))[0][0].id
  const specs = { driver_handles_share_servers: 'True', ...EVERY_SNAPSHOT_USE }
  // The first use makes the default type.
  await must(ADMIN, 'GET /share/v2/types/default')
  await create('type', ADMIN, 'types', { share_type: { name: 'gold', extra_specs: specs } })
  await create('groupType', ADMIN, 'share-group-types', { share_group_type: { name: 'all', share_types: ['gold'] } })
  const closed = { ...named, extra_specs: { ...specs, tier: OPERATORS }, 'share_type_access:is_public': false }
  await create('privateType', ADMIN, 'types', { share_type: closed })
  await must(ADMIN, 'POST /share/v2/types/{privateType}/action', { addProjectAccess: { project: '{project}' } })

  for (const name of ['shareNetwork', 'spareShareNetwork', 'securedNetwork']) {
    await create(name, owner, 'share-networks', { share_network: named })
  }
  await create('theirShareNetwork', outsider, 'share-networks', { share_network: {} })
  await create('publicShareNetwork', ADMIN, 'share-networks', { share_network: { is_public: true } })
  names.shareSubnet = await first('share-networks/{spareShareNetwork}/subnets')
  const service = { security_service: { ...named, type: 'ldap', password: PRIVATE } }
  for (const name of ['securityService', 'spareService']) await create(name, owner, 'security-services', service)
  const attach = { add_security_service: { security_service_id: '{securityService}' } }
  await must(owner, 'POST /share/v2/share-networks/{securedNetwork}/action', attach)

  const share = { ...named, share_proto: 'NFS', size: 2, share_type: '{type}', metadata: { colour: PRIVATE } }
  const on = (network) => ({ share: { ...share, share_network_id: `{${network}}` } })
  for (const name of ['share', 'spareShare']) await create(name, owner, 'shares', on('shareNetwork'))
  await create('shareOnPublic', owner, 'shares', on('publicShareNetwork'))
  // No back end has this type's tier, which leaves a message.
  await create('failedShare', owner, 'shares', { share: { ...on('shareNetwork').share, share_type: '{privateType}' } })
  await deliver()
  await create('snapshot', owner, 'snapshots', { snapshot: { ...named, share_id: '{share}' } })
  await deliver()
  const grant = { access_type: 'ip', access_to: '10.0.0.0/24' }
  await create('rule', owner, 'shares/{share}/action', { allow_access: { ...grant, metadata: { colour: PRIVATE } } })
  await create('snapshotRule', owner, 'snapshots/{snapshot}/action', { allow_access: grant })
  await deliver()
  names.message = await first('messages')
  names.backendHost = (await must(ADMIN, 'GET /share/v2/services?binary=manila-share')).services[0].host
  names.shareServer = (await must(ADMIN, 'GET /share/v2/shares/{share}')).share.share_server_id
  names.shareInstance = await first('shares/{share}/instances')
  names.spareInstance = await first('shares/{spareShare}/instances')
  names.snapshotInstance = await first('snapshot-instances')
  names.location = await first('shares/{share}/export_locations')
  names.snapshotLocation = await first('snapshots/{snapshot}/export-locations')
}

async function tasks({ names, must, world }) {
  const add = (type, host?) =>
    transact(world.admin, (tx) => enqueue(tx, { type }, { subject: names.port, input: { consumer: 'feed' }, host }))
  names.task = (await add('test.mount', 'h1')).data.id
  names.lease = (await must(ADMIN, 'POST /v1/hosts/h1/tasks/claim')).tasks[0].lease_token
  const letter = await add(DELIVER)
  await transact(world.admin, (tx) => updateTask(tx, letter, { state: 'failed' }))
  names.deadLetter = letter.data.id
}
