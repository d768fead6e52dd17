import * as v from 'valibot'
import { family, flag, integerFrom, listOf, objectOf, oneOf, setOf, text, uuid } from '../../contract/neutron/values.ts'
import { cidr, ipAddress } from '../../contract/values.ts'
import { IPV6_MODES } from '../../core/network/model.ts'
import {
  createSubnet,
  createSubnets,
  deleteSubnet,
  getSubnet,
  listSubnets,
  type NewSubnet,
  type SubnetChange,
  type SubnetView,
  updateSubnet,
} from '../../core/network/subnets/subnets.ts'
import { badRequest } from './errors.ts'
import { type CreateBody, type Fields, ownedFields, searchable, type UpdateBody, writable } from './fields.ts'
import { byFlag, byNumber, bySpelling, narrowing, ownedNarrowing } from './filters.ts'
import type { ResourceType } from './resource.ts'

const MOST_SERVICE_TYPES = 32

const ipv6Mode = v.nullable(oneOf(IPV6_MODES))
const serviceType = v.pipe(text, v.regex(/^\w+:/, 'must be a device owner, such as compute:nova'))

const fields = {
  ...ownedFields<SubnetView>((subnet) => subnet),
  network_id: { show: (subnet) => subnet.networkId, create: uuid, required: true, ...searchable },
  segment_id: { show: (subnet) => subnet.segmentId, admin: true, ...writable(v.nullable(uuid)), ...searchable },
  ip_version: { show: (subnet) => subnet.family, create: family, required: true, filter: byNumber, sort: true },
  cidr: { show: (subnet) => subnet.cidr, create: v.nullable(cidr), filter: bySpelling(cidr), sort: true },
  subnetpool_id: { show: (subnet) => subnet.subnetPoolId, create: v.nullable(uuid), ...searchable },
  use_default_subnetpool: { hidden: true, create: flag },
  prefixlen: { hidden: true, create: integerFrom(0, 128) },
  gateway_ip: {
    show: (subnet) => subnet.gateway,
    ...writable(v.nullable(ipAddress)),
    filter: bySpelling(ipAddress),
    sort: true,
  },
  allocation_pools: {
    show: (subnet) => subnet.pools,
    ...writable(listOf(objectOf({ start: ipAddress, end: ipAddress }))),
  },
  enable_dhcp: { show: (subnet) => subnet.dhcp, ...writable(flag), filter: byFlag, sort: true },
  dns_nameservers: { show: (subnet) => subnet.dnsServers, ...writable(setOf(ipAddress)) },
  host_routes: {
    show: (subnet) => subnet.hostRoutes,
    ...writable(setOf(objectOf({ destination: cidr, nexthop: ipAddress }))),
  },
  ipv6_ra_mode: { show: (subnet) => subnet.ipv6RaMode, create: ipv6Mode, ...searchable },
  ipv6_address_mode: { show: (subnet) => subnet.ipv6AddressMode, create: ipv6Mode, ...searchable },
  service_types: { show: (subnet) => subnet.serviceTypes, ...writable(setOf(serviceType, MOST_SERVICE_TYPES)) },
  shared: { show: (subnet) => subnet.shared, hidden: true, filter: byFlag },
} satisfies Fields<SubnetView>

function changeOf(body: UpdateBody<typeof fields>): SubnetChange {
  return {
    name: body.name,
    description: body.description,
    segmentId: body.segment_id,
    gateway: body.gateway_ip,
    pools: body.allocation_pools,
    dhcp: body.enable_dhcp,
    dnsServers: body.dns_nameservers,
    hostRoutes: body.host_routes,
    serviceTypes: body.service_types,
  }
}

function newSubnet(body: CreateBody<typeof fields>): NewSubnet {
  if (body.subnetpool_id && body.use_default_subnetpool) {
    throw badRequest('Give subnetpool_id or use_default_subnetpool, not both.', 'BadRequest')
  }
  const subnetPoolId = body.use_default_subnetpool ? 'default' : (body.subnetpool_id ?? undefined)
  if (body.cidr && body.prefixlen !== undefined) throw badRequest('Give cidr or prefixlen, not both.', 'BadRequest')
  if (!body.cidr && !subnetPoolId)
    throw badRequest('A subnet needs a cidr, or a subnet pool to take one from.', 'BadRequest')
  return {
    ...changeOf(body),
    networkId: body.network_id,
    projectId: body.project_id,
    family: body.ip_version,
    cidr: body.cidr ?? undefined,
    prefixLength: body.prefixlen,
    subnetPoolId,
    pools: body.allocation_pools?.length ? body.allocation_pools : undefined,
    ipv6RaMode: body.ipv6_ra_mode,
    ipv6AddressMode: body.ipv6_address_mode,
  }
}

export const subnetResource: ResourceType<SubnetView, typeof fields> = {
  name: 'subnet',
  collection: 'subnets',
  fields,
  idOf: (subnet) => subnet.id,
  list: (ctx, query, walk) =>
    listSubnets(ctx, { ...ownedNarrowing(query), networkId: narrowing(query, 'network_id') }, walk),
  get: (ctx, id) => getSubnet(ctx, id),
  create: (ctx, body) => createSubnet(ctx, newSubnet(body)),
  createMany: (ctx, bodies) => createSubnets(ctx, bodies.map(newSubnet)),
  update: (ctx, id, body, revision) => updateSubnet(ctx, id, changeOf(body), revision),
  remove: deleteSubnet,
  tags: { read: getSubnet, write: updateSubnet },
}
