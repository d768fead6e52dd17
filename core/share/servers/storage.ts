import pMap from 'p-map'
import { cursorAt, inTurn, positionOf } from '../../hosts/feed-parts.ts'
import { BITS } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { ports } from '../../network/model.ts'
import { findTopology } from '../../network/topology/topology.ts'
import { requireHostAccess } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { byAny } from '../../platform/store/lookup.ts'
import { FAN_OUT, inBatches } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { currentBackends, serviceName, soleServerId } from '../backends/backends.ts'
import { exportPath, type GaneshaDriver } from '../backends/drivers/ganesha.ts'
import { partsOf, type ServiceNetwork, serviceNetworks } from '../backends/helpers/service-network.ts'
import { isRetired, rulesOf } from '../members.ts'
import { type AccessRule, type Allocation, type Share, type ShareServer, shareServers, shares } from '../model.ts'
import { linkOf } from './sources.ts'

export interface HostedExport {
  readonly shareId: string
  readonly path: string
  readonly size: number
  /** It has never been available, so it has no data. */
  readonly isNew: boolean
  readonly rootSquash: boolean
  /** The narrowest first. */
  readonly clients: readonly { readonly cidr: string; readonly level: AccessRule['level'] }[]
}

export interface HostedServer {
  readonly id: string
  readonly backend: string
  readonly allocations: readonly Allocation[]
  /** In place of allocations, for a single_svm back end. */
  readonly hostAddresses?: readonly string[]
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

/** A ganesha back end. */
export interface HostedBackend {
  readonly name: string
  readonly host: string
  readonly options: GaneshaDriver['options']
}

const STAGES = ['server', 'sole', 'forwarder'] as const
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
    const partsOfServer = (server: ShareServer, rest?: Walk): AsyncGenerator<StoragePart[]>[] => {
      const backend = runnerOf(server, backends)
      return backend ? [serverParts(ctx, backend, server, rest)] : []
    }
    const begun = id ? await shareServers.get(ctx, id) : undefined
    if (begun) yield* inTurn(partsOfServer(begun.data, { after: member }), 1)
    const entries = backends.map(({ name }) => ['backend', name] as const)
    for await (const rows of inBatches(byAny(ctx, shareServers, entries, { after: id }), FAN_OUT)) {
      yield* inTurn(
        rows.flatMap(({ data }) => partsOfServer(data)),
        SERVERS_AT_ONCE,
      )
    }
  }
  for (const [soleId, backend] of stage === 'forwarder' ? [] : soleServersOf(backends)) {
    if (stage === 'sole' && id && soleId < id) continue
    yield* inTurn([serverParts(ctx, backend, undefined, soleId === id ? { after: member } : undefined)], 1)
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

/** The back ends whose shares the host's agent serves. */
export async function backendsOn(ctx: Context, host: string): Promise<HostedBackend[]> {
  const { backends, unopened } = await currentBackends(ctx)
  for (const name of unopened) await requireNoServers(ctx, name, host)
  return backends
    .filter((each) => each.host === host && each.driverName === 'ganesha')
    .map(({ name, driver }) => ({ name, host, options: (driver as GaneshaDriver).options }))
}

/** The single_svm back ends, each under the id of the server that stands for it, in order of that. */
export function soleServersOf(backends: readonly HostedBackend[]): [id: string, HostedBackend][] {
  return backends
    .filter(({ options }) => options.export_addresses.length > 0)
    .map((backend): [string, HostedBackend] => [soleServerId(backend.name), backend])
    .sort(([a], [b]) => (a < b ? -1 : 1))
}

export function soleServerOf({ name, options }: HostedBackend): HostedServer {
  return {
    id: soleServerId(name),
    backend: name,
    allocations: [],
    hostAddresses: options.export_addresses,
    exports: [],
  }
}

/** The one of these back ends that runs the server, if it is to run. */
export function runnerOf(server: ShareServer, backends: readonly HostedBackend[]): HostedBackend | undefined {
  const running = !isRetired(server) && Boolean(server.identifier || server.pending)
  return running ? backends.find(({ name }) => name === server.backend) : undefined
}

/** The shares of a server or, without one, of a single_svm back end. */
export function sharesAt(
  ctx: Context,
  backend: HostedBackend,
  serverId: string | null,
  walk?: Walk,
): AsyncGenerator<Row<Share>> {
  return serverId ? shares.by(ctx, 'server', serverId, walk) : shares.by(ctx, 'serverless', backend.name, walk)
}

/** The agent stops the servers that an answer leaves out. Without an answer it keeps them. */
async function requireNoServers(ctx: Context, name: string, host: string): Promise<void> {
  if ((await shareServers.find(ctx, 'backend', name))?.data.host !== serviceName({ host, name })) return
  const cause = `Back end ${name} has share servers on ${host}, and cannot be opened.`
  throw refusal('overloaded', `${cause} An admin must restore its driver or helper; Berth's log has the fault.`)
}

/** A server and then its exports; with `rest`, only the exports after that position. */
async function* serverParts(
  ctx: Context,
  backend: HostedBackend,
  server: ShareServer | undefined,
  rest?: Walk,
): AsyncGenerator<StoragePart[]> {
  const own = server
    ? { id: server.id, backend: backend.name, allocations: await allocationsOf(ctx, server), exports: [] }
    : soleServerOf(backend)
  if (server && own.allocations.length === 0) return
  const partWith = (piece: HostedServer): StoragePart => ({
    cursor: cursorAt(server ? 'server' : 'sole', own.id, piece.exports[0]?.shareId),
    servers: [piece],
    forwarders: [],
  })
  const parts = rest ? [] : [partWith(own)]
  for await (const rows of inBatches(sharesAt(ctx, backend, server?.id ?? null, rest), PER_READ)) {
    const served = rows.map((row) => row.data).filter(isServed)
    const exports = await pMap(served, (share) => exportOf(ctx, backend, share), { concurrency: FAN_OUT })
    yield [...parts.splice(0), ...exports.map((each) => partWith({ ...own, allocations: [], exports: [each] }))]
  }
  yield parts
}

export async function allocationsOf(ctx: Context, server: ShareServer): Promise<Allocation[]> {
  // Addresses that are only being checked, or that a failed update left, stay off the host.
  const inUse = ({ shareSubnetId: id }: Allocation): boolean =>
    id === null ||
    (server.shareSubnetIds.includes(id) && (server.pending !== null || !server.newSubnetIds.includes(id)))
  // A port may have been lost (see repair.ts) and its network deleted. That VXLAN id may now be another tenant's.
  const portIds = server.allocations.flatMap(({ portId, outside }) => (outside ? [] : portId))
  const held = (await ports.getMany(ctx, portIds)).map(({ data }) => data)
  const stillHeld = ({ portId, address, outside }: Allocation): boolean =>
    outside ?? held.some(({ id, fixedIps }) => id === portId && fixedIps.some((fixed) => fixed.address === address))
  return server.allocations.filter(inUse).filter(stillHeld)
}

export function isServed({ status, exportLocations }: Share): boolean {
  return status === 'creating' || (exportLocations.length > 0 && status !== 'deleting' && status !== 'error_deleting')
}

export async function exportOf(ctx: Context, { options }: HostedBackend, share: Share): Promise<HostedExport> {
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
  return {
    shareId: share.id,
    path: exportPath(share),
    size: share.size,
    isNew,
    rootSquash: options.root_squash,
    clients,
  }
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
