import * as v from 'valibot'
import { SHARE_NETWORK_STATUSES } from '../../../core/share/model.ts'
import type { ShareNetworkView } from '../../../core/share/view.ts'
import { instant, optionalText, text } from '../../values.ts'
import * as f from '../fields.ts'
import { byCreation, byEach, byName, equals } from '../filters.ts'
import type { Microversion } from '../microversions.ts'
import { type Listing, lists, type ManilaRoutes, resets, shows, under } from '../route.ts'
import { clearable, flag, integer, omissible, reference } from '../values.ts'
import { linkFields, SubnetSchema, shareSubnetRoutes, subnetFields } from './share-subnets.ts'

function ofDefaultSubnet(name: keyof typeof linkFields, since?: Microversion): f.Field<ShareNetworkView> {
  const get: f.Getter<ShareNetworkView> = ({ subnets }, viewer) => {
    const subnet = subnets.find(({ zone }) => zone === null)
    return subnet ? linkFields[name](subnet, viewer) : null
  }
  return f.typed(linkFields[name].schema)(get, { since, until: '2.50' })
}

export const networkFields = {
  id: f.text((network) => network.id),
  name: f.textOrNull((network) => network.name),
  description: f.textOrNull((network) => network.description),
  project_id: f.text((network) => network.projectId),
  is_public: f.flag((network) => network.shared),
  created_at: f.createdAt(),
  updated_at: f.time((network) => network.editedAt),
  neutron_net_id: ofDefaultSubnet('neutron_net_id'),
  neutron_subnet_id: ofDefaultSubnet('neutron_subnet_id'),
  network_type: ofDefaultSubnet('network_type'),
  segmentation_id: ofDefaultSubnet('segmentation_id'),
  cidr: ofDefaultSubnet('cidr'),
  ip_version: ofDefaultSubnet('ip_version'),
  gateway: ofDefaultSubnet('gateway', '2.18'),
  mtu: ofDefaultSubnet('mtu', '2.20'),
  nova_net_id: f.alwaysNull({ until: '2.25' }),
  share_network_subnets: f.typed(v.array(f.schemaOf(subnetFields)))(
    ({ subnets }, viewer) => subnets.map((subnet) => f.render(viewer, subnetFields, subnet)),
    { since: '2.51' },
  ),
  status: f.text((network) => network.status, { since: '2.63' }),
  // No server can change its security services, so only a network without servers can.
  security_service_update_support: f.flag((network) => !network.hasServers, { since: '2.63' }),
  network_allocation_update_support: f.flag((network) => network.updateSupport, { since: '2.70' }),
} satisfies f.Fields<ShareNetworkView>

const ofAnySubnet = Object.entries(linkFields).map(([name, field]): [string, f.Getter<ShareNetworkView>] => [
  name,
  ({ subnets }, viewer) => subnets.map((subnet) => field(subnet, viewer)),
])

const listing: Listing<ShareNetworkView> = {
  key: 'share_networks',
  fields: networkFields,
  filters: {
    ...byName,
    ...byCreation(v.pipe(v.string(), v.isoDate('must be a date such as 2030-01-31'), instant), {}),
    ...byEach(Object.fromEntries(ofAnySubnet)),
    ...byEach<ShareNetworkView>(f.only(networkFields, 'id', 'description', 'status', 'is_public')),
    project_id: equals((network) => network.projectId, { admin: true }),
    security_service_id: equals((network) => network.securityServiceIds),
  },
}

const common = { name: clearable, description: clearable, is_public: omissible(flag) }
const change = v.object({ ...common, neutron_net_id: clearable, neutron_subnet_id: clearable })

const creation = v.object({
  ...common,
  ...SubnetSchema.entries,
  // Manila keeps these as they are sent, and clients read them back. Allocation never goes by them.
  created_at: omissible(instant),
  network_type: reference,
  cidr: reference,
  gateway: reference,
  segmentation_id: omissible(integer(0, 2 ** 32 - 1)),
  mtu: omissible(integer(0, 65_535)),
  ip_version: omissible(v.pipe(integer(4, 6), v.picklist([4, 6], 'must be 4 or 6'))),
})

const one = shows('share_network', listing.fields, 'ShareNetwork')
const detail = lists(listing, listing.fields, 'ShareNetwork')
const brief = lists(listing, f.only(listing.fields, 'id', 'name'))
const create = { ...under('share_network', creation, 422), creates: true } as const
const oneService = { takes: v.object({ security_service_id: text() }), ...one }
const twoServices = { takes: v.object({ current_service_id: text(), new_service_id: text() }), ...one }
const accepted = { since: '2.63', status: 202 } as const

const asked = v.object({ operation: v.string(), current_security_service: optionalText, new_security_service: text() })
const check = { ...accepted, answer: v.object({ compatible: v.boolean(), requested_operation: asked }) }
const addCheck = { summary: 'Check whether a security service can be added', takes: oneService.takes, ...check }
const swapCheck = { summary: 'Check whether a security service can be replaced', takes: twoServices.takes, ...check }
const swap = { summary: 'Replace a security service', ...twoServices, ...accepted }

export const shareNetworkRoutes = {
  'GET /share-networks': { summary: 'List share networks in brief', ...brief },
  'GET /share-networks/detail': { summary: 'List share networks', ...detail },
  'GET /share-networks/:id': { summary: 'Show a share network', ...one },
  'POST /share-networks': { summary: 'Create a share network', ...create, ...one },
  'PUT /share-networks/:id': { summary: 'Change a share network', ...under('share_network', change, 422), ...one },
  'DELETE /share-networks/:id': { summary: 'Delete a share network', status: 202 },
  'POST /share-networks/:id/action reset_status': { ...resets(SHARE_NETWORK_STATUSES), since: '2.63' },
  'POST /share-networks/:id/action add_security_service': { summary: 'Add a security service', ...oneService },
  'POST /share-networks/:id/action remove_security_service': { summary: 'Remove a security service', ...oneService },
  'POST /share-networks/:id/action update_security_service': swap,
  'POST /share-networks/:id/action add_security_service_check': addCheck,
  'POST /share-networks/:id/action update_security_service_check': swapCheck,
  ...shareSubnetRoutes,
} satisfies ManilaRoutes
