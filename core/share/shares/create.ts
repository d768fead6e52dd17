import { projectFor, requireRole } from '../../platform/access.ts'
import { relyOnConfig } from '../../platform/config/reliance.ts'
import { configRow } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import { derivedId, newResource } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { backendsIn, serviceName, usageId } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import { backendStatuses, holdCapacity, poolName } from '../backends/pools.ts'
import { type Choice, schedule } from '../backends/scheduler.ts'
import { planNewShare } from '../counts.ts'
import { type Start, withJobs } from '../jobs/jobs.ts'
import { provisionShare } from '../jobs/shares.ts'
import { type ServerList, serverListOf } from '../members.ts'
import { recordMessage } from '../messages/messages.ts'
import type { ShareType } from '../model.ts'
import { type Share, type ShareNetwork, shareServers, shares } from '../model.ts'
import { holdQuota } from '../quotas/limits.ts'
import { setUpServer } from '../servers/setup.ts'
import { type SNAPSHOT_FLAGS, specFlag } from '../specs/model.ts'
import { countUsage, holdSomeShare } from '../usage.ts'
import { holdForWork } from './access.ts'
import type { NewShare } from './request.ts'
import { resolveRequest } from './request.ts'

/**
 * Schedules a share and stores it, with its server if that is new, in one transaction. A share that no back end can
 * take is stored too, in `error` and with a message. It returns the share as it was accepted.
 */
export async function acceptShare(ctx: Context, input: NewShare): Promise<Share> {
  const projectId = projectFor(ctx, undefined, 'Creating a share')
  if (input.shared) requireRole(ctx, 'admin', 'Making a share public')
  const [id, serverId] = [ctx.random.uuid(), ctx.random.uuid()]
  return withJobs(ctx, (start) =>
    createOnce(ctx, shares, async (tx) => {
      const config = await configRow(ctx, { fresh: true })
      const { type, zone, network, size, source } = await resolveRequest(ctx, input)
      const specs = type.extraSpecs
      const accepted: Share = {
        ...newShare(ctx, id, { ...input, size }, type),
        zone: zone ?? null,
        shareNetworkId: network?.data.id ?? null,
      }
      await holdQuota(tx, accepted, { shares: 1, gigabytes: size }, size)
      if (source) {
        tx.assert(source.snapshot, source.snapshot)
        await holdForWork(tx, source.parent)
      }
      if (network) tx.assert(network, network)
      // A share from a snapshot goes where the snapshot is.
      const parent = source?.parent.data
      const [statuses, serverList] = await Promise.all([
        backendStatuses(
          ctx,
          backendsIn(ctx, config?.data).filter(({ name }) => !parent || name === parent.backend),
        ),
        network && serverListOf(tx, network.data.id, projectId),
      ])
      const servers = await shareServers.getMany(ctx, serverList?.ids ?? [])
      if (serverList && servers.length < serverList.ids.length) throw new Retry('a listed share server is missing')
      const request = { ...accepted, specs, zone, network: network?.data, servers: servers.map(({ data }) => data) }
      const choice = schedule(statuses, request)
      if ('cause' in choice) {
        planNewShare(tx, { ...accepted, status: 'error' })
        recordMessage(tx, { projectId, resourceType: 'share', resourceId: id, action: 'allocate_host', ...choice })
        return accepted
      }

      const { backend, server, usage } = choice
      holdCapacity(tx, choice, size)
      if (parent) return planClone(tx, start, { ...accepted, ...placementOn(backend), serverId: parent.serverId })
      // A back end cannot leave the configuration while it has a share. So only its first share, or a new server, needs
      // a condition on the configuration.
      if (usage.shares === 0 || (serverList && !server)) relyOnConfig(tx, config)
      else holdSomeShare(tx, usageId(backend))
      const used = servers.find(({ data }) => data === server)
      if (used) tx.assert(used, used)
      else if (network && serverList)
        planServer(tx, start, { id: serverId, projectId, network: network.data, serverList }, choice)
      // A server that is being set up starts the jobs of its shares when it is done.
      if (!network || server?.pending === null) start(tx, provisionShare, [id], {})
      return planNewShare(tx, {
        ...accepted,
        ...placementOn(backend),
        serverId: network ? (server?.id ?? serverId) : null,
      })
    }),
  )
}

/** A share of the caller's that is on no back end yet. */
export function newShare(ctx: Context, id: string, input: NewShare & { size: number }, type: ShareType): Share {
  const promises = (flag: (typeof SNAPSHOT_FLAGS)[number]): boolean => specFlag(type.extraSpecs, flag)
  return {
    ...newResource(ctx, id),
    instanceId: derivedId('instance', id),
    projectId: ctx.caller.projectId,
    userId: ctx.caller.userId,
    charged: true,
    name: input.name ?? null,
    description: input.description ?? null,
    shared: input.shared ?? false,
    protocol: input.protocol.toUpperCase(),
    size: input.size,
    metadata: input.metadata ?? {},
    typeId: type.id,
    snapshotSupport: promises('snapshot_support'),
    mountSnapshotSupport: promises('mount_snapshot_support'),
    cloneSupport: promises('create_share_from_snapshot_support'),
    revertSupport: promises('revert_to_snapshot_support'),
    snapshotId: input.snapshotId ?? null,
    status: 'creating',
    ...{ work: null, expiresAt: null, zone: null, shareNetworkId: null },
    ...{ backend: null, host: null, serverId: null, providerLocation: null, exportLocations: [] },
  }
}

export function placementOn(backend: Backend): Pick<Share, 'backend' | 'host' | 'zone'> {
  return { backend: backend.name, host: poolName(backend), zone: backend.zone }
}

function planClone(tx: Transaction, start: Start, share: Share): Share {
  start(tx, provisionShare, [share.id], {})
  return planNewShare(tx, share)
}

function planServer(
  tx: Transaction,
  start: Start,
  {
    id,
    projectId,
    network,
    serverList,
  }: { id: string; projectId: string; network: ShareNetwork; serverList: ServerList },
  { backend, subnets }: Choice,
): void {
  const updateSupport = backend.driver.abilities.allocationUpdate === true
  shareServers.insert(tx, {
    ...newResource(tx.ctx, id),
    projectId,
    shareNetworkId: network.id,
    backend: backend.name,
    host: serviceName(backend),
    zone: subnets[0]?.zone ?? null,
    shareSubnetIds: subnets.map((subnet) => subnet.id),
    newSubnetIds: [],
    status: 'creating',
    pending: 'setup',
    failure: null,
    identifier: null,
    updateSupport,
    allocations: [],
    secrets: { details: {} },
  })
  serverList.save([...serverList.ids, id])
  countUsage(tx, network.id, { servers: 1, fixedServers: updateSupport ? 0 : 1 })
  countUsage(tx, usageId(backend), { servers: 1 })
  start(tx, setUpServer, [id], {})
}
