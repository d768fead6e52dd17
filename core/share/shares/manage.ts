import { requireRole } from '../../platform/access.ts'
import { relyOnConfig } from '../../platform/config/reliance.ts'
import { configRow } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { backendsIn, serviceName, usageId } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import type { ManagedShare } from '../backends/drivers/driver.ts'
import type { BackendStatus } from '../backends/pools.ts'
import { backendStatuses } from '../backends/pools.ts'
import { hasStorage, planNewShare } from '../counts.ts'
import { requireActive, shareError } from '../errors.ts'
import { callForShare } from '../jobs/driver-calls.ts'
import { withShareUpdate } from '../jobs/export-locations.ts'
import { withJobs } from '../jobs/jobs.ts'
import { defineWork, made, planEndOfWork, planWork } from '../jobs/share-work.ts'
import { planForget } from '../jobs/shares.ts'
import { dataOf, holdSharesOn, isRetired, requireCount } from '../members.ts'
import type { Metadata, Share, ShareServer } from '../model.ts'
import { shareNetworks, shareServers, shares, WORK_STATUSES } from '../model.ts'
import { unmetSpec } from '../specs/match.ts'
import type { ExtraSpecs } from '../specs/model.ts'
import { HANDLES_SERVERS, specFlag } from '../specs/model.ts'
import { effectiveSpecs, resolveShareType } from '../types/types.ts'
import { holdUsage } from '../usage.ts'
import type { ShareView } from '../view.ts'
import { backendOf, holdForWork, holdNoSnapshots, liveShareToChange, requireAtRest, requireCall } from './access.ts'
import { newShare, placementOn } from './create.ts'
import type { NewShare } from './request.ts'
import { LARGEST_GB } from './request.ts'

export interface ManageRequest extends Pick<NewShare, 'protocol' | 'name' | 'description' | 'shared' | 'type'> {
  /** The pool: `host@backend#pool`. */
  readonly host: string
  readonly path: string
  readonly serverId?: string
  readonly options?: Metadata
}

/**
 * Makes a share, in the caller's project, of storage that a back end has already. The data exists whatever a quota or
 * a capacity says, so neither refuses it; both count it. Returns the share as it was accepted.
 */
export async function manageShare(ctx: Context, input: ManageRequest): Promise<ShareView> {
  requireRole(ctx, 'admin', 'Managing a share')
  const id = ctx.random.uuid()
  const share = await withJobs(ctx, (start) =>
    createOnce(ctx, shares, async (tx) => {
      const config = await configRow(ctx, { fresh: true })
      const status = await poolNamed(ctx, backendsIn(ctx, config?.data), input.host)
      const { backend } = status
      const type = await resolveShareType(ctx, input.type)
      const specs = await effectiveSpecs(ctx, type)
      const server = await holdServer(tx, backend, specs, input.serverId)
      const unmet = unmetSpec(specs, status.capabilities)
      if (unmet) throw shareError('invalid_share', `${input.host} does not meet the share type's extra spec ${unmet}.`)
      requireCall(backend, 'manageShare', 'manage a share')
      await holdUnclaimed(tx, backend, server, input.path)
      relyOnConfig(tx, config)
      start(tx, manageJob, [id], { workId: id })
      return planNewShare(tx, {
        ...newShare(ctx, id, { ...input, size: 0 }, type),
        ...placementOn(backend),
        shareNetworkId: server?.shareNetworkId ?? null,
        serverId: server?.id ?? null,
        status: WORK_STATUSES.manage.during,
        work: { id, action: 'manage', path: input.path },
        secrets: { driverOptions: input.options ?? {} },
      })
    }),
  )
  return { ...share, accessRulesStatus: 'active' }
}

async function poolNamed(ctx: Context, backends: readonly Backend[], pool: string): Promise<BackendStatus> {
  const [service = '', name] = pool.split('#')
  if (!name) throw shareError('invalid_share', `${pool} names no pool. Write it as host@backend#pool.`)
  const named = backends.filter((backend) => serviceName(backend) === service)
  const [status] = await backendStatuses(ctx, named)
  if (!status) throw notFound('service', service)
  if (!status.up) throw shareError('invalid_share', `Back end ${service} is down. Start the agent on its host.`)
  return status
}

async function holdServer(
  tx: Transaction,
  backend: Backend,
  specs: ExtraSpecs,
  id: string | undefined,
): Promise<ShareServer | undefined> {
  const needed = specFlag(specs, HANDLES_SERVERS)
  if (needed !== Boolean(id)) {
    const way = needed ? 'Name the share server (from microversion 2.49)' : 'Name no share server'
    throw shareError('invalid_share', `The share type has ${HANDLES_SERVERS} = ${needed}. ${way}.`)
  }
  if (!id) return undefined
  const row = await shareServers.get(tx.ctx, id)
  if (row?.data.backend !== backend.name) {
    throw shareError('invalid_share', `Back end ${serviceName(backend)} has no share server ${id}.`)
  }
  if (row.data.status !== 'active' || row.data.pending || isRetired(row.data)) {
    throw shareError('share_server_not_active', `Share server ${id} is ${row.data.status}, not active.`)
  }
  const network = await shareNetworks.require(tx.ctx, row.data.shareNetworkId)
  requireActive(network.data)
  tx.assert(row, row)
  tx.assert(network, network)
  return row.data
}

/** Refuses a path that a share has, or is being managed from. Two requests for one path cannot both commit. */
async function holdUnclaimed(
  tx: Transaction,
  backend: Backend,
  server: ShareServer | undefined,
  path: string,
): Promise<void> {
  const neighbours = server
    ? (await holdSharesOn(tx, server.id)).map(({ data }) => data)
    : requireCount(
        (await holdUsage(tx, usageId(backend))).shares,
        (await dataOf(shares.by(tx.ctx, 'host', backend.host))).filter((share) => share.backend === backend.name),
        `the shares of back end ${backend.name}`,
      )
  const holder = neighbours.find(
    ({ work, exportLocations }) =>
      (work?.action === 'manage' && work.path === path) || exportLocations.some((location) => location.path === path),
  )
  if (holder) throw shareError('already_managed', `${path} belongs to share ${holder.id} already.`)
}

export const manageJob = defineWork<'manage', ManagedShare>('share.manage', {
  drive: (ctx, job, share, { path }) =>
    callForShare(ctx, job, share, async (driver, call) => {
      if (!driver.abilities.protocols.includes(share.protocol)) throw new Error(`${share.protocol} is not offered.`)
      const found = await driver.manageShare?.(call, share, { path, options: share.secrets?.driverOptions ?? {} })
      if (found && !(found.size > 0 && found.size <= LARGEST_GB))
        throw new Error(`Its size cannot be ${found.size} GiB.`)
      return found
    }),
  finish(tx, row, { path }, { size, exportLocations = [{ path }], ...rest }) {
    const share = withShareUpdate(tx.ctx, row.data, { ...rest, exportLocations })
    return planEndOfWork(tx, row, { ...share, size: Math.ceil(size), status: 'available' })
  },
})

/** Forgets a share and its access rules, and leaves its data on the back end. */
export async function unmanageShare(ctx: Context, id: string, { withServer = true } = {}): Promise<void> {
  requireRole(ctx, 'admin', 'Unmanaging a share')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await liveShareToChange(ctx, id, 'Unmanaging a share')
      const share = row.data
      if (share.serverId && !withServer) {
        throw refusal('forbidden', `Share ${id} is on a share server. Unmanaging it needs microversion 2.49.`)
      }
      requireAtRest('Share', share)
      await holdNoSnapshots(tx, share)
      if (isOnBackend(share)) {
        requireCall(await backendOf(ctx, share), 'unmanageShare', 'unmanage a share')
        await holdForWork(tx, row)
      }
      planWork(tx, start, unmanageJob, row, { id: tx.stamp, action: 'unmanage' })
    }),
  )
}

function isOnBackend(share: Share): boolean {
  return share.backend !== null && hasStorage(share)
}

export const unmanageJob = defineWork<'unmanage', true>('share.unmanage', {
  drive: async (ctx, job, share) =>
    !isOnBackend(share) || callForShare(ctx, job, share, (driver, call) => made(driver.unmanageShare?.(call, share))),
  async finish(tx, row) {
    await planForget(tx, row)
    const { serverId } = row.data
    const server = serverId && isOnBackend(row.data) ? await shareServers.get(tx.ctx, serverId) : undefined
    if (server) shareServers.update(tx, server, { ...server.data, autoDeletable: false })
  },
})
