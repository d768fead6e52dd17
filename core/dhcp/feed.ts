import type { Host } from '../hosts/model.ts'
import { requireHost } from '../hosts/reports.ts'
import { dhcpSettings } from '../hosts/settings.ts'
import { type Network, type Port, ports, type Segment, type Subnet } from '../network/model.ts'
import { listPorts } from '../network/ports/lists.ts'
import { networkSettings } from '../network/settings.ts'
import { subnetView } from '../network/subnets/view.ts'
import { findTopologies, type Topology } from '../network/topology/topology.ts'
import { requireHostAccess } from '../platform/access.ts'
import { type Context, elevated } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { chunks, collect } from '../platform/store/read.ts'
import type { Walk } from '../platform/store/shards.ts'
import { type Group, groupId, groups } from './model.ts'
import { scopesOf, segmentFor } from './scopes.ts'

/** Everything that one DHCP server needs, except its leases. */
export interface DhcpServer {
  readonly groupId: string
  readonly network: Network
  readonly segment: Segment
  readonly port: Port
  /** Those on which the port has an address, with their derived routes. */
  readonly subnets: readonly Subnet[]
  /** For ports that have none of their own. It may be empty. */
  readonly dnsDomain: string
}

export interface MetadataProxy {
  readonly upstream: string
  readonly sharedSecret: string | null
}

export const SERVERS_PER_READ = 100

/** The servers that a host should run, in order of group. It reads a few items per server, and no client's port. */
export async function* listDhcpServers(ctx: Context, name: string, after?: string): AsyncGenerator<DhcpServer> {
  requireHostAccess(ctx, name, "Listing a host's DHCP servers")
  const [{ data: host }, rows] = await Promise.all([
    requireHost(ctx, name),
    collect(groups.by(ctx, 'host', name, { after })),
  ])
  const assigned = rows.map((row) => row.data)
  for (const batch of chunks(assigned, SERVERS_PER_READ)) yield* await serversOf(ctx, host, batch)
}

/** The ports on a server's subnets, in order of id, each with only its addresses there. */
export async function* listLeases(ctx: Context, name: string, portId: string, walk: Walk): AsyncGenerator<Port> {
  requireHostAccess(ctx, name, "Listing a DHCP server's leases")
  const host = (await requireHost(ctx, name)).data
  const own = (await ports.get(ctx, portId))?.data
  const ids = own ? [own.boundSegmentId, null].map((segmentId) => groupId(own.networkId, segmentId)) : []
  const candidates = (await groups.getMany(ctx, ids)).map((row) => row.data)
  const server = (await serversOf(ctx, host, candidates)).find(({ port }) => port.id === portId)
  if (!server) throw notFound('dhcp_server', portId)
  const served = new Set(server.subnets.map(({ id }) => id))
  for await (const port of listPorts(elevated(ctx), { subnetId: [...served] }, walk)) {
    const fixedIps = port.fixedIps.filter((ip) => served.has(ip.subnetId))
    if (fixedIps.length > 0) yield { ...port, fixedIps }
  }
}

/** Where DHCP servers send instances' requests for metadata, if anywhere. */
export async function metadataProxy(ctx: Context): Promise<MetadataProxy | null> {
  const { metadata_upstream: upstream, metadata_shared_secret: sharedSecret = null } = await dhcpSettings.read(ctx)
  return upstream === undefined ? null : { upstream, sharedSecret }
}

/** Of those groups' servers, the ones that the host should run. */
export async function serversOf(ctx: Context, host: Host, assigned: Group[]): Promise<DhcpServer[]> {
  const portIdOf = (group: Group): string | undefined =>
    group.seats.find((assignment) => assignment.host === host.name)?.portId
  const networkIds = assigned.map((group) => group.networkId)
  const portIds = assigned.flatMap((group) => portIdOf(group) ?? [])
  const [topologies, portRows] = await Promise.all([findTopologies(ctx, networkIds), ports.getMany(ctx, portIds)])
  const domain = (await networkSettings.read(ctx)).dns_domain
  return assigned.flatMap((group) => {
    const topology = topologies.get(group.networkId)
    const port = portRows.find((row) => row.data.id === portIdOf(group))?.data
    return (topology && port?.host === host.name && serverOf(ctx, topology, host, group, port, domain)) || []
  })
}

/** Undefined while the scheduler has not caught up with the topology. */
function serverOf(
  ctx: Context,
  topology: Topology,
  host: Host,
  group: Group,
  port: Port,
  domain: string,
): DhcpServer | undefined {
  const scope = scopesOf(topology).find(({ segmentId }) => segmentId === group.segmentId)
  const segment = scope && (scope.segments.find(({ id }) => id === port.boundSegmentId) ?? segmentFor(scope, host))
  const addressed = new Set(port.fixedIps.map((ip) => ip.subnetId))
  const subnets = (scope?.subnets ?? [])
    .filter(({ id }) => addressed.has(id))
    .map((subnet) => subnetView(ctx, topology, subnet))
  if (!segment || subnets.length === 0) return undefined
  const fixedIps = port.fixedIps.filter((ip) => subnets.some(({ id }) => id === ip.subnetId))
  const dnsDomain = topology.network.dnsDomain || domain
  return { groupId: group.id, network: topology.network, segment, port: { ...port, fixedIps }, subnets, dnsDomain }
}
