import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { snapshotRows } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { enqueue, type Task, type TaskType, taskKey, updateTask } from '../../platform/tasks/task.ts'
import type { Job } from './jobs.ts'

// A job that needs a host's agent parks itself: it is stored again with a delay and the result "timed out". The agent's
// report replaces that copy with one that is due at once and has the real result. So a job is always resumed, even if
// the host never answers.

/** How long an agent has to report. */
export const HOST_WAIT_MS = 5 * 60_000

export interface HostWait {
  readonly host: string
  readonly hostTaskId: string
  /** Why the work failed. Null if it is done. */
  readonly failure: string | null
}

interface HostWork {
  readonly parkedId: string
  readonly deleteShareId: string | null
}

/** Ends the run of a job that has been parked. */
export class JobParked extends Error {}

/** Parks the running job. If the job has been resumed, returns instead, or throws the failure that it was resumed with. */
export async function awaitHost(
  ctx: Context,
  job: Job,
  { host, serverId, deleteShareId }: { host: string; serverId: string; deleteShareId?: string },
): Promise<void> {
  const { wait } = job.input
  if (wait?.failure) throw new Error(wait.failure)
  if (wait) return
  await transact(ctx, (tx) => {
    const parked = enqueue(tx, job, { subject: job.subject, input: job.input, delayMs: HOST_WAIT_MS })
    const work: HostWork = { parkedId: parked.data.id, deleteShareId: deleteShareId ?? null }
    const hostTaskId = enqueue(tx, hostWork, { subject: serverId, input: work, host }).data.id
    const failure = `The agent of the storage host did not answer within ${HOST_WAIT_MS / 60_000} minutes.`
    updateTask(tx, parked, { input: { ...job.input, wait: { host, hostTaskId, failure } } })
    if (ctx.fence) tx.remove(ctx.fence)
  })
  throw new JobParked()
}

/** Deletes the agent's task if it timed out or failed. From here on the job handles the failure. */
export async function endHostWait(ctx: Context, { input: { wait } }: Job): Promise<void> {
  if (wait?.failure) await transact(ctx, (tx) => tx.discard(taskKey(wait.hostTaskId, wait.host)))
}

/** Asks an agent to bring one server up to date. */
export const hostWork: TaskType<HostWork> = {
  type: 'share.host',
  maxAttempts: 2,
  payload: async (ctx, task) =>
    (await parkedJob(ctx, task)) && { server_id: task.subject, delete_share_id: task.input.deleteShareId },
  complete: (ctx, task) => resume(ctx, task, null),
  giveUp: (ctx, task, reason) => resume(ctx, task, reason || 'The agent of the storage host failed.'),
}

/** The agent can claim its task before a plain read shows the job that was stored with it. */
async function parkedJob(ctx: Context, { input }: Task<HostWork>): Promise<Row<Job> | undefined> {
  const [row] = await snapshotRows<Job>(ctx, [taskKey(input.parkedId, undefined)])
  return row?.data.attempts === 0 ? row : undefined
}

function resume(ctx: Context, task: Task<HostWork>, failure: string | null): Promise<void> {
  return transact(ctx, async (tx) => {
    const parked = await parkedJob(ctx, task)
    if (!parked) return
    const { subject, input } = parked.data
    tx.remove(parked)
    enqueue(tx, parked.data, { subject, input: { ...input, wait: { ...input.wait, failure } } })
  })
}
