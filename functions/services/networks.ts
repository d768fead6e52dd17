import { type BLOCK_FIELDS, NETWORK_FIELDS } from '../../contract/services/fields.ts'
import { isAdmin } from '../../core/platform/access.ts'
import { refusal } from '../../core/platform/errors.ts'
import {
  deleteServiceNetwork,
  getServiceNetwork,
  networksOf,
  updateServiceNetwork,
} from '../../core/services/networks/networks.ts'
import type { NetworkRequest } from '../../core/services/networks/request.ts'
import type { Values } from '../../core/services/plugin.ts'
import { createBuiltInNetwork } from '../../core/services/plugins/built-in.ts'
import { listRoute, serviceRoute } from './route.ts'
import { networkView } from './views.ts'

export function blockOf(body: Values<typeof BLOCK_FIELDS>): NetworkRequest {
  const { name, cidr, gateway, vlan, first_address: start, last_address: end } = body
  if (!start !== !end) throw refusal('invalid', `${start ?? end} is half a range. Give first_address and last_address.`)
  const range = start && end ? { start, end } : undefined
  return { name, cidr, gateway, vlan, range, physicalNetwork: body.physical_network }
}

export const networkRoutes = [
  listRoute(
    'networks',
    async function* ({ context, service, projectId }, named, { after = '' }) {
      const found = await networksOf(context, service.name, isAdmin(context) ? named : projectId)
      yield* found
        .map(networkView)
        .filter(({ id }) => id > after)
        .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    },
    (views) => views,
  ),
  serviceRoute({
    method: 'GET',
    path: '/networks/:id',
    role: 'reader',
    handle: async ({ context, service }, { params: { id = '' } }) => ({
      network: networkView(await getServiceNetwork(context, service, id)),
    }),
  }),
  serviceRoute({
    method: 'PUT',
    path: '/networks/:id',
    role: 'admin',
    body: {
      name: 'network',
      fields: { gateway_host: { type: 'text', nullable: true }, firewall: { type: 'boolean' } },
    },
    async handle({ context, service }, { params: { id = '' }, body }) {
      const change = { gatewayHost: body.gateway_host, firewall: body.firewall }
      return { network: networkView(await updateServiceNetwork(context, service, id, change)) }
    },
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/networks/:id',
    role: 'admin',
    handle: ({ context, service }, { params: { id = '' } }) => deleteServiceNetwork(context, service, id),
  }),
]

export const builtInNetworkRoutes = [
  serviceRoute({
    method: 'POST',
    path: '/networks',
    role: 'admin',
    body: { name: 'network', fields: NETWORK_FIELDS },
    async handle({ context, service, projectId }, { body }) {
      const created = await createBuiltInNetwork(context, service, projectId, {
        ...blockOf(body),
        cidrV6: body.cidr_v6,
        gatewayV6: body.gateway_v6,
        dns: body.dns,
        mtu: body.mtu,
        dhcp: body.dhcp,
        dhcpServer: body.dhcp_server,
        firewall: body.firewall,
        gatewayHost: body.gateway_host,
        vpnAddress: body.vpn_address,
        vpnPort: body.vpn_port,
      })
      return { network: networkView(created) }
    },
  }),
]
