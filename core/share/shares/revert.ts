import type { Context } from '../../platform/context.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { shareError } from '../errors.ts'
import { callForShare } from '../jobs/driver-calls.ts'
import { withJobs } from '../jobs/jobs.ts'
import { rulesStatus } from '../jobs/rule-states.ts'
import { defineWork, made, planEndOfWork, planWork } from '../jobs/share-work.ts'
import { dataOf, requireCount } from '../members.ts'
import type { Share, Snapshot } from '../model.ts'
import { snapshots } from '../model.ts'
import { holdUsage } from '../usage.ts'
import { holdForWork, liveShareToChange, stateOf } from './access.ts'
import { holdGrowth } from './resize.ts'

/** Gives a share the data and the size of its latest snapshot. */
export function revertShare(ctx: Context, id: string, snapshotId: string): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await liveShareToChange(ctx, id, 'Reverting a share')
      if (!row.data.revertSupport) {
        throw shareError('invalid_share', `Share ${id} is of a type without revert_to_snapshot_support.`)
      }
      const snapshot = await snapshots.get(ctx, snapshotId)
      if (snapshot?.data.shareId !== id) throw shareError('invalid_share', `Share ${id} has no snapshot ${snapshotId}.`)
      const { size } = snapshot.data
      const obstacle = (await obstacleTo(tx, row.data, snapshot.data)) ?? (await holdGrowth(tx, row.data, size))
      if (obstacle) throw shareError('cannot_revert', `Share ${id} cannot be reverted now. ${obstacle}`)
      await holdForWork(tx, row)
      snapshots.update(tx, snapshot, { ...snapshot.data, status: 'restoring' })
      planWork(tx, start, revertJob, row, { id: tx.stamp, action: 'revert', size, snapshotId })
    }),
  )
}

async function obstacleTo(tx: Transaction, share: Share, snapshot: Snapshot): Promise<string | undefined> {
  if (stateOf(share) !== 'available') return `It is ${stateOf(share)}, not available.`
  if (snapshot.status !== 'available') return `Snapshot ${snapshot.id} is ${snapshot.status}, not available.`
  const usage = await holdUsage(tx, share.id)
  if (rulesStatus(usage) !== 'active') return `Its access rules are in state ${rulesStatus(usage)}.`
  const listed = await dataOf(snapshots.by(tx.ctx, 'share', share.id))
  const later = requireCount(usage.snapshots, listed, `the snapshots of share ${share.id}`).find(
    ({ createdAt, status }) => createdAt > snapshot.createdAt || status === 'creating',
  )
  return later && `Snapshot ${later.id} is more recent. Revert to the latest one, or delete those after this one.`
}

export const revertJob = defineWork<'revert', true>('share.revert', {
  async drive(ctx, job, share, { snapshotId }) {
    const snapshot = (await snapshots.require(ctx, snapshotId)).data
    return callForShare(ctx, job, share, (driver, call) => made(driver.revertToSnapshot?.(call, share, snapshot)))
  },
  finish: (tx, row, { size }) => planEndOfWork(tx, row, { status: 'available', size }),
})
