import { requireOwner, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { snapshotRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { requireActive, shareError } from '../errors.ts'
import {
  type Share,
  type ShareNetwork,
  type ShareServer,
  type Snapshot,
  shareNetworks,
  shareServers,
  shares,
} from '../model.ts'
import { countUsage } from '../usage.ts'

export async function shareToChange(ctx: Context, id: string, action: string): Promise<Row<Share>> {
  const row = await visibleRow(ctx, shares, id)
  requireOwner(ctx, row.data, action)
  return row
}

export function requireAvailable(noun: 'Share' | 'Snapshot', { id, status }: Share | Snapshot): void {
  if (status !== 'available') throw shareError('share_not_available', `${noun} ${id} is ${status}, not available.`)
}

/** Refuses to delete what has work under way. */
export function requireDeletable(noun: 'Share' | 'Snapshot', { id, status }: Share | Snapshot): void {
  if (status !== 'creating' && status !== 'deleting') return
  throw shareError('share_busy', `${noun} ${id} is ${status}. Wait, or have an admin delete it by force.`)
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
