import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { planShareChange } from '../counts.ts'
import { shareError } from '../errors.ts'
import { recordMessage } from '../messages/messages.ts'
import type { Share, ShareWork } from '../model.ts'
import { shares, snapshots, WORK_STATUSES } from '../model.ts'
import type { Job, JobType, Start } from './jobs.ts'
import { defineJob } from './jobs.ts'

// Resizing, reverting, converting, managing and unmanaging all go the same way. The request stores the work on the
// share, with a job. The job calls the driver, and then one transaction clears the work and records the outcome.

export type WorkOf<Action> = ShareWork & { readonly action: Action }
export type WorkJob = JobType<{ readonly workId: string }>

interface Steps<Action, Result> {
  /** Calls the driver. It returns `undefined` if the driver lacks the call. */
  drive(ctx: Context, job: Job, share: Share, work: WorkOf<Action>): Promise<Result | undefined>
  /** Plans what follows from success. It must clear the work, or remove the share. */
  finish(tx: Transaction, row: Row<Share>, work: WorkOf<Action>, result: Result): unknown
}

export function planWork(tx: Transaction, start: Start, job: WorkJob, row: Row<Share>, work: ShareWork): void {
  planShareChange(tx, row, { status: WORK_STATUSES[work.action].during, work })
  start(tx, job, [row.data.id], { workId: work.id })
}

export function defineWork<Action extends ShareWork['action'], Result>(
  type: string,
  { drive, finish }: Steps<Action, Result>,
): WorkJob {
  /** Missing once the work has ended, or the share has been deleted by force. */
  async function pending(
    ctx: Context,
    { subject, input }: Job<{ readonly workId: string }>,
  ): Promise<[Row<Share>, WorkOf<Action>] | undefined> {
    const row = await shares.get(ctx, subject)
    return row?.data.work?.id === input.workId ? [row, row.data.work as WorkOf<Action>] : undefined
  }

  return defineJob(type, {
    async run(ctx, job) {
      const begun = await pending(ctx, job)
      if (!begun) return
      const [{ data: share }, work] = begun
      const result = await drive(ctx, job, share, work)
      if (result === undefined) throw shareError('driver_refused', `The back end cannot ${work.action} this share.`)
      await transact(ctx, async (tx) => {
        const still = await pending(ctx, job)
        if (still) await finish(tx, ...still, result)
      })
    },

    fail: (ctx, job, detail, error) =>
      transact(ctx, async (tx) => {
        const [row, work] = (await pending(ctx, job)) ?? []
        if (!row || !work) return
        const { id: resourceId, projectId } = row.data
        const refused = error?.code === 'driver_refused' && 'size' in work
        await planEndOfWork(tx, row, { status: refused ? 'available' : WORK_STATUSES[work.action].failed })
        const cause = refused ? 'driver_refused' : 'driver_failed'
        recordMessage(tx, { projectId, resourceType: 'share', resourceId, action: work.action, cause, detail })
      }),
  })
}

/** Clears a share's work. That gives back the size that it had booked, and frees the snapshot of a revert. */
export async function planEndOfWork(tx: Transaction, row: Row<Share>, outcome: Partial<Share>): Promise<void> {
  const { work } = row.data
  planShareChange(tx, row, { ...outcome, work: null, secrets: undefined })
  const snapshot = work?.action === 'revert' ? await snapshots.get(tx.ctx, work.snapshotId) : undefined
  if (snapshot?.data.status === 'restoring') snapshots.update(tx, snapshot, { ...snapshot.data, status: 'available' })
}

/** Gives a result to a driver's call that has none, to tell it from a call that the driver lacks. */
export function made(call: Promise<void> | undefined): Promise<true> | undefined {
  return call?.then(() => true)
}
