import type {
  Neutron,
  NeutronNetwork,
  NeutronPort,
  NeutronSegment,
  NeutronSubnet,
} from '../../../../openstack/neutron.ts'
import { getHost } from '../../../hosts/model.ts'
import { SEGMENT_TYPES } from '../../../network/model.ts'
import type { Context } from '../../../platform/context.ts'
import { shareError } from '../../errors.ts'
import type { NeutronSettings } from '../../settings.ts'
import {
  derivedMac,
  type NetworkHelper,
  type NetworkRequest,
  OptionError,
  type OutsidePlace,
  SERVER_PORT_OWNER,
} from './helper.ts'

// A server's ports in another Neutron have the server as their device, and are named after their share subnet. That is
// how they are found again, so a lost answer leaks none. Each has a MAC that follows from its key, so a create that
// arrives twice makes one port.

/** A network and those of its subnets that may serve, the best first. */
interface Offer {
  readonly network: NeutronNetwork
  readonly subnets: readonly NeutronSubnet[]
  readonly named?: NeutronSubnet
}

/** With `network`, every server goes on that one. Without it, each goes on its share network's subnets. */
export function outsideNeutron(settings: NeutronSettings, network?: string, subnet?: string): NetworkHelper {
  const open = (ctx: Context): Neutron => ctx.openstack.neutron(settings, () => ctx.deadline - ctx.clock.now())
  return {
    modes: [network ? 'flat_multi_svm' : 'managed_multi_svm'],
    needsSubnetIds: !network,
    async check(ctx) {
      if (network) await configured(open(ctx), network, subnet)
      else await open(ctx).portsOf('berth-checks-its-login')
    },
    async locate(ctx, request) {
      const neutron = open(ctx)
      const offer = await (network ? configured(neutron, network, subnet).catch(asRefusal) : tenants(neutron, request))
      return placeOn(ctx, neutron, request, offer)
    },
    async release(ctx, serverId, shareSubnetId) {
      const neutron = open(ctx)
      const ports = await neutron.portsOf(serverId)
      for (const { id, name } of ports) if (name === portName(shareSubnetId)) await neutron.deletePort(id)
    },
  }
}

function portName(shareSubnetId: string | null): string {
  return `berth-share-${shareSubnetId ?? 'admin'}`
}

function asRefusal(error: unknown): never {
  throw error instanceof OptionError
    ? shareError('network_unusable', `The back end's ${error.key} ${error.message}.`)
    : error
}

/** A name finds only a shared network, so that no tenant can attract other projects' servers. */
async function configured(neutron: Neutron, nameOrId: string, subnet: string | undefined): Promise<Offer> {
  const [exact] = await neutron.networks({ id: nameOrId })
  const [network, other] = exact ? [exact] : (await neutron.networks({ name: nameOrId })).filter(({ shared }) => shared)
  if (!network || other)
    throw new OptionError(
      'network',
      `${nameOrId} is not the id of a network in Neutron, nor the name of one shared network`,
    )
  const all = (await neutron.subnets(network.id)).sort((a, b) => a.ip_version - b.ip_version)
  const subnets = all.filter(({ id, name, service_types }) =>
    subnet ? [id, name].includes(subnet) : service_types.length === 0,
  )
  if (subnets.length === 0) throw new OptionError('subnet', `${subnet ?? '(any)'} is not found on network ${nameOrId}`)
  return { network, subnets }
}

/** A subnet that the share network's project may not use gets the same error as one that does not exist. */
async function tenants(neutron: Neutron, { subnet, ownerId }: NetworkRequest): Promise<Offer> {
  const { neutronNetId, neutronSubnetId } = subnet ?? {}
  const [network] = neutronNetId ? await neutron.networks({ id: neutronNetId }) : []
  const mayUse = async ({ id, project_id }: NeutronNetwork): Promise<boolean> =>
    project_id === ownerId || (await neutron.guestsOf(id)).some((guest) => guest === '*' || guest === ownerId)
  const all = network && (await mayUse(network)) ? await neutron.subnets(network.id) : []
  const named = all.find(({ id }) => id === neutronSubnetId)
  if (!network || !named) {
    const what = `Subnet ${neutronSubnetId ?? '(none)'} of network ${neutronNetId ?? '(none)'}`
    throw shareError('network_unusable', `${what} does not exist, or the share network's project may not use it.`)
  }
  const alike = all.filter(
    (each) => each !== named && each.ip_version === named.ip_version && each.service_types.length === 0,
  )
  return { network, named, subnets: named.segment_id ? [named, ...alike] : [named] }
}

async function placeOn(ctx: Context, neutron: Neutron, request: NetworkRequest, offer: Offer): Promise<OutsidePlace> {
  const { network, subnets, named } = offer
  const segments = await neutron.segments(network)
  const reached = segments.length > 1 ? await segmentsReached(ctx, neutron, request.host, segments) : segments
  const subnet = subnets.find(({ segment_id }) => !segment_id || reached.some(({ id }) => id === segment_id))
  if (!subnet) {
    const cause = `Network ${network.id} has no suitable subnet on a segment that the back end's host reaches.`
    throw shareError('network_unusable', `${cause} Add one.`)
  }
  const segment = reached.find(({ id }) => id === (subnet.segment_id ?? id)) ?? segments[0] ?? onlySegmentOf(network)
  return {
    cidr: subnet.cidr,
    gateway: subnet.gateway_ip,
    mtu: network.mtu ?? undefined,
    routes: subnet.host_routes,
    segmentId: segment.id,
    networkType: SEGMENT_TYPES.find((type) => type === segment.network_type),
    physicalNetwork: segment.physical_network,
    segmentationId: segment.segmentation_id,
    routing: named?.segment_id ? { segmentIds: segments.map(({ id }) => id), named: subnet === named } : undefined,
    async take(key) {
      const port = await ensurePort(neutron, request, network, subnet, derivedMac(key))
      const address = port.fixed_ips.find(({ subnet_id }) => subnet_id === subnet.id)?.ip_address ?? ''
      return { address, mac: port.mac_address, portId: port.id }
    },
  }
}

function onlySegmentOf(network: NeutronNetwork): NeutronSegment {
  return {
    id: network.id,
    network_type: network['provider:network_type'] ?? '',
    physical_network: network['provider:physical_network'],
    segmentation_id: network['provider:segmentation_id'],
  }
}

/** By the report of Berth's agent on the host, or else of Neutron's. A host that neither knows may reach any. */
async function segmentsReached(
  ctx: Context,
  neutron: Neutron,
  host: string,
  segments: readonly NeutronSegment[],
): Promise<readonly NeutronSegment[]> {
  const own = Object.keys((await getHost(ctx, host))?.data.bridgeMappings ?? {})
  const physical = own.length > 0 ? own : await neutron.physicalNetworksOf(host)
  return physical.length > 0 ? segments.filter((each) => physical.includes(each.physical_network ?? '')) : segments
}

async function ensurePort(
  neutron: Neutron,
  { serverId, projectId, subnet: shareSubnet }: NetworkRequest,
  network: NeutronNetwork,
  subnet: NeutronSubnet,
  mac: string,
): Promise<NeutronPort> {
  const name = portName(shareSubnet?.id ?? null)
  const made = (await neutron.portsOf(serverId)).find((port) => port.name === name && port.mac_address === mac)
  const device = { device_id: serverId, device_owner: SERVER_PORT_OWNER }
  const fields = {
    name,
    mac_address: mac,
    network_id: network.id,
    project_id: projectId,
    fixed_ips: [{ subnet_id: subnet.id }],
  }
  return made ?? neutron.createPort({ ...fields, ...device })
}
