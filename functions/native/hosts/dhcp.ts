import * as v from 'valibot'
import { type DhcpLease, type DhcpServer, HostDhcpSchema, LeaseSchema } from '../../../contract/native/dhcp.ts'
import { listDhcpServers, listLeases, metadataProxy, type DhcpServer as Server } from '../../../core/dhcp/feed.ts'
import type { FixedIp, Port } from '../../../core/network/model.ts'
import { next, PageQuery, takePage } from '../hosts-paging.ts'
import { type Frozen, type Route, route } from '../route.ts'
import { renderSegment } from './render.ts'

// Without a limit of the caller's, these keep a page well within a request's time.
const SERVERS_PER_PAGE = 200
const LEASES_PER_PAGE = 2000

export const dhcpRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/hosts/:name/dhcp',
      summary: 'List the DHCP servers that a host should run',
      query: PageQuery,
      response: v.object({ ...HostDhcpSchema.entries, next }),
    },
    async ({ ctx, params, query: { after, limit = SERVERS_PER_PAGE } }) => {
      const servers = listDhcpServers(ctx, params.name, after)
      const page = await takePage(servers, (server) => server.groupId, renderServer, limit)
      const proxy = page.items.length > 0 ? await metadataProxy(ctx) : null
      const metadata = proxy && { upstream: proxy.upstream, shared_secret: proxy.sharedSecret }
      return { servers: page.items, metadata, next: page.next }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/hosts/:name/dhcp/:id/leases',
      summary: "List the ports that one of a host's DHCP servers answers",
      query: PageQuery,
      response: v.object({ leases: v.array(LeaseSchema), next }),
    },
    async ({ ctx, params, query: { after, limit = LEASES_PER_PAGE } }) => {
      const ports = listLeases(ctx, params.name, params.id, { after, pageSize: Math.min(limit + 1, 500) })
      const page = await takePage(ports, (port) => port.id, renderLease, limit)
      return { leases: page.items, next: page.next }
    },
  ),
]

function renderServer({ network, segment, port, subnets, leasesVersion }: Server): Frozen<DhcpServer> {
  return {
    id: port.id,
    network_id: network.id,
    project_id: network.projectId,
    mtu: network.mtu,
    admin_state_up: network.adminStateUp,
    segment: renderSegment(segment),
    port: { mac_address: port.mac, fixed_ips: port.fixedIps.map(renderFixedIp) },
    subnets: subnets.map((subnet) => ({
      id: subnet.id,
      ip_version: subnet.family,
      cidr: subnet.cidr,
      gateway_ip: subnet.gateway,
      dns_nameservers: subnet.dnsServers,
      host_routes: subnet.hostRoutes,
      ipv6_ra_mode: subnet.ipv6RaMode,
      ipv6_address_mode: subnet.ipv6AddressMode,
    })),
    leases_version: leasesVersion,
  }
}

function renderLease(port: Port): DhcpLease {
  return {
    port_id: port.id,
    mac_address: port.mac,
    fixed_ips: port.fixedIps.map(renderFixedIp),
    extra_dhcp_opts: port.dhcpOptions.map(({ name, value, family }) => ({
      opt_name: name,
      opt_value: value,
      ip_version: family,
    })),
    device_id: port.deviceId,
    device_owner: port.deviceOwner,
    project_id: port.projectId,
  }
}

function renderFixedIp({ subnetId, address }: FixedIp): DhcpLease['fixed_ips'][number] {
  return { subnet_id: subnetId, ip_address: address }
}
