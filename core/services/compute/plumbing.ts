import { cursorAt, inTurn, positionOf } from '../../hosts/feed-parts.ts'
import type { Host } from '../../hosts/model.ts'
import { requireHost } from '../../hosts/reports.ts'
import { address } from '../../ip/address.ts'
import { holds, prefix } from '../../ip/prefix.ts'
import type { Segment, Subnet } from '../../network/model.ts'
import { findTopologies } from '../../network/topology/topology.ts'
import { requireHostAccess } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { FAN_OUT, inBatches } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { viewFloatingIps } from '../floating/floating.ts'
import { type FloatingIp, floatingIps, type ServiceNetwork, serviceNetworks, type Vnic, vnics } from '../model.ts'
import { type ServedNetwork, withTopologies } from '../networks/networks.ts'
import { withPorts } from '../vnics/vnics.ts'
import { bridgeOf, filterOf, segmentAt, tapOf, uplinkOf, type VnicFilter } from './wiring.ts'

export interface Gateway {
  /** Each with its prefix length. */
  readonly addresses: string[]
  readonly snatCidr: string | null
  readonly floating: { readonly address: string; readonly fixedAddress: string; readonly bridge: string | null }[]
  readonly vpn: ServiceNetwork['vpn']
}

export interface PlumbedSegment {
  readonly network: ServedNetwork
  readonly segment: Segment
  readonly uplink: string | null
  readonly bridge: string
  readonly gateway: Gateway | null
  readonly vnics: { readonly vnic: Vnic; readonly filter: VnicFilter }[]
}

/** One VNIC, one gateway or one floating address, within its segment. */
export interface PlumbingPart {
  readonly cursor: string
  readonly segments: PlumbedSegment[]
  /** Of a VNIC whose port is gone, down or out of reach. It may send nothing. */
  readonly blockedTaps: string[]
}

const STAGES = ['vnic', 'gateway'] as const
const PER_READ = 500
const GATEWAYS_PER_READ = 100

/**
 * The plumbing that a host should have, starting after a cursor. It is derived on each read, and costs what it returns.
 */
export async function* plumbingParts(ctx: Context, name: string, after?: string): AsyncGenerator<PlumbingPart> {
  requireHostAccess(ctx, name, `Reading the plumbing of ${name}`)
  const { stage, id, member } = positionOf(STAGES, after)
  const host = (await requireHost(ctx, name)).data
  if (stage === 'vnic') {
    for await (const rows of inBatches(vnics.by(ctx, 'host', name, { after: id }), PER_READ)) {
      yield* await vnicParts(ctx, host, rows)
    }
  } else if (id) {
    const [begun] = await withTopologies(ctx, await serviceNetworks.getMany(ctx, [id]))
    if (begun) yield* inTurn([gatewayParts(ctx, host, begun, { after: member })], 1)
  }
  const routed = serviceNetworks.by(ctx, 'gateway', name, { after: stage === 'gateway' ? id : undefined })
  for await (const rows of inBatches(routed, GATEWAYS_PER_READ)) {
    const networks = (await withTopologies(ctx, rows)).sort((a, b) => (a.served.id < b.served.id ? -1 : 1))
    const sources = networks.map((network) => gatewayParts(ctx, host, network))
    yield* inTurn(sources, FAN_OUT)
  }
}

function plumbed(host: Host, network: ServedNetwork, segment: Segment): PlumbedSegment {
  return {
    network,
    segment,
    uplink: uplinkOf(host, segment),
    bridge: bridgeOf(host, segment),
    gateway: null,
    vnics: [],
  }
}

/** One part for each VNIC, in their order. */
export async function vnicParts(ctx: Context, host: Host, rows: readonly Row<Vnic>[]): Promise<PlumbingPart[]> {
  const plugged = await withPorts(
    ctx,
    rows.map((row) => row.data),
  )
  const ids = new Set(plugged.flatMap(({ port }) => port?.networkId ?? []))
  const networks = await withTopologies(ctx, await serviceNetworks.getMany(ctx, [...ids]))
  return plugged.map(({ vnic, port }) => {
    const cursor = cursorAt('vnic', vnic.id)
    const network = networks.find(({ served }) => served.id === port?.networkId)
    const segment = network && segmentAt(host, network, port)
    if (!port || !network || !segment) return { cursor, segments: [], blockedTaps: [tapOf(vnic)] }
    return {
      cursor,
      segments: [{ ...plumbed(host, network, segment), vnics: [{ vnic, filter: filterOf(vnic, port, network) }] }],
      blockedTaps: port.adminStateUp && network.network.adminStateUp ? [] : [tapOf(vnic)],
    }
  })
}

/** A project can edit its own network through Neutron's API, so anything outside the routed blocks is left out. */
function routedSubnets({ served, subnets }: ServedNetwork): Subnet[] {
  return subnets.filter(({ cidr }) => served.routedCidrs.includes(cidr))
}

function isRouted(network: ServedNetwork, text: string): boolean {
  return routedSubnets(network).some(({ cidr }) => holds(prefix(cidr), address(text)))
}

/** A network's gateway with the given floating addresses, if it is on this host. */
export function gatewayOn(
  host: Host,
  network: ServedNetwork,
  floating: Gateway['floating'] = [],
): PlumbingPart | undefined {
  const { id, gatewayHost, vpn } = network.served
  const segment = gatewayHost === host.name && segmentAt(host, network)
  if (!segment) return undefined
  const routed = routedSubnets(network)
  const gateway = {
    addresses: routed.flatMap(({ gateway, cidr }) =>
      gateway && isRouted(network, gateway) ? `${gateway}/${prefix(cidr).length}` : [],
    ),
    snatCidr: routed.find(({ family }) => family === 4)?.cidr ?? null,
    vpn: vpn && vpn.address !== vpn.privateAddress ? vpn : null,
    floating,
  }
  return {
    cursor: cursorAt('gateway', id),
    segments: [{ ...plumbed(host, network, segment), gateway }],
    blockedTaps: [],
  }
}

/** What the gateway host does for each floating address that still has its port. Null where it does nothing. */
export async function floatingOn(
  ctx: Context,
  host: Host,
  network: ServedNetwork,
  list: readonly FloatingIp[],
): Promise<{ id: string; poolId: string; floating: Gateway['floating'][number] | null }[]> {
  const views = await viewFloatingIps(ctx, list)
  const pools = await findTopologies(ctx, [...new Set(views.map((view) => view.poolId))])
  return views.map(({ id, address, fixedAddress, poolId }) => {
    if (!address || !fixedAddress || !isRouted(network, fixedAddress)) return { id, poolId, floating: null }
    const pool = pools.get(poolId)
    const outer = pool && segmentAt(host, pool)
    return {
      id,
      poolId,
      floating: { address, fixedAddress, bridge: outer?.type === 'flat' ? bridgeOf(host, outer) : null },
    }
  })
}

/** A gateway and then its floating addresses; with `rest`, only the addresses after that position. */
async function* gatewayParts(
  ctx: Context,
  host: Host,
  network: ServedNetwork,
  rest?: Walk,
): AsyncGenerator<PlumbingPart[]> {
  const bare = gatewayOn(host, network)
  if (!bare) return
  const parts = rest ? [] : [bare]
  for await (const rows of inBatches(floatingIps.by(ctx, 'network', network.served.id, rest), PER_READ)) {
    const list = rows.map((row) => row.data)
    for (const { id, floating } of await floatingOn(ctx, host, network, list)) {
      const part = floating && gatewayOn(host, network, [floating])
      if (part) parts.push({ ...part, cursor: cursorAt('gateway', network.served.id, id) })
    }
    yield parts.splice(0)
  }
  yield parts
}
