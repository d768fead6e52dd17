import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transact } from '../../platform/store/transaction.ts'
import { hasStorage, planShareChange, planShareRemoval } from '../counts.ts'
import { shareError } from '../errors.ts'
import { rulesOf } from '../members.ts'
import { type NewMessage, recordMessage } from '../messages/messages.ts'
import { type Share, type Snapshot, shareServers, shares, snapshots } from '../model.ts'
import { holdUsage } from '../usage.ts'
import { callForShare } from './driver-calls.ts'
import { withShareUpdate } from './export-locations.ts'
import { defineJob } from './jobs.ts'
import { dropRules } from './rule-states.ts'

/** `revive` is set after a server's set-up was retried: a share that failed with the first attempt is then created too. */
export const provisionShare = defineJob<{ readonly revive?: boolean }>('share.create', {
  async run(ctx, job) {
    const share = await transact(ctx, async (tx) => {
      const row = await shares.get(ctx, job.subject)
      if (row?.data.status !== 'error' || !job.input.revive) return row?.data
      return planShareChange(tx, row, { status: 'creating' })
    })
    if (share?.status !== 'creating') return
    const source = await sourceOf(ctx, share)
    const update = await callForShare(ctx, job, share, async (driver, call) => {
      if (!source) return (await driver.createShare(call, share)) ?? {}
      if (!driver.createShareFromSnapshot) throw new Error('The back end cannot make a share from a snapshot.')
      return (await driver.createShareFromSnapshot(call, share, ...source)) ?? {}
    })
    if (!update) throw shareError('driver_failed', 'Its share server has not been set up.')
    await transact(ctx, async (tx) => {
      const row = await shares.get(ctx, share.id)
      if (row?.data.status !== 'creating') return
      planShareChange(tx, row, { ...withShareUpdate(ctx, row.data, update), status: 'available' })
    })
  },

  async fail(ctx, { subject }, reason) {
    const serverId = (await shares.get(ctx, subject))?.data.serverId
    const failure = serverId ? (await shareServers.get(ctx, serverId))?.data.failure : undefined
    const why =
      failure?.during === 'setup'
        ? ({ cause: 'no_share_server', detail: `The share server could not be set up. ${failure.reason}` } as const)
        : ({ cause: 'driver_failed', detail: reason } as const)
    await recordFailure(ctx, 'share', subject, { action: 'create', ...why })
  },
})

/** The snapshot that a share is to be made from, and that snapshot's share. */
async function sourceOf(ctx: Context, { snapshotId }: Share): Promise<[Snapshot, Share] | undefined> {
  if (snapshotId === null) return undefined
  const snapshot = (await snapshots.require(ctx, snapshotId)).data
  return [snapshot, (await shares.require(ctx, snapshot.shareId)).data]
}

export const removeShare = defineJob<{ readonly force: boolean }>('share.delete', {
  async run(ctx, job) {
    const share = (await shares.get(ctx, job.subject))?.data
    if (share?.status !== 'deleting') return
    if (hasStorage(share)) await callForShare(ctx, job, share, (driver, call) => driver.deleteShare(call, share))
    await removeRecord(ctx, share.id)
  },

  fail: (ctx, { subject, input }, detail) =>
    input.force
      ? removeRecord(ctx, subject)
      : recordFailure(ctx, 'share', subject, { action: 'delete', cause: 'driver_failed', detail }),
})

function removeRecord(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shares.get(ctx, id)
    if (row?.data.status === 'deleting') await planForget(tx, row)
  })
}

/** Removes a share's record, with its access rules. */
export async function planForget(tx: Transaction, row: Row<Share>): Promise<void> {
  const { id } = row.data
  if ((await holdUsage(tx, id)).rules > 0) {
    // They may be too many for this transaction. Dropping them is repeatable, so it is safe in a plan.
    await dropRules(tx.ctx, await rulesOf(tx.ctx, id))
    throw new Retry(`share ${id} still had access rules`)
  }
  planShareRemoval(tx, row)
}

/** Puts a share or snapshot that is still being created or deleted into its error status, and tells its project. */
export function recordFailure(
  ctx: Context,
  resourceType: 'share' | 'snapshot',
  id: string,
  message: Pick<NewMessage, 'cause' | 'detail'> & { action: 'create' | 'delete' },
): Promise<void> {
  const [from, status] =
    message.action === 'create' ? (['creating', 'error'] as const) : (['deleting', 'error_deleting'] as const)
  return transact(ctx, async (tx) => {
    const share = resourceType === 'share' ? await shares.get(ctx, id) : undefined
    const snapshot = resourceType === 'snapshot' ? await snapshots.get(ctx, id) : undefined
    const failed = (share ?? snapshot)?.data
    if (failed?.status !== from) return
    if (share) planShareChange(tx, share, { status })
    if (snapshot) snapshots.update(tx, snapshot, { ...snapshot.data, status })
    recordMessage(tx, { projectId: failed.projectId, resourceType, resourceId: id, ...message })
  })
}
