import type * as v from 'valibot'
import { within } from '../../../contract/manila/microversions.ts'
import type { shareNetworkRoutes } from '../../../contract/manila/resources/share-networks.ts'
import type { SubnetSchema } from '../../../contract/manila/resources/share-subnets.ts'
import * as networks from '../../../core/share/networks/networks.ts'
import { getSecurityService } from '../../../core/share/networks/security-services.ts'
import * as subnets from '../../../core/share/networks/subnets.ts'
import type { Call, Handlers } from '../dialect.ts'
import { listedProject } from '../input.ts'

type NetworkHandlers = Handlers<typeof shareNetworkRoutes>
type Checked = Awaited<ReturnType<NetworkHandlers['POST /share-networks/:id/action add_security_service_check']>>

const list: NetworkHandlers['GET /share-networks'] = (call) => () =>
  networks.listShareNetworks(call.ctx, { projectId: listedProject(call), name: call.query.name })

function toSubnetSpec(sent: v.InferOutput<typeof SubnetSchema>): subnets.SubnetSpec {
  return { zone: sent.availability_zone, neutronNetId: sent.neutron_net_id, neutronSubnetId: sent.neutron_subnet_id }
}

async function checkServices({ ctx, id }: Call, current: string | null, next: string): Promise<Checked> {
  const network = await networks.getShareNetwork(ctx, id)
  await Promise.all([current ?? next, next].map((serviceId) => getSecurityService(ctx, serviceId)))
  const operation = current ? 'update_security_service' : 'add_security_service'
  const asked = { operation, current_security_service: current, new_security_service: next }
  return { compatible: !network.hasServers, requested_operation: asked }
}

export const shareNetworkHandlers: NetworkHandlers = {
  'GET /share-networks': list,
  'GET /share-networks/detail': list,
  'GET /share-networks/:id': ({ ctx, id }) => networks.getShareNetwork(ctx, id),
  'POST /share-networks': ({ ctx, body }) => {
    const { name, description, is_public: shared, created_at: createdAt, cidr, gateway, mtu } = body
    const { ip_version: family, network_type: networkType, segmentation_id: segmentationId } = body
    const link = { cidr, gateway, mtu, family, networkType, segmentationId }
    return networks.createShareNetwork(ctx, { ...toSubnetSpec(body), name, description, shared, createdAt, link })
  },
  'PUT /share-networks/:id': ({ ctx, id, body }) =>
    networks.updateShareNetwork(ctx, id, {
      name: body.name,
      description: body.description,
      shared: body.is_public,
      neutronNetId: body.neutron_net_id === '' ? null : body.neutron_net_id,
      neutronSubnetId: body.neutron_subnet_id === '' ? null : body.neutron_subnet_id,
    }),
  'DELETE /share-networks/:id': ({ ctx, id }) => networks.deleteShareNetwork(ctx, id),
  'POST /share-networks/:id/action reset_status': ({ ctx, id, body }) =>
    networks.resetShareNetworkStatus(ctx, id, body.status),
  'POST /share-networks/:id/action add_security_service': ({ ctx, id, body }) =>
    networks.addSecurityService(ctx, id, body.security_service_id),
  'POST /share-networks/:id/action remove_security_service': ({ ctx, id, body }) =>
    networks.removeSecurityService(ctx, id, body.security_service_id),
  'POST /share-networks/:id/action update_security_service': ({ ctx, id, body }) =>
    networks.swapSecurityService(ctx, id, body.current_service_id, body.new_service_id),
  'POST /share-networks/:id/action add_security_service_check': (call) =>
    checkServices(call, null, call.body.security_service_id),
  'POST /share-networks/:id/action update_security_service_check': (call) =>
    checkServices(call, call.body.current_service_id, call.body.new_service_id),

  'GET /share-networks/:id/subnets': async ({ ctx, id }) => {
    const network = await networks.getShareNetwork(ctx, id)
    return network.subnets.map((subnet) => ({ ...subnet, network }))
  },
  'GET /share-networks/:id/subnets/:item': async ({ ctx, id, item }) => {
    const { subnet, network } = await subnets.getShareSubnet(ctx, id, item)
    return { ...subnet, network }
  },
  'POST /share-networks/:id/subnets': async ({ ctx, id, body, version }) => {
    const several = within(version, { since: '2.70' })
    const { subnet, network } = await subnets.addShareSubnet(ctx, id, toSubnetSpec(body), { several })
    return { ...subnet, network }
  },
  'DELETE /share-networks/:id/subnets/:item': ({ ctx, id, item }) => subnets.deleteShareSubnet(ctx, id, item),
  'POST /share-networks/:id/action share_network_subnet_create_check': async ({ ctx, id, body, admin }) => {
    const { compatible, hosts } = await subnets.checkShareSubnet(ctx, id, toSubnetSpec(body))
    return { compatible, ...(admin && { hosts_check_result: hosts }) }
  },
}
