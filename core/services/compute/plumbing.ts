import { cursorAt, inTurn, positionOf } from '../../hosts/feed-parts.ts'
import type { Host } from '../../hosts/model.ts'
import { requireHost } from '../../hosts/reports.ts'
import { address } from '../../ip/address.ts'
import { holds, prefix } from '../../ip/prefix.ts'
import type { Segment } from '../../network/model.ts'
import { findTopologies } from '../../network/topology/topology.ts'
import { requireHostAccess } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { FAN_OUT, inBatches } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { viewFloatingIps } from '../floating/floating.ts'
import { floatingIps, type ServiceNetwork, serviceNetworks, type Vnic, vnics } from '../model.ts'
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

async function vnicParts(ctx: Context, host: Host, rows: readonly Row<Vnic>[]): Promise<PlumbingPart[]> {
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

/**
 * A gateway and then its floating addresses; with `rest`, only the addresses after that position. A project can edit
 * its own network through Neutron's API, so anything outside the routed blocks is left out.
 */
async function* gatewayParts(
  ctx: Context,
  host: Host,
  network: ServedNetwork,
  rest?: Walk,
): AsyncGenerator<PlumbingPart[]> {
  const { served, subnets } = network
  const segment = served.gatewayHost === host.name && segmentAt(host, network)
  if (!segment) return
  const routed = subnets.filter(({ cidr }) => served.routedCidrs.includes(cidr))
  const inside = (text: string): boolean => routed.some(({ cidr }) => holds(prefix(cidr), address(text)))
  const { vpn } = served
  const routing = {
    addresses: routed.flatMap(({ gateway, cidr }) =>
      gateway && inside(gateway) ? `${gateway}/${prefix(cidr).length}` : [],
    ),
    snatCidr: routed.find(({ family }) => family === 4)?.cidr ?? null,
    vpn: vpn && vpn.address !== vpn.privateAddress ? vpn : null,
  }
  const partWith = (floating: Gateway['floating'], floatingId?: string): PlumbingPart => ({
    cursor: cursorAt('gateway', served.id, floatingId),
    segments: [{ ...plumbed(host, network, segment), gateway: { ...routing, floating } }],
    blockedTaps: [],
  })

  const parts = rest ? [] : [partWith([])]
  for await (const rows of inBatches(floatingIps.by(ctx, 'network', served.id, rest), PER_READ)) {
    const views = await viewFloatingIps(
      ctx,
      rows.map((row) => row.data),
    )
    const pools = await findTopologies(ctx, [...new Set(views.map((view) => view.poolId))])
    for (const { id, address, fixedAddress, poolId } of views) {
      if (!address || !fixedAddress || !inside(fixedAddress)) continue
      const pool = pools.get(poolId)
      const outer = pool && segmentAt(host, pool)
      parts.push(
        partWith([{ address, fixedAddress, bridge: outer?.type === 'flat' ? bridgeOf(host, outer) : null }], id),
      )
    }
    yield parts.splice(0)
  }
  yield parts
}
