import type { Context } from '../../platform/context.ts'
import { nearDeadline } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { queryPages } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { EXPIRY_FAMILY, expiryKey, planShareChange } from '../counts.ts'
import { shareError } from '../errors.ts'
import { isPermanent, withJobs } from '../jobs/jobs.ts'
import { shares } from '../model.ts'
import { shareSettings } from '../settings.ts'
import { holdNoSnapshots, shareToChange, stateOf } from './access.ts'
import { planDelete } from './shares.ts'

// A share in the recycle bin is only marked. It keeps its data, its exports and its quota until it expires.

export function softDeleteShare(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shareToChange(ctx, id, 'Putting a share in the recycle bin')
    if (row.data.expiresAt !== null) throw shareError('in_recycle_bin', `Share ${id} is in the recycle bin already.`)
    const state = stateOf(row.data)
    if (state !== 'available' && state !== 'error') {
      throw shareError('share_busy', `Share ${id} is ${state}. The recycle bin takes those available or in error.`)
    }
    await holdNoSnapshots(tx, row.data)
    const seconds = (await shareSettings.read(ctx, { fresh: true })).soft_deleted_share_retention_time
    planShareChange(tx, row, { expiresAt: ctx.clock.now() + seconds * 1000 })
  })
}

/** A share that is not in the recycle bin stays as it is. */
export function restoreShare(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shareToChange(ctx, id, 'Restoring a share')
    const { expiresAt, status } = row.data
    if (expiresAt === null) return
    if (status === 'deleting' || status === 'error_deleting') {
      throw shareError('share_busy', `Share ${id} is ${status}, and may have lost its data. It cannot be restored.`)
    }
    planShareChange(tx, row, { expiresAt: null })
  })
}

/** Deletes the shares that have expired. With none, it costs one read. */
export const recycleBinSweep: Sweep = {
  name: 'shares.expire',
  async run(ctx) {
    const now = ctx.clock.now()
    for await (const page of queryPages<string>(ctx, EXPIRY_FAMILY, { firstPageSize: 1, pageSize: 100 })) {
      for (const { sk, data: id } of page) {
        if (Date.parse(sk.split('#')[0] ?? '') > now || nearDeadline(ctx)) return
        await expire(ctx, id, now).catch((error: unknown) => {
          if (!isPermanent(error)) throw error
          ctx.log.warn({ share: id, reason: error.message }, 'an expired share cannot be deleted')
        })
      }
    }
  },
}

function expire(ctx: Context, id: string, now: number): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shares.get(ctx, id)
      // It may have been restored since it was listed, and even put back.
      if (row && expiryKey(row.data) && (row.data.expiresAt ?? now) <= now) await planDelete(tx, start, row, false)
    }),
  )
}
