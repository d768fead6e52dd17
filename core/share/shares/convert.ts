import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { transact } from '../../platform/store/transaction.ts'
import { callForShare } from '../jobs/driver-calls.ts'
import { withJobs } from '../jobs/jobs.ts'
import { defineWork, made, planEndOfWork, planWork } from '../jobs/share-work.ts'
import { backendOf, holdForWork, liveShareToChange, requireAvailable, requireCall } from './access.ts'

/** Has a share's driver bring it up to date. One that already is stays as it is. */
export async function convertShare(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Converting a share')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await liveShareToChange(ctx, id, 'Converting a share')
      requireAvailable('Share', row.data)
      requireCall(await backendOf(ctx, row.data), 'convertShare', 'convert a share')
      await holdForWork(tx, row)
      planWork(tx, start, convertJob, row, { id: tx.stamp, action: 'convert', size: row.data.size })
    }),
  )
}

export const convertJob = defineWork<'convert', true>('share.convert', {
  drive: (ctx, job, share) => callForShare(ctx, job, share, (driver, call) => made(driver.convertShare?.(call, share))),
  finish: (tx, row) => planEndOfWork(tx, row, { status: 'available' }),
})
