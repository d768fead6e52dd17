import * as v from 'valibot'
import { isAdmin } from '../../../core/platform/access.ts'
import type { ShareNetwork, ShareSubnet } from '../../../core/share/model.ts'
import { getShareNetwork } from '../../../core/share/networks/networks.ts'
import {
  addShareSubnet,
  checkShareSubnet,
  deleteShareSubnet,
  getShareSubnet,
  type SubnetInNetwork,
  type SubnetSpec,
} from '../../../core/share/networks/subnets.ts'
import { createdAt, type Fields, render, timestamp } from '../fields.ts'
import { readBody, readWrapped, reference } from '../input.ts'
import { within } from '../microversions.ts'
import { action, type Call, type Route, route } from '../route.ts'

/** Until 2.50 a share network shows these of its default subnet as its own. */
export const linkFields = {
  neutron_net_id: (subnet) => subnet.neutronNetId,
  neutron_subnet_id: (subnet) => subnet.neutronSubnetId,
  network_type: (subnet) => subnet.link?.networkType ?? null,
  segmentation_id: (subnet) => subnet.link?.segmentationId ?? null,
  cidr: (subnet) => subnet.link?.cidr ?? null,
  ip_version: (subnet) => subnet.link?.family ?? null,
  gateway: (subnet) => subnet.link?.gateway ?? null,
  mtu: (subnet) => subnet.link?.mtu ?? null,
} satisfies Fields<ShareSubnet>

export const subnetFields: Fields<ShareSubnet> = {
  id: (subnet) => subnet.id,
  availability_zone: (subnet) => subnet.zone,
  ...linkFields,
  created_at: createdAt,
  updated_at: (subnet) => timestamp(subnet.updatedAt > subnet.createdAt ? subnet.updatedAt : null),
}

function inNetwork(call: Call, network: ShareNetwork, subnet: ShareSubnet): object {
  return { ...render(call, subnetFields, subnet), share_network_id: network.id, share_network_name: network.name }
}

function show(call: Call, { network, subnet }: SubnetInNetwork): object {
  return { share_network_subnet: inNetwork(call, network, subnet) }
}

export const subnetSent = v.object({
  availability_zone: reference,
  neutron_net_id: reference,
  neutron_subnet_id: reference,
})

export function toSubnetSpec(sent: v.InferOutput<typeof subnetSent>): SubnetSpec {
  return { zone: sent.availability_zone, neutronNetId: sent.neutron_net_id, neutronSubnetId: sent.neutron_subnet_id }
}

export const shareSubnetRoutes: Route[] = [
  route('GET /share-networks/:id/subnets', { since: '2.51' }, async (call) => {
    const network = await getShareNetwork(call.ctx, call.id)
    return { share_network_subnets: network.subnets.map((subnet) => inNetwork(call, network, subnet)) }
  }),
  route('GET /share-networks/:id/subnets/:item', { since: '2.51' }, async (call) =>
    show(call, await getShareSubnet(call.ctx, call.id, call.item)),
  ),
  route('POST /share-networks/:id/subnets', { since: '2.51' }, async (call) => {
    const spec = toSubnetSpec(await readWrapped(call, 'share-network-subnet', subnetSent))
    const several = within(call.version, { since: '2.70' })
    return show(call, await addShareSubnet(call.ctx, call.id, spec, { several }))
  }),
  route('DELETE /share-networks/:id/subnets/:item', { since: '2.51', status: 202 }, async ({ ctx, id, item }) => {
    await deleteShareSubnet(ctx, id, item)
  }),
  // The verdict is reached within the request and is not kept, so there is nothing for `reset_operation` to reset.
  action('share-networks', 'share_network_subnet_create_check', { since: '2.70', status: 202 }, async (call) => {
    const spec = toSubnetSpec(await readBody(call, subnetSent))
    const { compatible, hosts } = await checkShareSubnet(call.ctx, call.id, spec)
    return { compatible, ...(isAdmin(call.ctx) && { hosts_check_result: hosts }) }
  }),
]
