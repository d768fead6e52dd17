import type { Context } from '../../platform/context.ts'
import { Collection } from '../../platform/store/collection.ts'
import { getRow } from '../../platform/store/read.ts'
import { newResource, type Resource } from '../../platform/store/resource.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { enqueue, type TaskType, taskKey } from '../../platform/tasks/task.ts'
import { isSyncOn, placementSettings } from '../settings.ts'
import { syncSegment } from './segment.ts'

/** A segment that has a resource provider, or may have. Its id is the segment's. */
export interface SyncState extends Resource {
  /** The one task that works on the segment, so that an older state never overwrites a newer one. */
  readonly taskId: string | null
  /** Something has changed since that task last began. */
  readonly dirty: boolean
}

export const syncStates = new Collection<SyncState>({ kind: 'placement_sync', internal: true })

/** Schedules a sync of the segment. Repeated calls share one task, and most of them write nothing. */
export function requestSync(ctx: Context, segmentId: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await syncStates.get(ctx, segmentId)
    // An operator may have deleted the task.
    const pending = row?.data.taskId && (await getRow(ctx, taskKey(row.data.taskId, undefined)))
    if (row && pending) {
      if (!row.data.dirty) syncStates.update(tx, row, { ...row.data, dirty: true })
      return
    }
    const state = { taskId: enqueue(tx, syncTask, { subject: segmentId, input: null }).data.id, dirty: true }
    if (row) syncStates.update(tx, row, { ...row.data, ...state })
    else syncStates.insert(tx, { ...newResource(ctx, segmentId), ...state })
  })
}

/** It never gives up: Placement or Nova may be down for any time. */
export const syncTask: TaskType<null> = {
  type: 'placement.sync',
  maxAttempts: Number.POSITIVE_INFINITY,
  async run(ctx, { id, subject: segmentId }) {
    const mine = await transact(ctx, async (tx) => {
      const row = await transactGetRow<SyncState>(ctx, syncStates.key(segmentId))
      if (row?.data.taskId !== id) return false
      if (row.data.dirty) syncStates.update(tx, row, { ...row.data, dirty: false })
      return true
    })
    if (!mine) return undefined
    const settings = await placementSettings.read(ctx, { fresh: true })
    const timeLeft = (): number => ctx.deadline - ctx.clock.now()
    // While the sync is off the state stays, for the resync that follows when it is turned on again.
    const keep =
      !isSyncOn(settings) || (await syncSegment(ctx, await ctx.openstack.open(settings, timeLeft), segmentId))
    return transact(ctx, async (tx) => {
      const row = await syncStates.get(ctx, segmentId)
      if (row?.data.taskId !== id) return undefined
      if (row.data.dirty) return 'more' as const
      if (keep) syncStates.update(tx, row, { ...row.data, taskId: null })
      else syncStates.remove(tx, row)
      return undefined
    })
  },
}
