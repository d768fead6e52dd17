import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { backendStatuses, holdCapacity, shortageOf } from '../backends/pools.ts'
import { shareError } from '../errors.ts'
import { callForShare } from '../jobs/driver-calls.ts'
import { withJobs } from '../jobs/jobs.ts'
import { defineWork, made, planEndOfWork, planWork } from '../jobs/share-work.ts'
import { recordMessage } from '../messages/messages.ts'
import type { Share } from '../model.ts'
import { holdQuota } from '../quotas/limits.ts'
import { shareTypes } from '../types/types.ts'
import { backendOf, holdForWork, liveShareToChange, requireAvailable, requireCall } from './access.ts'
import { requireSizeOfType } from './request.ts'

/** By force, an admin can extend a share beyond its back end's capacity. Quotas hold all the same. */
export async function extendShare(ctx: Context, id: string, size: number, { force = false } = {}): Promise<void> {
  if (force) requireRole(ctx, 'admin', 'Extending a share by force')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shareToResize(tx, id, 'extend', size)
      const shortage = await holdGrowth(tx, row.data, size, { force })
      if (!shortage) return planWork(tx, start, resizeJob, row, { id: tx.stamp, action: 'extend', size })
      // As in Manila, the request is accepted, and the share stays as it is.
      const about = { projectId: row.data.projectId, resourceType: 'share', resourceId: id } as const
      recordMessage(tx, { ...about, action: 'extend', cause: 'no_capacity', detail: shortage })
    }),
  )
}

export function shrinkShare(ctx: Context, id: string, size: number): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shareToResize(tx, id, 'shrink', size)
      planWork(tx, start, resizeJob, row, { id: tx.stamp, action: 'shrink', size })
    }),
  )
}

async function shareToResize(
  tx: Transaction,
  id: string,
  action: 'extend' | 'shrink',
  size: number,
): Promise<Row<Share>> {
  const { ctx } = tx
  const row = await liveShareToChange(ctx, id, 'Resizing a share')
  const share = row.data
  requireAvailable('Share', share)
  if (action === 'extend' ? size <= share.size : size >= share.size) {
    const wanted = action === 'extend' ? 'more' : 'less'
    throw shareError(
      'invalid_share',
      `Share ${id} has ${share.size} GiB. To ${action} it, ask for ${wanted}, not ${size}.`,
    )
  }
  requireSizeOfType((await shareTypes.require(ctx, share.typeId)).data, size)
  requireCall(await backendOf(ctx, share), `${action}Share`, `${action} a share. Create another, and copy the data`)
  await holdForWork(tx, row)
  return row
}

/** Holds the quota and the capacity that a share needs to grow. If the capacity is lacking, it returns why. */
export async function holdGrowth(
  tx: Transaction,
  share: Share,
  size: number,
  { force = false } = {},
): Promise<string | undefined> {
  const gigabytes = size - share.size
  if (gigabytes <= 0) return undefined
  await holdQuota(tx, share, { gigabytes }, size)
  if (force) return undefined
  const [status] = await backendStatuses(tx.ctx, [await backendOf(tx.ctx, share)])
  const shortage = status ? shortageOf(status, gigabytes) : 'it is not configured'
  if (!status || shortage) return `The back end cannot give ${gigabytes} GiB more: ${shortage}.`
  holdCapacity(tx, status, gigabytes)
  return undefined
}

export const resizeJob = defineWork<'extend' | 'shrink', true>('share.resize', {
  drive: (ctx, job, share, { action, size }) =>
    callForShare(ctx, job, share, (driver, call) => made(driver[`${action}Share`]?.(call, share, size))),
  finish: (tx, row, { size }) => planEndOfWork(tx, row, { status: 'available', size }),
})
