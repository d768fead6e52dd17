import type { Context } from '../context.ts'
import type { Collection } from '../store/collection.ts'
import { getRow } from '../store/read.ts'
import { newResource, type Resource } from '../store/resource.ts'
import { transact } from '../store/transaction.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { enqueue, type TaskType, taskKey } from './task.ts'

/** A subject that has, or has had, a coalesced task. Its id is the subject. */
export interface CoalescedState extends Resource {
  /** The one task that works on the subject, so that older work never overtakes newer. */
  readonly taskId: string | null
  /** It has been requested since that task last began. */
  readonly dirty: boolean
}

export interface CoalescedWork extends Pick<TaskType, 'type' | 'maxAttempts' | 'firstRetryMs' | 'longestRetryMs'> {
  readonly states: Collection<CoalescedState>
  /** 'more' and 'later' ask for another run, and 'forget' removes the subject's state unless there is a new request. */
  run(ctx: Context, subject: string): Promise<'done' | 'more' | 'later' | 'forget'>
}

export interface CoalescedTask extends TaskType<null> {
  /** Makes sure that a run begins after this call. Repeated calls share one task, and most of them write nothing. */
  request(ctx: Context, subject: string): Promise<void>
}

/** A type of task of which each subject has at most one, however often it is requested. */
export function coalesced({ states, run, ...type }: CoalescedWork): CoalescedTask {
  return {
    ...type,
    request: (ctx, subject) =>
      transact(ctx, async (tx) => {
        const row = await states.get(ctx, subject)
        // An operator may have deleted the task.
        const pending = row?.data.taskId && (await getRow(ctx, taskKey(row.data.taskId, undefined)))
        if (row && pending) {
          if (!row.data.dirty) states.update(tx, row, { ...row.data, dirty: true })
          return
        }
        const state = { taskId: enqueue(tx, type, { subject, input: null }).data.id, dirty: true }
        if (row) states.update(tx, row, { ...row.data, ...state })
        else states.insert(tx, { ...newResource(ctx, subject), ...state })
      }),
    async run(ctx, { id, subject }) {
      const mine = await transact(ctx, async (tx) => {
        const row = await transactGetRow<CoalescedState>(ctx, states.key(subject))
        if (row?.data.taskId !== id) return false
        if (row.data.dirty) states.update(tx, row, { ...row.data, dirty: false })
        return true
      })
      if (!mine) return undefined
      const outcome = await run(ctx, subject)
      if (outcome === 'more' || outcome === 'later') return outcome
      return transact(ctx, async (tx) => {
        const row = await states.get(ctx, subject)
        if (row?.data.taskId !== id) return undefined
        if (row.data.dirty) return 'more' as const
        if (outcome === 'forget') states.remove(tx, row)
        else states.update(tx, row, { ...row.data, taskId: null })
        return undefined
      })
    },
  }
}
