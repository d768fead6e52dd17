import { getHost, reaches } from '../../hosts/model.ts'
import { inventories } from '../../network/allocation/inventory.ts'
import { type Port, ports, type Subnet } from '../../network/model.ts'
import { isDrained } from '../../network/ports/eligibility.ts'
import { planCreatePort, planDeletePort } from '../../network/ports/plans.ts'
import { allRoutes } from '../../network/subnets/placement.ts'
import { getTopology, isRouted, type Topology } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import { type BerthError, isRefusal } from '../../platform/errors.ts'
import { derivedId } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { Backend } from '../backends/config.ts'
import { type NetworkRequest, SHARE_PROJECT } from '../backends/helpers/helper.ts'
import { shareError } from '../errors.ts'
import { type Allocation, type Link, type ShareNetwork, type ShareServer, shareServers } from '../model.ts'

// A server's list of allocations changes in the same transaction as the ports that it names. So at every moment the
// list is exactly what the server holds, and whoever finds a server half done can go on from it, or give it all back.

/** A port takes about ten of a transaction's 100 writes, and more when its lane must be split. */
const PORTS_AT_ONCE = 4

export const SERVER_PORT_OWNER = 'manila:share'

/** Where a server's addresses for one share subnet come from. */
export interface AddressSource {
  readonly shareSubnetId: string | null
  readonly subnet: Subnet
  readonly link: Link
  readonly topology: Topology
  /** Set on a tenant's routed network: whether this is the subnet that was named, or one in the host's own rack. */
  readonly routed?: 'named' | 'substitute'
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
  const place = await helper?.locate(ctx, { ...parties, shareNetworkId: network.id, subnet, host, dryRun })
  if (!place && dryRun) return undefined
  const topology = place && (await getTopology(ctx, place.networkId))
  const offered = place?.subnetIds.flatMap((id) => topology?.subnets.find((each) => each.id === id) ?? []) ?? []
  const shareSubnetId = subnet?.id ?? null
  const begun = server.allocations.find((allocation) => allocation.shareSubnetId === shareSubnetId)
  const chosen =
    offered.find(({ cidr }) => cidr === begun?.cidr) ??
    (topology && (await firstWithRoom(ctx, topology, offered, backend.driver.abilities.allocations)))
  if (!topology || !chosen)
    throw shareError('network_unusable', `The network helper of ${backend.name} gave no subnet.`)
  const source = { shareSubnetId, subnet: chosen, link: await linkOf(ctx, topology, chosen, host), topology }
  if (!helper?.needsSubnetIds || !isRouted(topology) || topology.network.id !== subnet?.neutronNetId) return source
  return { ...source, routed: chosen.id === subnet.neutronSubnetId ? 'named' : 'substitute' }
}

/**
 * Drops the sources for which the server already has a suitable address. One address is reachable from every rack of a
 * routed network, so share subnets in several racks do not each need one.
 */
export function neededSources({ allocations }: ShareServer, sources: readonly AddressSource[]): AddressSource[] {
  const covered: Pick<Allocation, 'shareSubnetId' | 'segmentId' | 'family' | 'cidr'>[] = [...allocations]
  const needed = new Set<AddressSource>()
  const isSubstitute = (source: AddressSource): number => Number(source.routed === 'substitute')
  for (const source of sources.toSorted((a, b) => isSubstitute(a) - isSubstitute(b))) {
    const { shareSubnetId, link, topology, routed } = source
    const begun = covered.some((other) => other.shareSubnetId === shareSubnetId)
    const served = covered.some(
      (other) =>
        other.shareSubnetId !== null &&
        topology.segments.some(({ id }) => id === other.segmentId) &&
        (routed === 'substitute' ? other.family === link.family : other.cidr === link.cidr),
    )
    if (routed && served && !begun) continue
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

export function subnetFull({ cidr }: Subnet): BerthError {
  const remedy = 'Release addresses there, or widen its range.'
  return shareError(
    'subnet_full',
    `Subnet ${cidr} is full: it has too few free addresses for a share server. ${remedy}`,
  )
}

/** Allocates the addresses that the server still lacks from each source. */
export async function allocate(
  ctx: Context,
  backend: Backend,
  serverId: string,
  sources: AddressSource[],
): Promise<ShareServer> {
  const portsOn = (source: AddressSource): { source: AddressSource; portId: string }[] =>
    Array.from({ length: backend.driver.abilities.allocations }, (_, index) => ({
      source,
      portId: derivedId(serverId, source.shareSubnetId ?? 'admin', String(index)),
    }))
  const lacking = (server: ShareServer): ReturnType<typeof portsOn> =>
    neededSources(server, sources)
      .flatMap(portsOn)
      .filter(({ portId }) => !server.allocations.some((held) => held.portId === portId))
  for (;;) {
    const server = await transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, serverId)
      const added: Allocation[] = []
      for (const { source, portId } of lacking(row.data).slice(0, PORTS_AT_ONCE)) {
        added.push(await planPort(tx, source, { id: portId, deviceId: serverId, host: backend.host }))
      }
      const allocations = [...row.data.allocations, ...added]
      return added.length > 0 ? shareServers.update(tx, row, { ...row.data, allocations }).data : row.data
    })
    if (lacking(server).length === 0) return server
  }
}

async function planPort(
  tx: Transaction,
  source: AddressSource,
  port: { id: string; deviceId: string; host: string },
): Promise<Allocation> {
  const { subnet } = source
  try {
    const made = await planCreatePort(tx, {
      portSecurity: null,
      ...port,
      networkId: subnet.networkId,
      projectId: SHARE_PROJECT,
      deviceOwner: SERVER_PORT_OWNER,
      fixedIps: [{ subnetId: subnet.id }],
    })
    return allocationOf(source, made)
  } catch (error) {
    throw isRefusal(error, 'addresses_exhausted') ? subnetFull(subnet) : error
  }
}

export function allocationOf(
  { shareSubnetId, subnet, link, topology }: AddressSource,
  { id, mac, fixedIps }: Port,
): Allocation {
  const address = fixedIps.find(({ subnetId }) => subnetId === subnet.id)?.address
  if (!address) throw shareError('network_unusable', `Subnet ${subnet.cidr} gives no addresses to share servers.`)
  return { ...link, portId: id, shareSubnetId, address, mac, routes: allRoutes(topology, subnet) }
}

/** Gives back the server's addresses on these share subnets, and whatever the helper made for them. */
export async function release(
  ctx: Context,
  backend: Backend,
  serverId: string,
  shareSubnetIds: readonly (string | null)[],
): Promise<void> {
  await freeAddresses(ctx, serverId, shareSubnetIds)
  for (const id of shareSubnetIds) await (id ? backend.helper : backend.adminHelper)?.release?.(ctx, serverId, id)
}

/** The part of {@link release} that needs no back end. */
export async function freeAddresses(
  ctx: Context,
  serverId: string,
  shareSubnetIds: readonly (string | null)[],
): Promise<void> {
  for (let more = true; more; ) {
    more = await transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, serverId)
      const going = row.data.allocations.filter(({ shareSubnetId }) => shareSubnetIds.includes(shareSubnetId))
      const portIds = going.slice(0, PORTS_AT_ONCE).map(({ portId }) => portId)
      await planFreeing(tx, portIds)
      const allocations = row.data.allocations.filter(({ portId }) => !portIds.includes(portId))
      if (portIds.length > 0) shareServers.update(tx, row, { ...row.data, allocations })
      return going.length > PORTS_AT_ONCE
    })
  }
}

/** A missing port is no error: it may have been lost (see repair.ts), and its network deleted since. */
async function planFreeing(tx: Transaction, portIds: readonly string[]): Promise<void> {
  const rows = await ports.getMany(tx.ctx, portIds)
  for (const id of portIds) {
    const port = rows.find(({ data }) => data.id === id)
    try {
      if (port) await planDeletePort(tx, port)
      else tx.assert(ports.key(id), undefined)
    } catch (error) {
      throw isRefusal(error, 'network_not_found') ? new Retry(`the network of port ${id} has gone`) : error
    }
  }
}
