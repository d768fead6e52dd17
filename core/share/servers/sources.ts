import { getHost, reaches } from '../../hosts/model.ts'
import { parseAddress } from '../../ip/address.ts'
import { formatPrefix, parsePrefix } from '../../ip/prefix.ts'
import { inventories } from '../../network/allocation/inventory.ts'
import type { Subnet } from '../../network/model.ts'
import { isDrained } from '../../network/ports/eligibility.ts'
import { getTopology, isRouted, type Topology } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import type { BerthError } from '../../platform/errors.ts'
import { derivedId } from '../../platform/store/resource.ts'
import type { Backend } from '../backends/config.ts'
import { heeding, type NetworkRequest, type OutsidePlace, type Routing } from '../backends/helpers/helper.ts'
import { makeOwnNetwork } from '../backends/helpers/own-network.ts'
import { shareError } from '../errors.ts'
import type { Allocation, Link, ShareNetwork, ShareServer } from '../model.ts'
import { rememberHelper } from './release.ts'

/** Where a server's addresses for one share subnet come from. */
export type AddressSource = OwnSource | OutsideSource

interface Source {
  readonly shareSubnetId: string | null
  readonly link: Link
  /** Set on a tenant's routed network. */
  readonly routing?: Routing
}

export interface OwnSource extends Source {
  readonly subnet: Subnet
  readonly topology: Topology
}

export interface OutsideSource extends Source {
  readonly place: OutsidePlace
}

/** Asks the back end's helper. `subnet` is null for the admin network. Only a dry run can return `undefined`. */
export async function findSource(
  ctx: Context,
  backend: Backend,
  network: ShareNetwork,
  server: ShareServer,
  { subnet, dryRun = false }: { subnet: NetworkRequest['subnet']; dryRun?: boolean },
): Promise<AddressSource | undefined> {
  const { host } = backend
  const parties = { serverId: server.id, projectId: server.projectId, ownerId: network.projectId }
  const helper = subnet ? backend.helper : backend.adminHelper
  const shareSubnetId = subnet?.id ?? null
  if (helper?.release && !dryRun) await rememberHelper(ctx, server.id, helper.recipe)
  const found = await heeding(() =>
    helper?.locate(ctx, { ...parties, shareNetworkId: network.id, subnet, host, dryRun }),
  )
  if (found && 'take' in found) return outsideSource(found, shareSubnetId)
  if (dryRun && (!found || 'cidr' in found)) return undefined
  const place = found && 'cidr' in found ? await makeOwnNetwork(ctx, server.id, shareSubnetId, found) : found
  const topology = place && (await getTopology(ctx, place.networkId))
  const offered = place?.subnetIds.flatMap((id) => topology?.subnets.find((each) => each.id === id) ?? []) ?? []
  const begun = server.allocations.find((allocation) => allocation.shareSubnetId === shareSubnetId)
  const chosen =
    offered.find(({ cidr }) => cidr === begun?.cidr) ??
    (topology && (await firstWithRoom(ctx, topology, offered, backend.driver.abilities.allocations)))
  if (!topology || !chosen)
    throw shareError('network_unusable', `The network helper of ${backend.name} gave no subnet.`)
  const source = { shareSubnetId, subnet: chosen, link: await linkOf(ctx, topology, chosen, host), topology }
  if (!helper?.needsSubnetIds || !isRouted(topology) || topology.network.id !== subnet?.neutronNetId) return source
  const routing = { segmentIds: topology.segments.map(({ id }) => id), named: chosen.id === subnet.neutronSubnetId }
  return { ...source, routing }
}

function outsideSource(place: OutsidePlace, shareSubnetId: string | null): OutsideSource {
  const { gateway = null, mtu = 1500, networkType = null, physicalNetwork = null, segmentationId = null } = place
  const block = parsePrefix(place.cidr)
  if (!block || (gateway !== null && !parseAddress(gateway))) {
    throw shareError(
      'network_unusable',
      `The network helper gave ${place.cidr} with gateway ${gateway}, which is no subnet.`,
    )
  }
  const segmentId = place.segmentId ?? derivedId('outside', `${networkType} ${physicalNetwork} ${segmentationId}`)
  const wire = { segmentId, networkType, physicalNetwork, segmentationId }
  const link = { ...wire, family: block.family, cidr: formatPrefix(block), gateway, mtu, outside: true } as const
  return { shareSubnetId, place, link, routing: place.routing }
}

/** How many addresses a source has left, if that is known. */
export async function roomIn(ctx: Context, source: AddressSource): Promise<bigint | undefined> {
  if ('place' in source) return source.place.free === undefined ? undefined : BigInt(source.place.free)
  return (await inventories(ctx, source.topology, [source.subnet])).get(source.subnet.id)?.free ?? 0n
}

/**
 * Drops the sources for which the server already has a suitable address. One address is reachable from every rack of a
 * routed network, so share subnets in several racks do not each need one.
 */
export function neededSources({ allocations }: ShareServer, sources: readonly AddressSource[]): AddressSource[] {
  const covered: Pick<Allocation, 'shareSubnetId' | 'segmentId' | 'family' | 'cidr'>[] = [...allocations]
  const needed = new Set<AddressSource>()
  const isSubstitute = (source: AddressSource): number => Number(source.routing?.named === false)
  for (const source of sources.toSorted((a, b) => isSubstitute(a) - isSubstitute(b))) {
    const { shareSubnetId, link, routing } = source
    const begun = covered.some((other) => other.shareSubnetId === shareSubnetId)
    const served = covered.some(
      (other) =>
        other.shareSubnetId !== null &&
        routing?.segmentIds.includes(other.segmentId ?? '') &&
        (routing.named ? other.cidr === link.cidr : other.family === link.family),
    )
    if (served && !begun) continue
    needed.add(source)
    covered.push({ ...link, shareSubnetId })
  }
  return sources.filter((source) => needed.has(source))
}

async function firstWithRoom(
  ctx: Context,
  topology: Topology,
  offered: Subnet[],
  count: number,
): Promise<Subnet | undefined> {
  if (offered.length <= 1) return offered[0]
  const stock = await inventories(ctx, topology, offered)
  const open = offered.filter((subnet) => !isDrained(topology, subnet))
  return open.find(({ id }) => (stock.get(id)?.free ?? 0n) >= count) ?? open[0] ?? offered[0]
}

/** A subnet that spans several segments is reached through one that the host is on. */
export async function linkOf(ctx: Context, topology: Topology, subnet: Subnet, hostName: string): Promise<Link> {
  const spanned = topology.segments.filter(({ id }) => id === (subnet.segmentId ?? id))
  const host = spanned.length > 1 ? (await getHost(ctx, hostName))?.data : undefined
  const segment = spanned.find((each) => host && reaches(host, each)) ?? spanned[0]
  return {
    family: subnet.family,
    cidr: subnet.cidr,
    gateway: subnet.gateway,
    mtu: topology.network.mtu,
    segmentId: segment?.id ?? null,
    networkType: segment?.type ?? null,
    physicalNetwork: segment?.physicalNetwork ?? null,
    segmentationId: segment?.segmentationId ?? null,
  }
}

export function subnetFull({ cidr }: Pick<Link, 'cidr'>): BerthError {
  const remedy = 'Release addresses there, or widen its range.'
  return shareError(
    'subnet_full',
    `Subnet ${cidr} is full: it has too few free addresses for a share server. ${remedy}`,
  )
}
