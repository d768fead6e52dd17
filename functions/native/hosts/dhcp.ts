import pMap from 'p-map'
import { type DhcpLease, dhcpRoutes } from '../../../contract/native/dhcp.ts'
import type { TopicValues } from '../../../contract/native/sync.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import {
  listDhcpServers,
  listLeases,
  type MetadataProxy,
  metadataProxy,
  type DhcpServer as Server,
} from '../../../core/dhcp/feed.ts'
import { leasesVersion } from '../../../core/dhcp/lease-versions.ts'
import type { FixedIp, Port } from '../../../core/network/model.ts'
import { FAN_OUT } from '../../../core/platform/store/read.ts'
import { implement } from '../../http/endpoints.ts'
import { byId, takePage } from '../../http/pager.ts'
import { renderSegment } from './render.ts'

// Without a limit of the caller's, these keep a page well within a request's time.
const SERVERS_PER_PAGE = 200
const LEASES_PER_PAGE = 2000

export const dhcpEndpoints = implement(dhcpRoutes, {
  'GET /hosts/:name/dhcp': async ({ ctx, params, query: { after, limit = SERVERS_PER_PAGE } }) => {
    const servers = listDhcpServers(ctx, params.name, after)
    const page = await takePage('servers', servers, { cursorOf: ({ groupId }) => groupId, render: renderServer, limit })
    const versioned = await pMap(
      page.servers,
      async (server) => ({ ...server, leases_version: await leasesVersion(ctx, server.subnets.map(byId)) }),
      { concurrency: FAN_OUT },
    )
    const proxy = page.servers.length > 0 ? await metadataProxy(ctx) : null
    return { servers: versioned, metadata: proxy && renderMetadata(proxy), next: page.next }
  },
  'GET /hosts/:name/dhcp/:id/leases': async ({ ctx, params, query: { after, limit = LEASES_PER_PAGE } }) => {
    const ports = listLeases(ctx, params.name, params.id, { after, pageSize: Math.min(limit + 1, 500) })
    return takePage('leases', ports, { cursorOf: byId, render: renderLease, limit })
  },
})

export function renderMetadata({ upstream, sharedSecret }: MetadataProxy): TopicValues['metadata'] {
  return { upstream, shared_secret: sharedSecret }
}

export function renderServer({
  network,
  segment,
  port,
  subnets,
  dnsDomain,
}: Server): DeepReadonly<TopicValues['dhcp']> {
  return {
    id: port.id,
    network_id: network.id,
    project_id: network.projectId,
    mtu: network.mtu,
    admin_state_up: network.adminStateUp,
    dns_domain: dnsDomain,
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
  }
}

export function renderLease(port: Port): DhcpLease {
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
    dns_name: port.dnsName,
    dns_domain: port.dnsDomain,
    project_id: port.projectId,
  }
}

function renderFixedIp({ subnetId, address }: FixedIp): DhcpLease['fixed_ips'][number] {
  return { subnet_id: subnetId, ip_address: address }
}
