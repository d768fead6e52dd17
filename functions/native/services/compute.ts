import { computeRoutes } from '../../../contract/native/compute.ts'
import { joinPlumbing } from '../../../contract/native/feeds.ts'
import type * as wire from '../../../contract/native/plumbing.ts'
import type { TopicValues } from '../../../contract/native/sync.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import { formatAddress } from '../../../core/ip/address.ts'
import { netmask, prefix } from '../../../core/ip/prefix.ts'
import { bindVnics, projectVpn, setUpVnics, tearDownVnics } from '../../../core/services/compute/compute.ts'
import { networkInfo, type VnicInfo } from '../../../core/services/compute/network-info.ts'
import {
  type Gateway,
  type PlumbedSegment,
  type PlumbingPart,
  plumbingParts,
} from '../../../core/services/compute/plumbing.ts'
import type { VnicFilter } from '../../../core/services/compute/wiring.ts'
import { VPN_PRIVATE_PORT } from '../../../core/services/plugins/vlan.ts'
import { createVnic } from '../../../core/services/vnics/vnics.ts'
import { implement } from '../../http/endpoints.ts'
import { takePage } from '../../http/pager.ts'
import { vnicView } from '../../services/views.ts'

function filterView({ tap, mac, allowed, firewall }: VnicFilter): wire.VnicFilter {
  const sources = allowed?.map((source) => ({ mac_address: source.mac, address: source.address }))
  return { tap, mac_address: mac, allowed: sources ?? null, firewall }
}

function infoView(info: VnicInfo): DeepReadonly<wire.NetworkInfo> {
  const { vnic, network, v4, v6 } = info
  const block = v4 && prefix(v4.subnet.cidr)
  const subnets = [v4, v6].flatMap((addressing) => addressing?.subnet ?? [])
  const dns = subnets.flatMap((subnet) => subnet.dnsServers)
  return {
    vnic_id: vnic.id,
    name: vnic.name,
    network_id: network?.network.id ?? null,
    network_name: network?.network.name ?? null,
    cidr: v4?.subnet.cidr ?? null,
    cidr_v6: v6?.subnet.cidr ?? null,
    netmask: block ? formatAddress(netmask(block)) : null,
    netmask_v6: v6 ? String(prefix(v6.subnet.cidr).length) : null,
    gateway: v4?.subnet.gateway ?? null,
    gateway_v6: v6?.subnet.gateway ?? null,
    dhcp_server: info.dhcpServer,
    broadcast: block && block.length < 31 ? formatAddress({ family: 4, value: block.last }) : null,
    dns: dns.length > 0 ? dns : null,
    ra_server: v6 && v6.method !== 'static' ? v6.subnet.gateway : null,
    ip_address: v4?.address ?? null,
    address_v6: v6?.address ?? null,
    method: v4 ? (v4.method === 'static' ? 'static' : 'dhcp') : null,
    method_v6: v6?.method ?? null,
    routes: subnets.flatMap((subnet) => subnet.hostRoutes),
    mtu: network?.network.mtu ?? null,
    host: vnic.host,
    bridge: info.bridge,
    requires_file_injection: info.requiresFileInjection,
    ...filterView(info.filter),
  }
}

export function renderFloating({
  address,
  fixedAddress,
  bridge,
}: Gateway['floating'][number]): TopicValues['floating'] {
  return { address, fixed_address: fixedAddress, bridge }
}

function gatewayView({ addresses, snatCidr, floating, vpn }: Gateway): wire.PlumbedSegment['gateway'] {
  return {
    addresses,
    snat_cidr: snatCidr,
    floating: floating.map(renderFloating),
    vpn: vpn && {
      address: vpn.address,
      port: vpn.port,
      private_address: vpn.privateAddress,
      private_port: VPN_PRIVATE_PORT,
    },
  }
}

function segmentView({ network, segment, uplink, bridge, gateway, vnics }: PlumbedSegment): wire.PlumbedSegment {
  return {
    id: segment.id,
    network_id: segment.networkId,
    service: network.served.service,
    network_type: segment.type,
    physical_network: segment.physicalNetwork,
    segmentation_id: segment.segmentationId,
    mtu: network.network.mtu,
    uplink,
    bridge,
    gateway: gateway && gatewayView(gateway),
    vnics: vnics.map(({ vnic, filter }) => ({
      id: vnic.id,
      instance_id: vnic.instanceId,
      project_id: vnic.projectId,
      ...filterView(filter),
      security_groups: filter.groupIds ? [...filter.groupIds] : undefined,
    })),
  }
}

export function renderPlumbing({ segments, blockedTaps }: PlumbingPart): Omit<wire.Plumbing, 'host'> {
  return { segments: segments.map(segmentView), blocked_taps: blockedTaps }
}

export const computeEndpoints = implement(computeRoutes, {
  'POST /vnics': async ({ ctx, body }) => ({ vnic: vnicView(await createVnic(ctx, { projectId: body?.project_id })) }),
  'POST /vnics/bind': async ({ ctx, body }) => ({ vnics: (await bindVnics(ctx, body.vnic_ids)).map(vnicView) }),
  'GET /vnics/:id/network_info': async ({ ctx, params }) => ({
    network_info: infoView(await networkInfo(ctx, params.id)),
  }),
  'GET /projects/:project/vpn': async ({ ctx, params }) => {
    const vpn = await projectVpn(ctx, params.project)
    return { vpn: vpn && { address: vpn.address, port: vpn.port } }
  },
  'GET /hosts/:name/plumbing': async ({ ctx, params, query }) => {
    const parts = plumbingParts(ctx, params.name, query.after)
    const page = await takePage('parts', parts, {
      cursorOf: (part) => part.cursor,
      render: renderPlumbing,
      limit: query.limit,
    })
    return { ...joinPlumbing(params.name, page.parts), next: page.next }
  },
  'POST /hosts/:name/plumbing/setup': async ({ ctx, params, body }) => ({
    vnics: (await setUpVnics(ctx, params.name, body.vnic_ids)).map(vnicView),
  }),
  'POST /hosts/:name/plumbing/teardown': ({ ctx, params, body }) => tearDownVnics(ctx, params.name, body.vnic_ids),
})
