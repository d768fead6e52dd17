import * as v from 'valibot'
import { described, optionalText } from '../values.ts'
import { hostRouteList, layer2 } from './segment.ts'

export const SourceSchema = v.object({
  mac_address: v.string(),
  address: described(v.string(), 'An address or a CIDR.'),
})

export const SecurityGroupIdsSchema = described(
  v.nullable(v.array(v.string())),
  'Null if no groups apply. With an empty list only DHCP and neighbour discovery pass.',
)

/** What one VNIC may send. */
const VnicFilterSchema = v.object({
  tap: described(v.string(), 'The name of the tap device that the hypervisor makes for the VNIC.'),
  mac_address: v.string(),
  allowed: described(
    v.nullable(v.array(SourceSchema)),
    'The sources that the VNIC may use. Null on a network without addresses, where only its MAC is checked.',
  ),
  firewall: described(v.boolean(), 'False when the network leaves filtering to something else.'),
})

const GatewaySchema = v.object({
  addresses: described(v.array(v.string()), 'To put on the bridge, each with its prefix length.'),
  snat_cidr: described(
    optionalText,
    'Traffic from this IPv4 block to anywhere else leaves with the address of the host.',
  ),
  floating: v.array(
    v.object({
      address: v.string(),
      fixed_address: v.string(),
      bridge: described(optionalText, 'Where to answer for the address. Null if it must be routed to the host.'),
    }),
  ),
  vpn: described(
    v.nullable(
      v.object({ address: v.string(), port: v.number(), private_address: v.string(), private_port: v.number() }),
    ),
    'UDP to forward to the VPN server of the project.',
  ),
})

const PlumbedSegmentSchema = v.object({
  id: v.string(),
  network_id: v.string(),
  service: v.string(),
  ...layer2,
  mtu: v.number(),
  uplink: described(optionalText, 'The bridge that the host maps to the physical network. Null for a tunnel.'),
  bridge: described(
    v.string(),
    'The bridge that VNICs join: the uplink itself for a flat segment, else one that the agent makes.',
  ),
  gateway: described(v.nullable(GatewaySchema), 'Set on the one host that routes for the network.'),
  vnics: v.array(
    v.object({
      id: v.string(),
      instance_id: optionalText,
      project_id: v.string(),
      ...VnicFilterSchema.entries,
      security_groups: v.optional(SecurityGroupIdsSchema),
    }),
  ),
})

/** All that a compute host should have for its VNICs, and for the networks whose gateway it is. */
export const PlumbingSchema = v.object({
  host: v.string(),
  segments: v.array(PlumbedSegmentSchema),
  blocked_taps: described(v.array(v.string()), 'Of VNICs whose port is gone or down. They may send nothing.'),
})

/** What an instance and its hypervisor need to know of one VNIC. A field that does not apply is null. */
export const NetworkInfoSchema = v.object({
  vnic_id: v.string(),
  name: v.string(),
  network_id: optionalText,
  network_name: optionalText,
  cidr: optionalText,
  cidr_v6: optionalText,
  netmask: optionalText,
  netmask_v6: described(optionalText, 'The prefix length, as ifupdown takes it.'),
  gateway: optionalText,
  gateway_v6: optionalText,
  dhcp_server: optionalText,
  broadcast: optionalText,
  dns: v.nullable(v.array(v.string())),
  ra_server: optionalText,
  ip_address: optionalText,
  address_v6: optionalText,
  method: described(v.nullable(v.picklist(['static', 'dhcp'])), 'How the instance gets its IPv4 address.'),
  method_v6: v.nullable(v.picklist(['static', 'dhcp', 'auto'])),
  routes: hostRouteList,
  mtu: v.nullable(v.number()),
  host: optionalText,
  bridge: described(optionalText, 'Null until the VNIC is set up on a host.'),
  requires_file_injection: v.boolean(),
  ...VnicFilterSchema.entries,
})

export type VnicFilter = v.InferOutput<typeof VnicFilterSchema>
export type Plumbing = v.InferOutput<typeof PlumbingSchema>
export type PlumbedSegment = v.InferOutput<typeof PlumbedSegmentSchema>
export type NetworkInfo = v.InferOutput<typeof NetworkInfoSchema>
