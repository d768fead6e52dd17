import { requireOwner, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { snapshotRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { requireBackend } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import type { ShareDriver } from '../backends/drivers/driver.ts'
import { requireActive, shareError } from '../errors.ts'
import type { ShareStatus, SnapshotStatus } from '../model.ts'
import {
  MIGRATION_STATUSES,
  type Share,
  type ShareNetwork,
  type ShareServer,
  type Snapshot,
  shareNetworks,
  shareServers,
  shares,
  WORK_STATUSES,
} from '../model.ts'
import { countUsage, holdUsage } from '../usage.ts'

export async function shareToChange(ctx: Context, id: string, action: string): Promise<Row<Share>> {
  const row = await visibleRow(ctx, shares, id)
  requireOwner(ctx, row.data, action)
  return row
}

/** {@link shareToChange}, for what cannot be done to a share in the recycle bin. */
export async function liveShareToChange(ctx: Context, id: string, action: string): Promise<Row<Share>> {
  const row = await shareToChange(ctx, id, action)
  if (row.data.expiresAt === null) return row
  throw shareError('in_recycle_bin', `Share ${id} is in the recycle bin. ${action} is possible once it is restored.`)
}

/** Its status, unless an admin has reset that while work is under way. */
export function stateOf(resource: Share | Snapshot): ShareStatus | SnapshotStatus {
  return 'work' in resource && resource.work ? WORK_STATUSES[resource.work.action].during : resource.status
}

export function requireAvailable(noun: 'Share' | 'Snapshot', resource: Share | Snapshot): void {
  const state = stateOf(resource)
  if (state !== 'available')
    throw shareError('share_not_available', `${noun} ${resource.id} is ${state}, not available.`)
}

const BUSY: readonly string[] = [
  ...['creating', 'deleting', 'restoring', ...MIGRATION_STATUSES],
  ...Object.values(WORK_STATUSES).map(({ during }) => during),
]

/** Refuses to remove what has work under way. */
export function requireAtRest(noun: 'Share' | 'Snapshot', resource: Share | Snapshot): void {
  const state = stateOf(resource)
  if (!BUSY.includes(state)) return
  throw shareError('share_busy', `${noun} ${resource.id} is ${state}. Wait, or have an admin delete it by force.`)
}

export async function holdNoSnapshots(tx: Transaction, { id }: Share): Promise<void> {
  const { snapshots } = await holdUsage(tx, id)
  if (snapshots > 0)
    throw shareError('share_has_snapshots', `Share ${id} has ${snapshots} snapshot(s). Delete them first.`)
}

/** Refuses at once what a back end's driver has no call for. `what` completes "cannot …". */
export function requireCall({ driver, driverName }: Backend, call: keyof ShareDriver, what: string): void {
  if (!driver[call]) throw shareError('driver_unsupported', `The ${driverName} driver cannot ${what}.`)
}

export function backendOf(ctx: Context, { id, backend }: Share): Promise<Backend> {
  if (backend === null) throw shareError('share_not_available', `Share ${id} is on no back end. Delete it.`)
  return requireBackend(ctx, backend)
}

/**
 * For a transaction that starts work on a share, which must not overlap an update of its server. It commits only if the
 * share is unchanged, and it forces a concurrent request that adds a subnet to retry.
 */
export async function holdForWork(tx: Transaction, row: Row<Share>): Promise<void> {
  tx.assert(row, row)
  const { serverId, shareNetworkId } = row.data
  if (!serverId || !shareNetworkId) return
  // Read all three together, or the error could name a server that the share has since left.
  const rows = await snapshotRows(tx.ctx, [row, shareServers.key(serverId), shareNetworks.key(shareNetworkId)])
  const [share, server, network] = rows as [Row?, Row<ShareServer>?, Row<ShareNetwork>?]
  if (share?.stamp !== row.stamp) throw new Retry(`share ${row.data.id} has changed`)
  if (!server) throw notFound(shareServers.kind, serverId)
  if (!network) throw notFound(shareNetworks.kind, shareNetworkId)
  if (network.data.change?.serverIds.includes(serverId)) requireActive(network.data)
  if (server.data.status !== 'active' || server.data.pending) {
    throw shareError('unhealthy', `The share server of share ${row.data.id} is ${server.data.status}, not active.`)
  }
  tx.assert(server, server)
  tx.assert(network, network)
  countUsage(tx, shareNetworkId, {})
}
