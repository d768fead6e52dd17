import * as v from 'valibot'
import { IPV6_MODES } from '../../core/network/model.ts'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { described, optionalText } from '../values.ts'
import { hostRouteList, SegmentSchema } from './segment.ts'

const family = v.picklist([4, 6])
const fixedIps = v.array(v.object({ subnet_id: v.string(), ip_address: v.string() }))

const SubnetSchema = v.object({
  id: v.string(),
  ip_version: family,
  cidr: v.string(),
  gateway_ip: optionalText,
  dns_nameservers: v.array(v.string()),
  host_routes: hostRouteList,
  ipv6_ra_mode: v.nullable(v.picklist(IPV6_MODES)),
  ipv6_address_mode: v.nullable(v.picklist(IPV6_MODES)),
})

const ServerSchema = v.object({
  id: described(v.string(), "The id of the server's port. It stays when the server moves to another host."),
  network_id: v.string(),
  project_id: v.string(),
  mtu: v.number(),
  admin_state_up: v.boolean(),
  dns_domain: described(v.optional(v.string()), 'For ports that have none. Empty, or with its final dot.'),
  segment: SegmentSchema,
  port: v.object({ mac_address: v.string(), fixed_ips: fixedIps }),
  subnets: v.array(SubnetSchema),
  leases_version: described(v.string(), 'Leases read after this value was seen hold until it changes.'),
})

const HostDhcpSchema = v.object({
  servers: v.array(ServerSchema),
  metadata: v.nullable(v.object({ upstream: v.string(), shared_secret: optionalText })),
})

const LeaseSchema = v.object({
  port_id: v.string(),
  mac_address: v.string(),
  fixed_ips: fixedIps,
  extra_dhcp_opts: v.array(v.object({ opt_name: v.string(), opt_value: v.string(), ip_version: family })),
  device_id: described(v.string(), 'The instance.'),
  device_owner: v.string(),
  dns_name: v.optional(v.string()),
  dns_domain: v.optional(v.string()),
  project_id: v.string(),
})

export type DhcpSubnet = v.InferOutput<typeof SubnetSchema>
export type DhcpServer = v.InferOutput<typeof ServerSchema>
export type HostDhcp = v.InferOutput<typeof HostDhcpSchema>
export type DhcpLease = v.InferOutput<typeof LeaseSchema>

export const dhcpRoutes = {
  'GET /hosts/:name/dhcp': {
    summary: 'List the DHCP servers that a host should run',
    query: PageQuery,
    answer: v.object({ ...HostDhcpSchema.entries, next }),
  },
  'GET /hosts/:name/dhcp/:id/leases': {
    summary: "List the ports that one of a host's DHCP servers answers",
    query: PageQuery,
    answer: v.object({ leases: v.array(LeaseSchema), next }),
  },
} satisfies Routes
