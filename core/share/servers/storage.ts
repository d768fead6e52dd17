import pMap from 'p-map'
import { cursorAt, inTurn, positionOf } from '../../hosts/feed-parts.ts'
import { BITS } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { ports } from '../../network/model.ts'
import { findTopology } from '../../network/topology/topology.ts'
import { requireHostAccess } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { byAny } from '../../platform/store/lookup.ts'
import { FAN_OUT, inBatches } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { currentBackends, serviceName } from '../backends/backends.ts'
import { exportPath } from '../backends/drivers/ganesha.ts'
import { partsOf, type ServiceNetwork, serviceNetworks } from '../backends/helpers/service-network.ts'
import { isRetired, rulesOf } from '../members.ts'
import { type AccessRule, type Allocation, type Share, type ShareServer, shareServers, shares } from '../model.ts'
import { linkOf } from './allocations.ts'

export interface HostedExport {
  readonly shareId: string
  readonly path: string
  readonly size: number
  /** It has never been available, so it has no data. */
  readonly isNew: boolean
  /** The narrowest first. */
  readonly clients: readonly { readonly cidr: string; readonly level: AccessRule['level'] }[]
}

export interface HostedServer {
  readonly id: string
  readonly backend: string
  readonly allocations: readonly Allocation[]
  readonly exports: readonly HostedExport[]
}

export interface Forwarder {
  readonly id: string
  readonly service: Allocation
  readonly tenant: Allocation
}

/** One server with its addresses, one export within its server, or one forwarder. */
export interface StoragePart {
  readonly cursor: string
  readonly servers: readonly HostedServer[]
  readonly forwarders: readonly Forwarder[]
}

const STAGES = ['server', 'forwarder'] as const
const PER_READ = 100
/** Each reads the rules of {@link FAN_OUT} shares at once. */
const SERVERS_AT_ONCE = 4

/** What a host's agent should be running for shares, starting after a cursor. */
export async function* storageParts(caller: Context, host: string, after?: string): AsyncGenerator<StoragePart> {
  requireHostAccess(caller, host, "Reading a host's storage")
  const ctx = elevated(caller)
  const { stage, id, member } = positionOf(STAGES, after)
  const backends = await backendsOn(ctx, host)
  if (stage === 'server') {
    const begun = id ? await shareServers.get(ctx, id) : undefined
    if (begun && isRunning(begun.data, backends)) yield* inTurn([serverParts(ctx, begun.data, { after: member })], 1)
    const entries = backends.map((name) => ['backend', name] as const)
    for await (const rows of inBatches(byAny(ctx, shareServers, entries, { after: id }), FAN_OUT)) {
      const sources = rows.filter(({ data }) => isRunning(data, backends)).map(({ data }) => serverParts(ctx, data))
      yield* inTurn(sources, SERVERS_AT_ONCE)
    }
  }
  const services = serviceNetworks.by(ctx, 'host', host, { after: stage === 'forwarder' ? id : undefined })
  for await (const rows of inBatches(services, PER_READ)) {
    const open = rows.filter(({ data }) => !data.closing)
    const forwarders = await pMap(open, ({ data }) => forwarderOf(ctx, data), { concurrency: FAN_OUT })
    yield* forwarders
      .flat()
      .map((each) => ({ cursor: cursorAt('forwarder', each.id), servers: [], forwarders: [each] }))
  }
}

/** The names of the back ends whose servers the host's agent runs. */
export async function backendsOn(ctx: Context, host: string): Promise<string[]> {
  const { backends, unopened } = await currentBackends(ctx)
  for (const name of unopened) await requireNoServers(ctx, name, host)
  return backends.filter((each) => each.host === host && each.driverName === 'ganesha').map(({ name }) => name)
}

export function isRunning(server: ShareServer, backends: readonly string[]): boolean {
  return backends.includes(server.backend) && !isRetired(server) && Boolean(server.identifier || server.pending)
}

/** The agent stops the servers that an answer leaves out. Without an answer it keeps them. */
async function requireNoServers(ctx: Context, name: string, host: string): Promise<void> {
  if ((await shareServers.find(ctx, 'backend', name))?.data.host !== serviceName({ host, name })) return
  const cause = `Back end ${name} has share servers on ${host}, and cannot be opened.`
  throw refusal('overloaded', `${cause} An admin must restore its driver or helper; Berth's log has the fault.`)
}

/** A server and then its exports; with `rest`, only the exports after that position. */
async function* serverParts(ctx: Context, server: ShareServer, rest?: Walk): AsyncGenerator<StoragePart[]> {
  const { id, backend } = server
  const partWith = (allocations: Allocation[], exports: HostedExport[]): StoragePart => ({
    cursor: cursorAt('server', id, exports[0]?.shareId),
    servers: [{ id, backend, allocations, exports }],
    forwarders: [],
  })
  const allocations = await allocationsOf(ctx, server)
  if (allocations.length === 0) return
  const parts = rest ? [] : [partWith(allocations, [])]
  for await (const rows of inBatches(shares.by(ctx, 'server', id, rest), PER_READ)) {
    const served = rows.map((row) => row.data).filter(isServed)
    const exports = await pMap(served, (share) => exportOf(ctx, share), { concurrency: FAN_OUT })
    yield [...parts.splice(0), ...exports.map((each) => partWith([], [each]))]
  }
  yield parts
}

export async function allocationsOf(ctx: Context, server: ShareServer): Promise<Allocation[]> {
  // Addresses that are only being checked, or that a failed update left, stay off the host.
  const inUse = ({ shareSubnetId: id }: Allocation): boolean =>
    id === null ||
    (server.shareSubnetIds.includes(id) && (server.pending !== null || !server.newSubnetIds.includes(id)))
  // A port may have been lost (see repair.ts) and its network deleted. That VXLAN id may now be another tenant's.
  const portIds = server.allocations.map(({ portId }) => portId)
  const held = (await ports.getMany(ctx, portIds)).map(({ data }) => data)
  const stillHeld = ({ portId, address }: Allocation): boolean =>
    held.some(({ id, fixedIps }) => id === portId && fixedIps.some((fixed) => fixed.address === address))
  return server.allocations.filter(inUse).filter(stillHeld)
}

export function isServed({ status, exportLocations }: Share): boolean {
  return status === 'creating' || (exportLocations.length > 0 && status !== 'deleting' && status !== 'error_deleting')
}

export async function exportOf(ctx: Context, share: Share): Promise<HostedExport> {
  // A failed update puts rules in `error`, but cuts off none of the clients that they let in.
  const inForce = ({ type, state, suspended }: AccessRule): boolean =>
    type === 'ip' && (state === 'active' || state === 'queued_to_apply' || suspended === true)
  const clients = (await rulesOf(ctx, share.id)).filter(inForce).map(({ to, level }) => ({
    cidr: to.includes('/') ? to : `${to}/${BITS[to.includes(':') ? 6 : 4]}`,
    level,
  }))
  clients.sort((a, b) => prefix(b.cidr).length - prefix(a.cidr).length)
  // An admin can reset a share to `creating`, but that leaves it its export locations.
  const isNew = share.status === 'creating' && share.exportLocations.length === 0
  return { shareId: share.id, path: exportPath(share), size: share.size, isNew, clients }
}

/** Empty while the forwarder is still being created. */
export async function forwarderOf(ctx: Context, network: ServiceNetwork): Promise<Forwarder[]> {
  const { subnetId, servicePortId, tenantPortId } = partsOf(network)
  const [service, tenant] = await Promise.all([
    forwarderAddress(ctx, network, servicePortId, subnetId),
    forwarderAddress(ctx, network, tenantPortId, network.tenantSubnetId),
  ])
  // The forwarder is the service network's gateway itself.
  return service && tenant ? [{ id: network.id, service: { ...service, gateway: null }, tenant }] : []
}

async function forwarderAddress(
  ctx: Context,
  { host, id }: ServiceNetwork,
  portId: string,
  subnetId: string,
): Promise<Allocation | undefined> {
  const port = (await ports.get(ctx, portId))?.data
  const topology = port && (await findTopology(ctx, port.networkId))
  const subnet = topology?.subnets.find((each) => each.id === subnetId)
  const address = port?.fixedIps.find((fixed) => fixed.subnetId === subnetId)?.address
  if (!port || !topology || !subnet || !address) return undefined
  return {
    ...(await linkOf(ctx, topology, subnet, host)),
    portId,
    shareSubnetId: id,
    address,
    mac: port.mac,
    routes: [],
  }
}
