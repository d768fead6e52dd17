import * as v from 'valibot'
import { IPV6_MODES, SEGMENT_TYPES } from '../../core/network/model.ts'

// A field table says how a field is computed, but not its type. These give the types of the four resources that
// programs use most, to the OpenAPI document and to the client. A test holds them to the tables.

const text = v.string()
const texts = v.array(text)
const optionalText = v.nullable(text)
const integer = v.pipe(v.number(), v.integer())
const family = v.picklist([4, 6])
const anyObject = v.record(text, v.unknown())
const ipv6Mode = v.nullable(v.picklist(IPV6_MODES))

const stored = { id: text, created_at: text, updated_at: text, revision_number: integer }
const owned = { ...stored, name: text, description: text, project_id: text, tenant_id: text, tags: texts }

const provider = v.object({
  'provider:network_type': v.nullable(v.picklist(SEGMENT_TYPES)),
  'provider:physical_network': optionalText,
  'provider:segmentation_id': v.nullable(integer),
})

export const ANSWERS = {
  network: v.object({
    ...owned,
    ...v.partial(provider).entries,
    admin_state_up: v.boolean(),
    status: text,
    shared: v.boolean(),
    'router:external': v.boolean(),
    mtu: integer,
    subnets: texts,
    l2_adjacency: v.pipe(v.boolean(), v.description('False on a routed network.')),
    segments: v.optional(v.array(provider)),
    availability_zone_hints: texts,
    availability_zones: texts,
    ipv4_address_scope: optionalText,
    ipv6_address_scope: optionalText,
  }),
  segment: v.object({
    ...stored,
    network_id: text,
    name: optionalText,
    description: optionalText,
    network_type: v.picklist(SEGMENT_TYPES),
    physical_network: optionalText,
    segmentation_id: v.nullable(integer),
    enable_dhcp: v.optional(v.boolean()),
  }),
  subnet: v.object({
    ...owned,
    network_id: text,
    segment_id: v.optional(optionalText),
    ip_version: family,
    cidr: text,
    subnetpool_id: optionalText,
    gateway_ip: optionalText,
    allocation_pools: v.array(v.object({ start: text, end: text })),
    enable_dhcp: v.boolean(),
    dns_nameservers: texts,
    host_routes: v.array(v.object({ destination: text, nexthop: text })),
    ipv6_ra_mode: ipv6Mode,
    ipv6_address_mode: ipv6Mode,
    service_types: texts,
  }),
  port: v.object({
    ...owned,
    network_id: text,
    mac_address: text,
    fixed_ips: v.array(v.object({ subnet_id: text, ip_address: text })),
    ip_allocation: v.picklist(['immediate', 'deferred', 'none']),
    segment_id: optionalText,
    admin_state_up: v.boolean(),
    status: text,
    device_id: text,
    device_owner: text,
    'binding:host_id': v.optional(text),
    'binding:vnic_type': text,
    'binding:profile': v.optional(anyObject),
    'binding:vif_type': v.optional(text),
    'binding:vif_details': v.optional(anyObject),
    extra_dhcp_opts: v.array(v.object({ opt_name: text, opt_value: text, ip_version: family })),
    allowed_address_pairs: v.array(v.object({ ip_address: text, mac_address: text })),
    security_groups: texts,
  }),
}

export type Answer<Name extends keyof typeof ANSWERS> = v.InferOutput<(typeof ANSWERS)[Name]>
