import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { getRow, snapshotRows } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { enqueue, type Task, type TaskType, taskKey, updateTask } from '../../platform/tasks/task.ts'
import { type HostRequest, unchanged } from '../backends/drivers/driver.ts'
import type { StorageOperation, StorageResult } from '../backends/drivers/model.ts'
import type { Job } from './jobs.ts'

// A job that needs a host's agent parks itself: it is stored again with a delay and the result "timed out". The agent's
// report replaces that copy with one that is due at once and has the real result. So a job is always resumed, even if
// the host never answers.

/** How long an agent has to claim its task. It may then work for as long as it keeps the lease. */
export const HOST_WAIT_MS = 5 * 60_000

const LONGEST_REFUSAL = 500

export interface HostWait {
  readonly host: string
  readonly hostTaskId: string
  /** Why the work failed. Null if it is done. */
  readonly failure: string | null
  /** The failure has left the share as it was. */
  readonly unchanged?: true
}

interface HostWork {
  readonly parkedId: string
  readonly deleteShareId: string | null
  readonly operation?: StorageOperation
  /** An agent of release 0.1.0 would report this as done without doing it. */
  readonly needsResult?: boolean
}

/** Ends the run of a job that has been parked. */
export class JobParked extends Error {}

/** Parks the running job. If the job has been resumed, returns instead, or throws the failure that it was resumed with. */
export async function awaitHost(
  ctx: Context,
  job: Job,
  {
    host,
    serverId,
    deleteShareId,
    operation,
    needsResult,
  }: HostRequest & { host: string; serverId: string; needsResult: boolean },
): Promise<void> {
  const { wait } = job.input
  if (wait?.failure) throw wait.unchanged ? unchanged(wait.failure) : new Error(wait.failure)
  if (wait) return
  await transact(ctx, (tx) => {
    const parked = enqueue(tx, job, { subject: job.subject, input: job.input, delayMs: HOST_WAIT_MS })
    const work: HostWork = { parkedId: parked.data.id, deleteShareId: deleteShareId ?? null, operation, needsResult }
    const hostTaskId = enqueue(tx, hostWork, { subject: serverId, input: work, host }).data.id
    const failure = `The agent of the storage host did not answer within ${HOST_WAIT_MS / 60_000} minutes.`
    updateTask(tx, parked, { input: { ...job.input, wait: { host, hostTaskId, failure } } })
    if (ctx.fence) tx.remove(ctx.fence)
  })
  throw new JobParked()
}

/** Whether the wait has timed out although the agent is at work, as it may be for hours on a large share. */
export async function isHostAtWork(ctx: Context, { input: { wait } }: Job): Promise<boolean> {
  const task = wait?.failure ? (await getRow<Task>(ctx, taskKey(wait.hostTaskId, wait.host)))?.data : undefined
  return task?.state === 'running' && !task.reported && task.dueAt > ctx.clock.now()
}

/** Deletes the agent's task if it timed out or failed. From here on the job handles the failure. */
export async function endHostWait(ctx: Context, { input: { wait } }: Job): Promise<void> {
  if (wait?.failure) await transact(ctx, (tx) => tx.discard(taskKey(wait.hostTaskId, wait.host)))
}

/** Asks an agent to bring one server up to date. */
export const hostWork: TaskType<HostWork> = {
  type: 'share.host',
  maxAttempts: 2,
  async payload(ctx, task) {
    const { deleteShareId, operation } = task.input
    const payload = { server_id: task.subject, delete_share_id: deleteShareId, ...(operation && { operation }) }
    return (await parkedJob(ctx, task)) && payload
  },
  complete: (ctx, task, result) => resume(ctx, task, outcomeOf(task.input, result as Partial<StorageResult> | null)),
  async giveUp(ctx, task, reason) {
    await resume(ctx, task, { failure: reason || 'The agent of the storage host failed.' })
  },
}

type Outcome = Pick<HostWait, 'failure' | 'unchanged'>

function outcomeOf({ needsResult }: HostWork, result: Partial<StorageResult> | null | undefined): Outcome {
  const tooOld = needsResult && result?.refusal === undefined
  const refusal = tooOld ? 'The agent of the storage host cannot do that. An admin must upgrade it.' : result?.refusal
  return refusal ? { failure: String(refusal).slice(0, LONGEST_REFUSAL), unchanged: true } : { failure: null }
}

/** The agent can claim its task before a plain read shows the job that was stored with it. */
async function parkedJob(ctx: Context, { input }: Task<HostWork>): Promise<Row<Job> | undefined> {
  return (await snapshotRows<Job>(ctx, [taskKey(input.parkedId, undefined)]))[0]
}

/** A job that is running has timed out. It may yet find the agent at work and wait on, so the agent is asked again. */
function resume(ctx: Context, task: Task<HostWork>, outcome: Outcome): Promise<'later' | undefined> {
  return transact(ctx, async (tx) => {
    const parked = await parkedJob(ctx, task)
    if (!parked) return undefined
    if (parked.data.attempts > 0) return 'later'
    const { subject, input } = parked.data
    tx.remove(parked)
    enqueue(tx, parked.data, { subject, input: { ...input, wait: { ...input.wait, ...outcome } } })
    return undefined
  })
}
