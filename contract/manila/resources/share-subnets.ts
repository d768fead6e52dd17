import * as v from 'valibot'
import type { ShareNetwork, ShareSubnet } from '../../../core/share/model.ts'
import * as f from '../fields.ts'
import { type ManilaRoutes, shows, showsAll, under } from '../route.ts'
import { reference } from '../values.ts'

/** Until 2.50 a share network shows these of its default subnet as its own. */
export const linkFields = {
  neutron_net_id: f.textOrNull((subnet) => subnet.neutronNetId),
  neutron_subnet_id: f.textOrNull((subnet) => subnet.neutronSubnetId),
  network_type: f.textOrNull((subnet) => subnet.link?.networkType ?? null),
  segmentation_id: f.numberOrNull((subnet) => subnet.link?.segmentationId ?? null),
  cidr: f.textOrNull((subnet) => subnet.link?.cidr ?? null),
  ip_version: f.numberOrNull((subnet) => subnet.link?.family ?? null),
  gateway: f.textOrNull((subnet) => subnet.link?.gateway ?? null),
  mtu: f.numberOrNull((subnet) => subnet.link?.mtu ?? null),
} satisfies f.Fields<ShareSubnet>

export const subnetFields = {
  id: f.text((subnet) => subnet.id),
  availability_zone: f.textOrNull((subnet) => subnet.zone),
  ...linkFields,
  created_at: f.createdAt(),
  updated_at: f.time((subnet) => (subnet.updatedAt > subnet.createdAt ? subnet.updatedAt : null)),
} satisfies f.Fields<ShareSubnet>

const fields: f.Fields<ShareSubnet & { readonly network: ShareNetwork }> = {
  ...subnetFields,
  share_network_id: f.text(({ network }) => network.id),
  share_network_name: f.textOrNull(({ network }) => network.name),
}

export const SubnetSchema = v.object({
  availability_zone: reference,
  neutron_net_id: reference,
  neutron_subnet_id: reference,
})

const creation = { ...under('share-network-subnet', SubnetSchema), creates: true } as const
const one = shows('share_network_subnet', fields, 'ShareNetworkSubnet')
const all = showsAll('share_network_subnets', fields, 'ShareNetworkSubnet')

export const shareSubnetRoutes = {
  'GET /share-networks/:id/subnets': { summary: 'List the subnets of a share network', since: '2.51', ...all },
  'GET /share-networks/:id/subnets/:item': { summary: 'Show a share network subnet', since: '2.51', ...one },
  'POST /share-networks/:id/subnets': { summary: 'Add a share network subnet', since: '2.51', ...creation, ...one },
  'DELETE /share-networks/:id/subnets/:item': { summary: 'Delete a share network subnet', since: '2.51', status: 202 },
  // The verdict is reached within the request and is not kept, so there is nothing for `reset_operation` to reset.
  'POST /share-networks/:id/action share_network_subnet_create_check': {
    summary: 'Check whether its servers can take another subnet',
    since: '2.70',
    takes: SubnetSchema,
    answer: v.object({ compatible: v.boolean(), hosts_check_result: v.optional(v.record(v.string(), v.boolean())) }),
    status: 202,
  },
} satisfies ManilaRoutes
