import { projectFor, requireRole, visibleRow } from '../../platform/access.ts'
import { relyOnConfig } from '../../platform/config/reliance.ts'
import { configRow } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { derivedId, newResource } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { backendsIn, listBackends, serviceName, usageId } from '../backends/backends.ts'
import { type BackendStatus, backendStatuses, poolName } from '../backends/pools.ts'
import { type Choice, schedule, subnetsFor } from '../backends/scheduler.ts'
import { findZone } from '../backends/zones.ts'
import { requireActive, shareError } from '../errors.ts'
import { type Start, withJobs } from '../jobs/jobs.ts'
import { countShare, provisionShare } from '../jobs/shares.ts'
import { type ServerList, serverListOf } from '../members.ts'
import { recordMessage } from '../messages.ts'
import type { ShareType } from '../model.ts'
import { type Metadata, type Share, type ShareNetwork, shareNetworks, shareServers, shares } from '../model.ts'
import { defaultShareNetwork } from '../networks/access.ts'
import { setUpServer } from '../servers/setup.ts'
import { HANDLES_SERVERS, specFlag, specZones } from '../specs/model.ts'
import { effectiveSpecs, resolveShareType } from '../types/types.ts'
import { countUsage, holdSomeShare, holdUsage } from '../usage.ts'
import { getSnapshot } from './snapshots.ts'

export interface NewShare {
  readonly protocol: string
  /** In GiB. */
  readonly size: number
  readonly name?: string | null
  readonly description?: string | null
  readonly metadata?: Metadata
  readonly shared?: boolean
  /** An id or a name. */
  readonly type?: string
  readonly shareNetworkId?: string
  readonly zone?: string
  readonly snapshotId?: string
}

const LARGEST_GB = 2 ** 31 - 1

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
      const { type, zone, network } = await resolve(ctx, input)
      const specs = type.extraSpecs
      const accepted: Share = {
        ...newResource(ctx, id),
        instanceId: derivedId('instance', id),
        projectId,
        userId: ctx.caller.userId,
        name: input.name ?? null,
        description: input.description ?? null,
        shared: input.shared ?? false,
        protocol: input.protocol.toUpperCase(),
        size: input.size,
        metadata: input.metadata ?? {},
        typeId: type.id,
        snapshotSupport: specFlag(specs, 'snapshot_support'),
        mountSnapshotSupport: specFlag(specs, 'mount_snapshot_support'),
        status: 'creating',
        zone: zone ?? null,
        shareNetworkId: network?.data.id ?? null,
        ...{ backend: null, host: null, serverId: null, exportLocations: [] },
      }
      if (network) tx.assert(network, network)
      const [statuses, serverList] = await Promise.all([
        backendStatuses(ctx, backendsIn(ctx, config?.data)),
        network && serverListOf(tx, network.data.id, projectId),
      ])
      const servers = await shareServers.getMany(ctx, serverList?.ids ?? [])
      if (serverList && servers.length < serverList.ids.length) throw new Retry('a listed share server is missing')
      const request = { ...accepted, specs, zone, network: network?.data, servers: servers.map(({ data }) => data) }
      const choice = schedule(statuses, request)
      if ('cause' in choice) {
        store(tx, { ...accepted, status: 'error' })
        recordMessage(tx, { projectId, resourceType: 'share', resourceId: id, action: 'allocate_host', ...choice })
        return accepted
      }

      const { backend, server } = choice
      const usage = Number.isFinite(backend.capacity)
        ? await holdUsage(tx, usageId(backend))
        : (statuses.find((each) => each.backend === backend) as BackendStatus).usage
      if (usage.gigabytes + input.size > backend.capacity) throw new Retry('the back end has filled up meanwhile')
      // A back end cannot leave the configuration while it has a share. So only its first share, or a new server, needs
      // a condition on the configuration.
      if (usage.shares === 0 || (serverList && !server)) relyOnConfig(tx, config)
      else holdSomeShare(tx, usageId(backend))
      const placed = { ...accepted, backend: backend.name, host: poolName(backend), zone: backend.zone }
      const used = servers.find(({ data }) => data === server)
      if (used) tx.assert(used, used)
      else if (network && serverList)
        planServer(tx, start, { id: serverId, projectId, network: network.data, serverList }, choice)
      // A server that is being set up starts the jobs of its shares when it is done.
      if (!network || server?.pending === null) start(tx, provisionShare, [id], {})
      return store(tx, { ...placed, serverId: network ? (server?.id ?? serverId) : null })
    }),
  )
}

function store(tx: Transaction, share: Share): Share {
  countShare(tx, share, 1)
  return shares.insert(tx, share).data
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

/** Looks up what the request names. "Not found" errors come before errors about values that do not fit. */
async function resolve(
  ctx: Context,
  input: NewShare,
): Promise<{ type: ShareType; zone: string | undefined; network: Row<ShareNetwork> | undefined }> {
  if (input.snapshotId) await getSnapshot(ctx, input.snapshotId)
  const zone = input.zone ? await findZone(ctx, input.zone) : undefined
  if (input.zone && !zone) throw notFound('availability_zone', input.zone)
  const named = input.shareNetworkId ? await visibleRow(ctx, shareNetworks, input.shareNetworkId) : undefined
  const stored = await resolveShareType(ctx, input.type)
  const type = { ...stored, extraSpecs: await effectiveSpecs(ctx, stored) }
  await requireFit(ctx, input, type, zone)
  if (!specFlag(type.extraSpecs, HANDLES_SERVERS)) return { type, zone, network: undefined }

  const network = named ?? (await defaultShareNetwork(ctx, type))
  requireActive(network.data)
  if (zone ? subnetsFor(network.data, zone).length === 0 : network.data.subnets.length === 0) {
    const where = zone ? ` for zone ${zone}, and no default one` : ''
    throw shareError('invalid_share', `Share network ${network.data.id} has no subnet${where}. Add one.`)
  }
  return { type, zone, network }
}

async function requireFit(ctx: Context, input: NewShare, type: ShareType, zone: string | undefined): Promise<void> {
  const refuse = (message: string): never => {
    throw shareError('invalid_share', message)
  }
  if (input.snapshotId) refuse('No back end makes a share from a snapshot. Mount the snapshot, and copy from it.')
  const least = Number(type.extraSpecs['provisioning:min_share_size'] ?? 1)
  const most = Number(type.extraSpecs['provisioning:max_share_size'] ?? LARGEST_GB)
  if (!Number.isInteger(input.size) || input.size < least || input.size > most) {
    refuse(`A share of type ${type.name} takes a whole number of GiB from ${least} to ${most}, not ${input.size}.`)
  }
  const usual = ['NFS', 'CIFS']
  if (!usual.includes(input.protocol.toUpperCase())) {
    const offered = new Set([
      ...usual,
      ...(await listBackends(ctx)).flatMap(({ driver }) => driver.abilities.protocols),
    ])
    if (!offered.has(input.protocol.toUpperCase())) {
      refuse(`Protocol ${input.protocol} is not offered. Choose from ${[...offered].join(', ')}.`)
    }
  }
  const zones = specZones(type.extraSpecs)
  if (zone && zones && !zones.includes(zone)) refuse(`Share type ${type.name} is for ${zones.join(', ')}, not ${zone}.`)
}
