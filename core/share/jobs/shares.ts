import type { Context } from '../../platform/context.ts'
import type { Collection } from '../../platform/store/collection.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transact } from '../../platform/store/transaction.ts'
import { usageId } from '../backends/backends.ts'
import { shareError } from '../errors.ts'
import { rulesOf } from '../members.ts'
import { type NewMessage, recordMessage } from '../messages.ts'
import { type Share, type Snapshot, shareServers, shares } from '../model.ts'
import { holdShareType, releaseShareType } from '../types/types.ts'
import { countUsage, dropUsage, holdUsage } from '../usage.ts'
import { callForShare } from './driver-calls.ts'
import { withShareUpdate } from './export-locations.ts'
import { defineJob } from './jobs.ts'
import { dropRules } from './rule-states.ts'

/** Adds a share to the counts of its type, share network, server and back end, or subtracts it. */
export function countShare(tx: Transaction, share: Share, sign: 1 | -1): void {
  const count = sign > 0 ? holdShareType : releaseShareType
  count(tx, share.typeId)
  if (share.shareNetworkId) countUsage(tx, share.shareNetworkId, { shares: sign })
  if (share.serverId) countUsage(tx, share.serverId, { shares: sign })
  if (share.backend) countUsage(tx, usageId({ name: share.backend }), { shares: sign, gigabytes: sign * share.size })
}

/** `revive` is set after a server's set-up was retried: a share that failed with the first attempt is then created too. */
export const provisionShare = defineJob<{ readonly revive?: boolean }>('share.create', {
  async run(ctx, job) {
    const share = await transact(ctx, async (tx) => {
      const row = await shares.get(ctx, job.subject)
      if (row?.data.status !== 'error' || !job.input.revive) return row?.data
      return shares.update(tx, row, { ...row.data, status: 'creating' }).data
    })
    if (share?.status !== 'creating') return
    const update = await callForShare(
      ctx,
      job,
      share,
      async (driver, call) => (await driver.createShare(call, share)) ?? {},
    )
    if (!update) throw shareError('driver_failed', 'Its share server has not been set up.')
    await transact(ctx, async (tx) => {
      const row = await shares.get(ctx, share.id)
      if (row?.data.status !== 'creating') return
      shares.update(tx, row, { ...withShareUpdate(ctx, row.data, update), status: 'available' })
    })
  },

  async fail(ctx, { subject }, reason) {
    const serverId = (await shares.get(ctx, subject))?.data.serverId
    const failure = serverId ? (await shareServers.get(ctx, serverId))?.data.failure : undefined
    const why =
      failure?.during === 'setup'
        ? ({ cause: 'no_share_server', detail: `The share server could not be set up. ${failure.reason}` } as const)
        : ({ cause: 'driver_failed', detail: reason } as const)
    await recordFailure(ctx, shares, subject, { action: 'create', ...why })
  },
})

export const removeShare = defineJob<{ readonly force: boolean }>('share.delete', {
  async run(ctx, job) {
    const share = (await shares.get(ctx, job.subject))?.data
    if (share?.status !== 'deleting') return
    await callForShare(ctx, job, share, (driver, call) => driver.deleteShare(call, share))
    await removeRecord(ctx, share.id)
  },

  fail: (ctx, { subject, input }, detail) =>
    input.force
      ? removeRecord(ctx, subject)
      : recordFailure(ctx, shares, subject, { action: 'delete', cause: 'driver_failed', detail }),
})

function removeRecord(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const [row, usage] = await Promise.all([shares.get(ctx, id), holdUsage(tx, id)])
    if (row?.data.status !== 'deleting') return
    if (usage.rules > 0) {
      // They may be too many for this transaction. Dropping them is repeatable, so it is safe in a plan.
      await dropRules(ctx, await rulesOf(ctx, id))
      throw new Retry(`share ${id} still had access rules`)
    }
    shares.remove(tx, row)
    countShare(tx, row.data, -1)
    dropUsage(tx, id)
  })
}

/** Puts a share or snapshot that is still being created or deleted into its error status, and tells its project. */
export function recordFailure<T extends Share | Snapshot, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  id: string,
  message: Pick<NewMessage, 'cause' | 'detail'> & { action: 'create' | 'delete' },
): Promise<void> {
  const [from, status] = message.action === 'create' ? ['creating', 'error'] : ['deleting', 'error_deleting']
  const resourceType = collection.kind === shares.kind ? 'share' : 'snapshot'
  return transact(ctx, async (tx) => {
    const row = await collection.get(ctx, id)
    if (!row || row.data.status !== from) return
    collection.update(tx, row, { ...row.data, status })
    recordMessage(tx, { projectId: row.data.projectId, resourceType, resourceId: id, ...message })
  })
}
