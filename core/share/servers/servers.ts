import { withHeartbeats } from '../../hosts/heartbeats.ts'
import { hostId, hosts } from '../../hosts/model.ts'
import { requireRole } from '../../platform/access.ts'
import { relyOnConfig } from '../../platform/config/reliance.ts'
import { configRow } from '../../platform/config/settings.ts'
import { type Context, elevated } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { refusal } from '../../platform/errors.ts'
import { inBatches, KEYS_PER_CALL } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { transact } from '../../platform/store/transaction.ts'
import { listBackends, serviceName } from '../backends/backends.ts'
import { faultOf } from '../backends/health.ts'
import { requireActive, shareError } from '../errors.ts'
import { isPermanent, withJobs } from '../jobs/jobs.ts'
import { narrowed } from '../listing.ts'
import { dataOf, isRetired } from '../members.ts'
import { type SecurityService, type ShareServer, securityServices, shareNetworks, shareServers } from '../model.ts'
import { shareSettings } from '../settings.ts'
import { countUsage, withUsage } from '../usage.ts'
import type { ListedServer, ShareServerView } from '../view.ts'
import { planRetire } from './delete.ts'
import { restorePorts } from './repair.ts'
import { setUpServer } from './setup.ts'
import { updateServer } from './update.ts'

/** Each takes two of a transaction's writes. */
const MAX_AT_ONCE = 40

export async function getShareServer(ctx: Context, id: string): Promise<ShareServerView> {
  requireRole(ctx, 'admin', 'Reading a share server')
  const server = (await shareServers.require(ctx, id)).data
  const network = (await shareNetworks.get(ctx, server.shareNetworkId))?.data
  const services = await securityServices.getMany(ctx, network?.securityServiceIds ?? [])
  const reason = server.failure?.reason ?? (await faultOnHost(ctx, server))
  const failure: ShareServerView['details'] = reason ? { failure: reason } : {}
  const details = {
    ...server.secrets.details,
    ...Object.fromEntries(services.map(({ data }) => [`security_service_${data.type}`, serviceDetails(data)])),
    ...failure,
  }
  return { ...server, shareNetworkName: network?.name ?? null, details: ctx.caller.observing ? failure : details }
}

async function faultOnHost(ctx: Context, server: ShareServer): Promise<string | undefined> {
  const backend = (await listBackends(ctx)).find((each) => serviceName(each) === server.host)
  if (!backend?.driver.abilities.hosted) return undefined
  const [host] = await withHeartbeats(ctx, await hosts.getMany(ctx, [hostId(backend.host)]))
  return faultOf(server.id, backend.host, host)
}

function serviceDetails({ name, ou, domain, server, dnsIp, user, type, secrets }: SecurityService): string {
  return JSON.stringify({ name, ou, domain, server, dns_ip: dnsIp, user, type, password: secrets.password })
}

export async function* listShareServers(
  ctx: Context,
  { projectId, shareNetworkId, host }: { projectId?: string; shareNetworkId?: string; host?: string } = {},
  walk: Walk = {},
): AsyncGenerator<ListedServer> {
  requireRole(ctx, 'admin', 'Listing share servers')
  const narrowing = [
    ['network', shareNetworkId],
    ['project', projectId],
    ['host', host],
  ] as const
  const rows = narrowed(ctx, shareServers, narrowing, walk) ?? shareServers.all(ctx, walk)
  for await (const batch of inBatches(rows, KEYS_PER_CALL)) {
    const servers = batch
      .map(({ data }) => data)
      .filter((server) => server.projectId === (projectId ?? server.projectId))
    const networkIds = servers.map(({ shareNetworkId }) => shareNetworkId)
    const names = new Map((await shareNetworks.getMany(ctx, networkIds)).map(({ data }) => [data.id, data.name]))
    for (const server of servers) yield { ...server, shareNetworkName: names.get(server.shareNetworkId) ?? null }
  }
}

export async function deleteShareServer(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a share server')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, id)
      await planRetire(tx, start, await shareNetworks.get(ctx, row.data.shareNetworkId), [row])
      if (row.data.status === 'active' || row.data.status === 'error') return
      throw shareError('share_server_busy', `Share server ${id} is ${row.data.status}. Reset its status to delete it.`)
    }),
  )
}

/** It changes only what is shown, and whether new shares may go there. It repairs nothing; a retry does. */
export async function resetShareServerStatus(ctx: Context, id: string, status: ShareServer['status']): Promise<void> {
  requireRole(ctx, 'admin', 'Resetting a status')
  await transact(ctx, async (tx) => {
    const row = await shareServers.require(ctx, id)
    shareServers.update(tx, row, { ...row.data, status })
  })
}

/** For servers that were made before their driver gained the ability, or that must not use it. All change, or none. */
export async function setUpdateSupport(
  ctx: Context,
  ids: readonly string[],
  updateSupport: boolean,
): Promise<ShareServer[]> {
  requireRole(ctx, 'admin', "Setting a share server's capabilities")
  if (ids.length > MAX_AT_ONCE) throw refusal('invalid', `Name at most ${MAX_AT_ONCE} servers, not ${ids.length}.`)
  return transact(ctx, async (tx) => {
    const rows = await Promise.all([...new Set(ids)].map((id) => shareServers.require(ctx, id)))
    return rows.map((row) => {
      const server = row.data
      if (server.updateSupport === updateSupport) return server
      if (!isRetired(server)) countUsage(tx, server.shareNetworkId, { fixedServers: updateSupport ? -1 : 1 })
      return shareServers.update(tx, row, { ...server, updateSupport }).data
    })
  })
}

/**
 * Restores the ports that a server has lost, and does again the set-up, update or deletion that failed. Returns the
 * server as it then is, unless it is gone.
 */
export async function retryShareServer(ctx: Context, id: string): Promise<ShareServer | undefined> {
  requireRole(ctx, 'admin', 'Retrying a share server')
  const workId = ctx.random.uuid()
  const restored = await restorePorts(elevated(ctx), id)
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, id)
      const { failure, pending, status, shareNetworkId, zone } = row.data
      if (restored && !failure) return
      if (!failure || pending) {
        throw shareError('nothing_to_retry', `Share server ${id} is ${status}, and has no failed work to retry.`)
      }
      const network = await shareNetworks.get(ctx, shareNetworkId)
      if (failure.during === 'delete' || !network) return planRetire(tx, start, network, [row])
      if (network.data.change?.serverIds.includes(id)) requireActive(network.data)
      tx.assert(network, network)
      countUsage(tx, shareNetworkId, {})
      if (failure.during === 'update') {
        shareServers.update(tx, row, { ...row.data, status: 'network_change', pending: 'update', workId })
        return start(tx, updateServer, [id], { workId })
      }
      // It holds no address, so nothing has kept its helper from being changed.
      relyOnConfig(tx, await configRow(ctx, { fresh: true }))
      const shareSubnetIds = network.data.subnets.filter((subnet) => subnet.zone === zone).map((subnet) => subnet.id)
      shareServers.update(tx, row, { ...row.data, status: 'creating', pending: 'setup', workId, shareSubnetIds })
      start(tx, setUpServer, [id], { workId })
    }),
  )
  return (await shareServers.get(ctx, id))?.data
}

/** Deletes servers that have had no share for a while, which gives their addresses back. */
export const idleServerSweep: Sweep = {
  name: 'share_servers.idle',
  async run(ctx) {
    const settings = await shareSettings.read(ctx)
    if (!settings.automatic_share_server_cleanup) return
    const cutoff = ctx.clock.now() - settings.unused_share_server_cleanup_interval * 60_000
    const quiet = (await dataOf(shareServers.all(ctx))).filter(
      ({ pending, updatedAt, autoDeletable = true }) => autoDeletable && !pending && updatedAt <= cutoff,
    )
    for (const [{ id }, { shares, changedAt }] of await withUsage(ctx, quiet)) {
      if (shares > 0 || changedAt > cutoff || ctx.clock.now() > ctx.deadline) continue
      await deleteShareServer(ctx, id).catch((error: unknown) => {
        // It has been given a share or other work since it was listed.
        if (!isPermanent(error)) throw error
      })
    }
  },
}
