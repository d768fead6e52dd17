import { formatAddress } from '../../ip/address.ts'
import { netmask, prefix } from '../../ip/prefix.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import { requireBackend, soleServerId } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import type { Call, NetworkInfo, ServerCall, ServerInfo, ShareDriver } from '../backends/drivers/driver.ts'
import { shareError } from '../errors.ts'
import { type Share, type ShareServer, securityServices, shareNetworks, shareServers } from '../model.ts'
import { awaitHost, JobParked } from './host-work.ts'
import type { Job } from './jobs.ts'

/** Calls a driver about a server. Without a job, nothing waits for the host. */
export async function callForServer<T>(
  ctx: Context,
  job: Job | undefined,
  backend: Backend,
  server: ShareServer,
  call: (driver: ShareDriver, call: ServerCall) => Promise<T> | undefined,
): Promise<T | undefined> {
  const info = await serverInfo(ctx, server)
  return withDriverErrors(() => call(backend.driver, { ...callOf(ctx, job, backend, info), server: info }))
}

/** Calls the driver of a share. It does nothing for a share that has no back end, or whose server was never set up. */
export async function callForShare<T>(
  ctx: Context,
  job: Job,
  share: Share,
  call: (driver: ShareDriver, call: Call) => Promise<T> | undefined,
): Promise<T | undefined> {
  if (share.backend === null) return undefined
  const [backend, server] = await Promise.all([
    requireBackend(ctx, share.backend),
    share.serverId === null ? undefined : shareServers.require(ctx, share.serverId),
  ])
  if (server?.data.identifier === null) return undefined
  const info = server ? await serverInfo(ctx, server.data) : null
  return withDriverErrors(() => call(backend.driver, callOf(ctx, job, backend, info)))
}

function callOf(ctx: Context, job: Job | undefined, { name, host, mode }: Backend, server: ServerInfo | null): Call {
  const onHost: Call['onHost'] = async (work) => {
    const { operation } = work ?? {}
    const anyAgentCan = server !== null && (!operation || (operation.action === 'create' && !operation.source))
    if (job)
      await awaitHost(ctx, job, {
        ...work,
        host,
        serverId: server?.id ?? soleServerId(name),
        needsResult: !anyAgentCan,
      })
  }
  return { ctx, backend: { name, host, mode }, server, onHost }
}

/** Any error from a driver fails the work for good, except Berth's own signals to wait or retry. */
async function withDriverErrors<T>(call: () => Promise<T> | undefined): Promise<T | undefined> {
  try {
    return await call()
  } catch (error) {
    if (error instanceof JobParked || isRefusal(error, 'lease_lost', 'overloaded')) throw error
    const code = (error as { unchanged?: unknown } | null)?.unchanged === true ? 'driver_refused' : 'driver_failed'
    throw shareError(code, error instanceof Error ? error.message : String(error), { cause: error })
  }
}

async function serverInfo(ctx: Context, server: ShareServer): Promise<ServerInfo> {
  const serviceIds = (await shareNetworks.get(ctx, server.shareNetworkId))?.data.securityServiceIds ?? []
  return {
    id: server.id,
    projectId: server.projectId,
    networks: server.shareSubnetIds.flatMap((id) => networkInfo(server, id)),
    adminNetwork: networkInfo(server, null)[0] ?? null,
    securityServices: (await securityServices.getMany(ctx, serviceIds)).map(({ data }) => data),
    details: server.secrets.details,
  }
}

function networkInfo(server: ShareServer, shareSubnetId: string | null): NetworkInfo[] {
  const allocations = server.allocations.filter((allocation) => allocation.shareSubnetId === shareSubnetId)
  return allocations.slice(0, 1).map(({ portId, address, mac, routes, ...link }) => {
    const block = prefix(link.cidr)
    const text = (value: bigint): string => formatAddress({ family: block.family, value })
    const broadcast = block.family === 4 ? text(block.last) : null
    return { ...link, network: text(block.first), netmask: formatAddress(netmask(block)), broadcast, allocations }
  })
}
