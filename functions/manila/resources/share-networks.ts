import * as v from 'valibot'
import { instant, text } from '../../../contract/values.ts'
import { SHARE_NETWORK_STATUSES } from '../../../core/share/model.ts'
import {
  addSecurityService,
  createShareNetwork,
  deleteShareNetwork,
  getShareNetwork,
  listShareNetworks,
  removeSecurityService,
  resetShareNetworkStatus,
  type ShareNetworkView,
  swapSecurityService,
  updateShareNetwork,
} from '../../../core/share/networks/networks.ts'
import { getSecurityService } from '../../../core/share/networks/security-services.ts'
import { createdAt, type Field, type Fields, forAdmins, only, render, since, timestamp, until } from '../fields.ts'
import { byCreation, byEach, byName, equals, listedProject } from '../filters.ts'
import { clearable, day, flag, integer, omissible, readBody, readStatus, readWrapped, reference } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { action, type Call, type Handler, type Route, route } from '../route.ts'
import { linkFields, subnetFields, subnetSent, toSubnetSpec } from './share-subnets.ts'

function ofDefaultSubnet(name: keyof typeof linkFields): Field<ShareNetworkView> {
  return until('2.50', ({ subnets }) => {
    const subnet = subnets.find(({ zone }) => zone === null)
    return subnet ? linkFields[name](subnet) : null
  })
}

const fields: Fields<ShareNetworkView> = {
  id: (network) => network.id,
  name: (network) => network.name,
  description: (network) => network.description,
  project_id: (network) => network.projectId,
  is_public: (network) => network.shared,
  created_at: createdAt,
  updated_at: (network) => timestamp(network.editedAt),
  neutron_net_id: ofDefaultSubnet('neutron_net_id'),
  neutron_subnet_id: ofDefaultSubnet('neutron_subnet_id'),
  network_type: ofDefaultSubnet('network_type'),
  segmentation_id: ofDefaultSubnet('segmentation_id'),
  cidr: ofDefaultSubnet('cidr'),
  ip_version: ofDefaultSubnet('ip_version'),
  gateway: since('2.18', ofDefaultSubnet('gateway')),
  mtu: since('2.20', ofDefaultSubnet('mtu')),
  nova_net_id: until('2.25', () => null),
  share_network_subnets: since('2.51', ({ subnets }, call) => subnets.map((one) => render(call, subnetFields, one))),
  status: since('2.63', (network) => network.status),
  // No server can change its security services, so only a network without servers can.
  security_service_update_support: since('2.63', (network) => !network.hasServers),
  network_allocation_update_support: since('2.70', (network) => network.updateSupport),
}

const ofAnySubnet: Fields<ShareNetworkView> = Object.fromEntries(
  Object.entries(linkFields).map(([name, field]) => [name, ({ subnets }) => subnets.map((subnet) => field(subnet))]),
)

const listing: Listing<ShareNetworkView> = {
  key: 'share_networks',
  fields,
  filters: {
    ...byName,
    ...byCreation(day),
    ...byEach({ ...ofAnySubnet, ...only(fields, 'id', 'description', 'status', 'is_public') }),
    project_id: forAdmins(equals((network) => network.projectId)),
    security_service_id: equals((network) => network.securityServiceIds),
  },
}

function listWith(shown: Fields<ShareNetworkView>): Handler {
  return (call) =>
    list(
      call,
      listing,
      () => listShareNetworks(call.ctx, { projectId: listedProject(call), name: call.query.name }),
      shown,
    )
}

function show(call: Call, network: ShareNetworkView): object {
  return { share_network: render(call, fields, network) }
}

const described = { name: clearable, description: clearable, is_public: omissible(flag) }
const change = v.object({ ...described, neutron_net_id: clearable, neutron_subnet_id: clearable })

const creation = v.object({
  ...described,
  ...subnetSent.entries,
  // Manila keeps these as they are sent, and clients read them back. Allocation never goes by them.
  created_at: omissible(instant),
  network_type: reference,
  cidr: reference,
  gateway: reference,
  segmentation_id: omissible(integer(0, 2 ** 32 - 1)),
  mtu: omissible(integer(0, 65_535)),
  ip_version: omissible(v.pipe(integer(4, 6), v.picklist([4, 6], 'must be 4 or 6'))),
})

async function create(call: Call): Promise<object> {
  const sent = await readWrapped(call, 'share_network', creation, 422)
  const { name, description, cidr, gateway, mtu } = sent
  const network = await createShareNetwork(call.ctx, {
    ...toSubnetSpec(sent),
    name,
    description,
    shared: sent.is_public,
    createdAt: sent.created_at,
    link: {
      cidr,
      gateway,
      mtu,
      family: sent.ip_version,
      networkType: sent.network_type,
      segmentationId: sent.segmentation_id,
    },
  })
  return show(call, network)
}

async function update(call: Call): Promise<object> {
  const sent = await readWrapped(call, 'share_network', change, 422)
  const network = await updateShareNetwork(call.ctx, call.id, {
    name: sent.name,
    description: sent.description,
    shared: sent.is_public,
    neutronNetId: sent.neutron_net_id === '' ? null : sent.neutron_net_id,
    neutronSubnetId: sent.neutron_subnet_id === '' ? null : sent.neutron_subnet_id,
  })
  return show(call, network)
}

const oneService = v.object({ security_service_id: text() })
const twoServices = v.object({ current_service_id: text(), new_service_id: text() })

async function checkServices({ ctx, id }: Call, current: string | null, next: string): Promise<object> {
  const network = await getShareNetwork(ctx, id)
  await Promise.all([current ?? next, next].map((serviceId) => getSecurityService(ctx, serviceId)))
  return {
    compatible: !network.hasServers,
    requested_operation: {
      operation: current ? 'update_security_service' : 'add_security_service',
      current_security_service: current,
      new_security_service: next,
    },
  }
}

const accepted = { since: '2.63', status: 202 } as const

export const shareNetworkRoutes: Route[] = [
  route('GET /share-networks', {}, listWith(only(fields, 'id', 'name'))),
  route('GET /share-networks/detail', {}, listWith(fields)),
  route('GET /share-networks/:id', {}, async (call) => show(call, await getShareNetwork(call.ctx, call.id))),
  route('POST /share-networks', {}, create),
  route('PUT /share-networks/:id', {}, update),
  route('DELETE /share-networks/:id', { status: 202 }, async ({ ctx, id }) => {
    await deleteShareNetwork(ctx, id)
  }),
  action('share-networks', 'reset_status', { ...accepted, admin: true }, async (call) => {
    await resetShareNetworkStatus(call.ctx, call.id, await readStatus(call, SHARE_NETWORK_STATUSES))
  }),
  action('share-networks', 'add_security_service', {}, async (call) => {
    const sent = await readBody(call, oneService)
    return show(call, await addSecurityService(call.ctx, call.id, sent.security_service_id))
  }),
  action('share-networks', 'remove_security_service', {}, async (call) => {
    const sent = await readBody(call, oneService)
    return show(call, await removeSecurityService(call.ctx, call.id, sent.security_service_id))
  }),
  action('share-networks', 'update_security_service', accepted, async (call) => {
    const sent = await readBody(call, twoServices)
    return show(call, await swapSecurityService(call.ctx, call.id, sent.current_service_id, sent.new_service_id))
  }),
  action('share-networks', 'add_security_service_check', accepted, async (call) =>
    checkServices(call, null, (await readBody(call, oneService)).security_service_id),
  ),
  action('share-networks', 'update_security_service_check', accepted, async (call) => {
    const sent = await readBody(call, twoServices)
    return checkServices(call, sent.current_service_id, sent.new_service_id)
  }),
]
