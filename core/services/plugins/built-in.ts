import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { createServiceNetwork } from '../networks/create.ts'
import type { ServedNetwork } from '../networks/networks.ts'
import { type NetworkRequest, specFor } from '../networks/request.ts'
import type { NetworkService } from '../plugin.ts'
import { serviceSettings } from '../settings.ts'
import { createVlanNetwork, vlanNetworksOf } from './vlan.ts'

export const flat: NetworkService = {
  plugin: 'network-service',
  name: 'flat',
  aliases: ['nova.network.flat'],
  summary: 'Shared networks. Addresses are written into each instance, and routing is left to the site.',
  agent: { requiresFileInjection: true },
}

export const flatDhcp: NetworkService = {
  plugin: 'network-service',
  name: 'flat_dhcp',
  aliases: ['nova.network.flat_dhcp'],
  summary: 'Shared networks with DHCP, NAT and floating addresses.',
  agent: { requiresFileInjection: false },
  service: { dhcp: true, gateway: true },
}

export const vlan: NetworkService = {
  ...flatDhcp,
  name: 'vlan',
  aliases: ['nova.network.vlan'],
  summary: 'A VLAN, a subnet and a VPN endpoint for each project, with DHCP, NAT and floating addresses.',
  agent: {
    requiresFileInjection: false,
    networks: async (kit) => (await vlanNetworksOf(kit)).map(({ network }) => network.id),
    vpn: async (kit) => (await vlanNetworksOf(kit)).find(({ served }) => served.vpn)?.served.vpn ?? null,
  },
}

export const BUILT_IN: readonly NetworkService[] = [flat, flatDhcp, vlan]

/** An admin's new network: one for `projectId` under `vlan`, and one for all projects under the other two. */
export async function createBuiltInNetwork(
  ctx: Context,
  service: NetworkService,
  projectId: string,
  request: NetworkRequest,
): Promise<ServedNetwork> {
  requireRole(ctx, 'admin', 'Creating a network of a service')
  const create = service === vlan ? createVlanNetwork : createSharedNetwork
  return create(ctx, service, projectId, request)
}

async function createSharedNetwork(
  ctx: Context,
  service: NetworkService,
  projectId: string,
  request: NetworkRequest,
): Promise<ServedNetwork> {
  if (!request.cidr && !request.cidrV6) {
    throw refusal('invalid', `A network of ${service.name} needs addresses. Give it an IPv4 or an IPv6 CIDR.`)
  }
  if (request.vpnAddress || request.vpnPort !== undefined) {
    throw refusal('invalid', `Networks of ${service.name} have no VPN endpoint. Leave it out, or use vlan.`)
  }
  const spec = specFor(request, await serviceSettings.read(ctx))
  return createServiceNetwork(ctx, service, projectId, () => ({ ...spec, shared: true }))
}
