import * as v from 'valibot'
import { IPV6_MODES, SEGMENT_TYPES } from '../../core/network/model.ts'
import { bigCount } from '../values.ts'

export const TUNNEL_TYPES = ['vxlan', 'gre', 'geneve'] as const

const optionalText = v.nullable(v.string())
const family = v.picklist([4, 6])
const fixedIps = v.array(v.object({ subnet_id: v.string(), ip_address: v.string() }))

export const HostSchema = v.object({
  id: v.string(),
  name: v.string(),
  description: optionalText,
  bridge_mappings: v.record(v.string(), v.string()),
  tunnel_types: v.array(v.string()),
  tunnel_ip: optionalText,
  dhcp: v.boolean(),
  availability_zone: optionalText,
  enabled: v.pipe(v.boolean(), v.description('A disabled host keeps its mapping, but is offered to no scheduler.')),
  alive: v.pipe(v.boolean(), v.description('Whether it has reported lately. Only DHCP scheduling heeds this.')),
  reported_at: v.string(),
  created_at: v.string(),
  updated_at: v.string(),
})

export const PeerSchema = v.object({ name: v.string(), tunnel_ip: v.string(), tunnel_types: v.array(v.string()) })

export const SegmentSchema = v.object({
  id: v.string(),
  network_id: v.string(),
  name: optionalText,
  network_type: v.picklist(SEGMENT_TYPES),
  physical_network: optionalText,
  segmentation_id: v.nullable(v.number()),
})

const CountsSchema = v.object({
  total: v.pipe(bigCount, v.description('The size of the allocation pools.')),
  used: v.pipe(bigCount, v.description('Held by ports, in the pools or not, but for the reserved ones.')),
  reserved: v.pipe(bigCount, v.description('Held by DHCP servers.')),
  free: v.pipe(bigCount, v.description('In the pools and not held. It includes the resting ones.')),
  resting: v.pipe(bigCount, v.description('Released lately, and handed out only when nothing else is left.')),
})

const PlacedSegmentSchema = v.object({
  ...SegmentSchema.entries,
  inventory: v.pipe(
    v.object({ ipv4: CountsSchema, ipv6: CountsSchema }),
    v.description('On a network that is not routed, every segment shows the same addresses.'),
  ),
})

export const AggregateSchema = v.object({
  ...PlacedSegmentSchema.entries,
  hosts: v.array(v.string()),
  disabled_hosts: v.pipe(v.array(v.string()), v.description('Those of the hosts that are disabled.')),
})

export const CandidatesSchema = v.object({
  hosts: v.array(v.string()),
  segments: v.array(v.object({ ...PlacedSegmentSchema.entries, host_count: v.number() })),
})

const DhcpSubnetSchema = v.object({
  id: v.string(),
  ip_version: family,
  cidr: v.string(),
  gateway_ip: optionalText,
  dns_nameservers: v.array(v.string()),
  host_routes: v.array(v.object({ destination: v.string(), nexthop: v.string() })),
  ipv6_ra_mode: v.nullable(v.picklist(IPV6_MODES)),
  ipv6_address_mode: v.nullable(v.picklist(IPV6_MODES)),
})

const DhcpServerSchema = v.object({
  id: v.pipe(v.string(), v.description("The id of the server's port. It stays when the server moves to another host.")),
  network_id: v.string(),
  project_id: v.string(),
  mtu: v.number(),
  admin_state_up: v.boolean(),
  segment: SegmentSchema,
  port: v.object({ mac_address: v.string(), fixed_ips: fixedIps }),
  subnets: v.array(DhcpSubnetSchema),
  leases_version: v.pipe(v.string(), v.description('Leases read after this value was seen hold until it changes.')),
})

export const HostDhcpSchema = v.object({
  servers: v.array(DhcpServerSchema),
  metadata: v.nullable(v.object({ upstream: v.string(), shared_secret: optionalText })),
})

export const DhcpLeaseSchema = v.object({
  port_id: v.string(),
  mac_address: v.string(),
  fixed_ips: fixedIps,
  extra_dhcp_opts: v.array(v.object({ opt_name: v.string(), opt_value: v.string(), ip_version: family })),
  device_id: v.pipe(v.string(), v.description('The instance.')),
  device_owner: v.string(),
  project_id: v.string(),
})

export type HostView = v.InferOutput<typeof HostSchema>
export type TunnelPeer = v.InferOutput<typeof PeerSchema>
export type SegmentView = v.InferOutput<typeof SegmentSchema>
export type AddressCounts = v.InferOutput<typeof CountsSchema>
export type Aggregate = v.InferOutput<typeof AggregateSchema>
export type Candidates = v.InferOutput<typeof CandidatesSchema>
export type DhcpSubnet = v.InferOutput<typeof DhcpSubnetSchema>
export type DhcpServer = v.InferOutput<typeof DhcpServerSchema>
export type HostDhcp = v.InferOutput<typeof HostDhcpSchema>
export type DhcpLease = v.InferOutput<typeof DhcpLeaseSchema>
