import type { Key, Row } from '../platform/store/item.ts'
import type { Transaction } from '../platform/store/transaction.ts'
import { chargesOf } from './accounts.ts'
import { usageId } from './backends/backends.ts'
import type { Share, ShareNetwork, Snapshot } from './model.ts'
import { shares } from './model.ts'
import { holdShareType, releaseShareType } from './types/types.ts'
import type { Amounts, Tally } from './usage.ts'
import { dropUsage, recount } from './usage.ts'

// Every change that bears on a count goes through the `plan` functions here. They write the counts in the same
// transaction as the resource, so no crash can come between the two. The check adds up the same tallies.

/** A share that is growing holds its new size from the start, and one that is shrinking its old size to the end. */
export function bookedSize({ size, work }: Share): number {
  return work && 'size' in work ? Math.max(size, work.size) : size
}

/** False for a share that is being managed, or could not be. Whatever its path names is not Berth's. */
export function hasStorage({ size }: Share): boolean {
  return size > 0
}

export function shareTally(share: Share): Tally {
  const { shareNetworkId, serverId, backend, snapshotId, status, exportLocations } = share
  const gigabytes = bookedSize(share)
  const isCloning = status === 'creating' && exportLocations.length === 0
  const counts: [string | null, Amounts][] = [
    [shareNetworkId, { shares: 1 }],
    [serverId, { shares: 1 }],
    [backend && usageId({ name: backend }), { shares: 1, gigabytes }],
    [isCloning ? snapshotId : null, { clones: 1 }],
  ]
  return [
    ...counts.flatMap(([id, amounts]) => (id ? [[id, amounts] as const] : [])),
    ...chargesOf(share, { shares: Number(hasStorage(share)), gigabytes }),
  ]
}

export function snapshotTally(snapshot: Snapshot): Tally {
  return [
    [snapshot.shareId, { snapshots: 1 }],
    ...chargesOf(snapshot, { snapshots: 1, snapshotGigabytes: snapshot.size }),
  ]
}

export function networkTally(network: ShareNetwork): Tally {
  return chargesOf(network, { networks: 1 })
}

export const EXPIRY_FAMILY = 'share_expiry'

/** The row that lists a share of the recycle bin in order of expiry, until its deletion begins. Its data is the id. */
export function expiryKey({ id, expiresAt, status }: Share): Key | undefined {
  if (expiresAt === null || status === 'deleting' || status === 'error_deleting') return undefined
  return { pk: EXPIRY_FAMILY, sk: `${new Date(expiresAt).toISOString()}#${id}` }
}

export function planNewShare(tx: Transaction, share: Share): Share {
  holdShareType(tx, share.typeId)
  follow(tx, undefined, share)
  return shares.insert(tx, share).data
}

export function planShareChange(tx: Transaction, row: Row<Share>, change: Partial<Share>): Share {
  const next = { ...row.data, ...change }
  follow(tx, row.data, next)
  return shares.update(tx, row, next).data
}

export function planShareRemoval(tx: Transaction, row: Row<Share>): void {
  releaseShareType(tx, row.data.typeId)
  follow(tx, row.data, undefined)
  shares.remove(tx, row)
  dropUsage(tx, row.data.id)
}

function follow(tx: Transaction, before: Share | undefined, after: Share | undefined): void {
  recount(tx, before ? shareTally(before) : [], after ? shareTally(after) : [])
  const [old, key] = [before && expiryKey(before), after && expiryKey(after)]
  if (old?.sk === key?.sk) return
  if (old) tx.discard(old)
  if (key) tx.overwrite(key, after?.id)
}
