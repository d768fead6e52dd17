import * as v from 'valibot'
import { IPV6_MODES } from '../../core/network/model.ts'
import type { SubnetView } from '../../core/network/subnets/view.ts'
import * as saved from '../inventory/values.ts'
import { cidr, ipAddress } from '../values.ts'
import { type Fields, ownedFields, searchable, searchableNumber, strings, writable } from './fields.ts'
import { byFlag, bySpelling } from './filters.ts'
import { defineResource } from './resource.ts'
import { family, flag, integerFrom, listOf, objectOf, oneOf, setOf, text, uuid } from './values.ts'

const MOST_SERVICE_TYPES = 32

const serviceType = v.pipe(text, v.regex(/^\w+:/, 'must be a device owner, such as compute:nova'))
const pool = { start: ipAddress, end: ipAddress }
const route = { destination: cidr, nexthop: ipAddress }
const event = true
const ipv6Mode = {
  create: v.nullable(oneOf(IPV6_MODES)),
  ...searchable,
  event,
  record: saved.orNull(v.picklist(IPV6_MODES)),
} as const

const fields = {
  ...ownedFields,
  network_id: { stored: 'networkId', create: uuid, required: true, ...searchable, event, record: uuid },
  segment_id: {
    stored: 'segmentId',
    admin: true,
    ...writable(v.nullable(uuid)),
    ...searchable,
    record: saved.orNull(uuid),
  },
  ip_version: { stored: 'family', create: family, required: true, ...searchableNumber, event },
  cidr: {
    stored: 'cidr',
    type: cidr,
    create: v.nullable(cidr),
    filter: bySpelling(cidr),
    sort: true,
    event,
    record: cidr,
  },
  subnetpool_id: { stored: 'subnetPoolId', create: v.nullable(uuid), ...searchable, event, record: saved.orNull(uuid) },
  use_default_subnetpool: { hidden: true, create: flag },
  prefixlen: { hidden: true, create: integerFrom(0, 128) },
  gateway_ip: {
    stored: 'gateway',
    ...writable(v.nullable(ipAddress)),
    filter: bySpelling(ipAddress),
    sort: true,
    event,
    record: saved.orNull(ipAddress),
  },
  allocation_pools: {
    stored: 'pools',
    ...writable(listOf(objectOf(pool))),
    event,
    record: v.optional(saved.list(v.strictObject(pool), 256)),
  },
  enable_dhcp: { stored: 'dhcp', ...writable(flag), filter: byFlag, sort: true, event, record: saved.no },
  dns_nameservers: { stored: 'dnsServers', ...writable(setOf(ipAddress)), event, record: saved.some(ipAddress, 5) },
  host_routes: {
    stored: 'hostRoutes',
    ...writable(setOf(objectOf(route))),
    event,
    record: saved.some(v.strictObject(route), 20),
  },
  ipv6_ra_mode: { stored: 'ipv6RaMode', ...ipv6Mode },
  ipv6_address_mode: { stored: 'ipv6AddressMode', ...ipv6Mode },
  service_types: {
    stored: 'serviceTypes',
    type: strings,
    ...writable(setOf(serviceType, MOST_SERVICE_TYPES)),
    event,
    record: saved.some(saved.text, 255),
  },
  // Berth's own, and changed under /v1. It is shown only where it is set.
  drained: {
    stored: 'drained',
    show: ({ drained }) => drained || undefined,
    type: v.optional(flag),
    event,
    record: saved.no,
  },
  shared: { show: (subnet) => subnet.shared, hidden: true, filter: byFlag },
} satisfies Fields<SubnetView>

export const subnet = defineResource({ name: 'subnet', fields, verbs: ['create', 'bulk', 'update', 'delete', 'tags'] })
