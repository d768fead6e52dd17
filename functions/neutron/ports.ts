import * as v from 'valibot'
import { flag, listOf, oneOf, text, uuid } from '../../contract/neutron/values.ts'
import { macAddress } from '../../contract/values.ts'
import { listPorts } from '../../core/network/ports/lists.ts'
import {
  createPort,
  createPorts,
  deletePort,
  getPort,
  type NewPort,
  type PortChange,
  type PortView,
  updatePort,
} from '../../core/network/ports/ports.ts'
import type { Context } from '../../core/platform/context.ts'
import { type CreateBody, type Fields, ownedFields, searchable, type UpdateBody, writable } from './fields.ts'
import { byFlag, bySpelling, exactly, narrowing, ownedNarrowing, spelled } from './filters.ts'
import {
  addressPairList,
  bindingProfile,
  byFixedIp,
  dhcpOptionEdits,
  fixedIpList,
  fixedIpQuery,
  withDhcpEdits,
} from './port-values.ts'
import type { ResourceType } from './resource.ts'
import { amend } from './revisions.ts'
import { tagList } from './tags.ts'

const VNIC_TYPES = [
  'normal',
  'direct',
  'direct-physical',
  'macvtap',
  'baremetal',
  'virtio-forwarder',
  'smart-nic',
  'vdpa',
  'remote-managed',
  'accelerator-direct',
  'accelerator-direct-physical',
]

const noGroups = v.pipe(listOf(v.unknown()), v.empty('must be empty, as Berth has no security groups'))

function vifType({ host, boundSegmentId }: PortView): string {
  if (host === '') return 'unbound'
  return boundSegmentId === null ? 'binding_failed' : 'ovs'
}

const fields = {
  ...ownedFields<PortView>((port) => port),
  tags: { show: (port) => port.tags, create: tagList },
  network_id: { show: (port) => port.networkId, create: uuid, required: true, ...searchable },
  mac_address: {
    show: (port) => port.mac,
    create: macAddress,
    update: v.nullable(macAddress),
    filter: bySpelling(macAddress),
    sort: true,
  },
  fixed_ips: {
    show: (port) => port.fixedIps.map(({ subnetId, address }) => ({ subnet_id: subnetId, ip_address: address })),
    ...writable(fixedIpList),
    filter: byFixedIp,
  },
  ip_allocation: { show: (port) => port.allocation, ...searchable },
  segment_id: { show: (port) => port.segmentId, filter: exactly },
  admin_state_up: { show: (port) => port.adminStateUp, ...writable(flag), filter: byFlag, sort: true },
  // ACTIVE would say that the port has been plugged into a switch, which Berth neither does nor hears of.
  status: { show: () => 'DOWN', ...searchable },
  device_id: { show: (port) => port.deviceId, ...writable(text), ...searchable },
  device_owner: { show: (port) => port.deviceOwner, ...writable(text), ...searchable },
  'binding:host_id': { show: (port) => port.host, admin: true, ...writable(v.nullable(text, '')), filter: exactly },
  'binding:vnic_type': { show: (port) => port.vnicType, ...writable(oneOf(VNIC_TYPES)), filter: exactly },
  'binding:profile': { show: (port) => port.profile, admin: true, ...writable(bindingProfile) },
  'binding:vif_type': { show: vifType, admin: true, filter: exactly },
  'binding:vif_details': { show: (port) => (vifType(port) === 'ovs' ? { connectivity: 'l2' } : {}), admin: true },
  extra_dhcp_opts: {
    show: (port) =>
      port.dhcpOptions.map(({ name, value, family }) => ({ opt_name: name, opt_value: value, ip_version: family })),
    ...writable(dhcpOptionEdits),
  },
  allowed_address_pairs: {
    show: (port) => port.addressPairs.map(({ address, mac }) => ({ ip_address: address, mac_address: mac })),
    ...writable(addressPairList),
  },
  security_groups: { show: () => [], ...writable(noGroups), filter: exactly },
} satisfies Fields<PortView>

type Body = UpdateBody<typeof fields>

function changeOf(body: Body): Omit<PortChange, 'mac'> {
  return {
    name: body.name,
    description: body.description,
    fixedIps: body.fixed_ips,
    adminStateUp: body.admin_state_up,
    deviceId: body.device_id,
    deviceOwner: body.device_owner,
    host: body['binding:host_id'],
    vnicType: body['binding:vnic_type'],
    profile: body['binding:profile'],
    addressPairs: body.allowed_address_pairs,
  }
}

function newPort(body: CreateBody<typeof fields>): NewPort {
  const { network_id: networkId, project_id: projectId, mac_address: mac, tags, extra_dhcp_opts: edits = [] } = body
  return { ...changeOf(body), networkId, projectId, mac, tags, dhcpOptions: withDhcpEdits([], edits) }
}

function update(ctx: Context, id: string, body: Body, revision?: number): Promise<PortView> {
  const change = { ...changeOf(body), mac: body.mac_address }
  const edits = body.extra_dhcp_opts
  if (!edits) return updatePort(ctx, id, change, revision)
  return amend(
    ctx,
    revision,
    () => getPort(ctx, id),
    (port) => updatePort(ctx, id, { ...change, dhcpOptions: withDhcpEdits(port.dhcpOptions, edits) }, port.revision),
  )
}

export const portResource: ResourceType<PortView, typeof fields> = {
  name: 'port',
  collection: 'ports',
  fields,
  idOf: (port) => port.id,
  list(ctx, query, walk) {
    const { ip_address: address, subnet_id: subnetId } = fixedIpQuery(query.getAll('fixed_ips'))
    const [networkId, host, deviceId] = ['network_id', 'binding:host_id', 'device_id'].map((key) =>
      narrowing(query, key),
    )
    const mac = narrowing(query, 'mac_address')?.map((value) => spelled(macAddress, value))
    return listPorts(ctx, { ...ownedNarrowing(query), networkId, host, deviceId, address, subnetId, mac }, walk)
  },
  get: (ctx, id) => getPort(ctx, id),
  create: (ctx, body) => createPort(ctx, newPort(body)),
  createMany: (ctx, bodies) => createPorts(ctx, bodies.map(newPort)),
  update,
  remove: deletePort,
  tags: { read: getPort, write: updatePort },
}
