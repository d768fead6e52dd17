import { type Context, elevated } from '../context.ts'
import { isRefusal } from '../errors.ts'
import type { Row } from '../store/item.ts'
import { transact } from '../store/transaction.ts'
import { Paused } from '../store/write-gate.ts'
import { isDue, LATER_MS, type Task, type TaskType, updateTask, type Work } from './task.ts'

const DEFAULT_ATTEMPTS = 8
const FIRST_RETRY_MS = 1000
const LONGEST_RETRY_MS = 300_000
/** Time to record an outcome when the work itself ran into the deadline. */
const GRACE_MS = 3000
const LONGEST_REASON = 2000

/** How a run ended. After 'lost' the task is another run's, or will be when the lease has run out. */
export type Outcome = 'done' | 'more' | 'retry' | 'failed' | 'lost'

/** The context of a run: an admin's rights in the name of whoever caused the task, fenced by its lease. */
export function taskContext(ctx: Context, lease: Row<Task>): Context {
  const { userId, projectId, requestId } = lease.data.actor
  return elevated({ ...ctx, caller: { userId, projectId, roles: [] }, requestId, fence: lease })
}

/** Whether a task is still being tried after more attempts than most get. One that never gives up shows only so. */
export function isStuck(task: Task): boolean {
  return task.state !== 'failed' && task.attempts > DEFAULT_ATTEMPTS
}

/** Several sweeps should have started such a task. */
export function isOverdue(task: Task, now: number): boolean {
  return isDue(task, now - 300_000)
}

export function isOutOfAttempts(type: Pick<TaskType, 'maxAttempts'>, task: Task): boolean {
  return task.attempts >= (type.maxAttempts ?? DEFAULT_ATTEMPTS)
}

/**
 * Runs a task whose lease this process holds, and returns whether it is done. One that is not is stored again for a
 * later attempt, so this does not throw for a failure of the work.
 */
export async function runLeased<Input>(ctx: Context, type: TaskType<Input>, lease: Row<Task<Input>>): Promise<boolean> {
  const outcome = await attempt(ctx, type, lease, (fenced) => {
    if (!type.run) throw new Error(`This release of Berth cannot run a task of type ${type.type}.`)
    return type.run(fenced, lease.data)
  })
  return outcome === 'done'
}

/** Does `work` under a lease, and records how it ended. */
export async function attempt<Input>(
  ctx: Context,
  type: TaskType<Input>,
  lease: Row<Task<Input>>,
  work: (fenced: Context) => Work,
): Promise<Outcome> {
  let more: Awaited<Work>
  try {
    more = await work(taskContext(ctx, lease))
  } catch (error) {
    const blameless = isRefusal(error, 'lease_lost') || error instanceof Paused
    return blameless ? 'lost' : recordFailure(ctx, type, lease, error)
  }
  return closing(ctx, lease, async (fenced) => {
    if (more !== 'more' && more !== 'later') return transact(fenced, (tx) => tx.remove(lease)).then(() => 'done')
    const dueAt = ctx.clock.now() + (more === 'later' ? LATER_MS : 0)
    await release(fenced, lease, { state: 'waiting', attempts: 0, dueAt })
    return 'more'
  })
}

/** Gives up the lease of an attempt that failed. A `final` failure is not tried again, whatever attempts are left. */
export function recordFailure<Input>(
  ctx: Context,
  type: TaskType<Input>,
  lease: Row<Task<Input>>,
  cause: unknown,
  { final = false } = {},
): Promise<Outcome> {
  const task = lease.data
  const lastError = (cause instanceof Error ? cause.message : String(cause)).slice(0, LONGEST_REASON)
  const spent = final || isOutOfAttempts(type, task)
  const about = { requestId: task.actor.requestId, task: task.id, type: task.type, attempts: task.attempts }
  ctx.log[spent ? 'error' : 'warn']({ ...about, err: cause }, spent ? 'task failed' : 'task attempt failed')
  return closing(ctx, lease, async (fenced) => {
    try {
      if (spent) await type.giveUp?.(fenced, task, lastError)
    } catch (error) {
      if (isTransient(error)) throw error
      ctx.log.error({ ...about, err: error }, 'a failed task could not mark its subject')
    }
    const { firstRetryMs = FIRST_RETRY_MS, longestRetryMs = LONGEST_RETRY_MS } = type
    const dueAt = ctx.clock.now() + Math.min(firstRetryMs * 2 ** (task.attempts - 1), longestRetryMs)
    await release(fenced, lease, { state: spent ? 'failed' : 'waiting', dueAt, lastError })
    return spent ? 'failed' : 'retry'
  })
}

async function closing(ctx: Context, lease: Row<Task>, close: (fenced: Context) => Promise<Outcome>): Promise<Outcome> {
  try {
    return await close({ ...taskContext(ctx, lease), deadline: Math.max(ctx.deadline, ctx.clock.now() + GRACE_MS) })
  } catch (error) {
    // The lease runs out by itself, and the sweeper resumes the task.
    if (isTransient(error)) return 'lost'
    throw error
  }
}

function release(fenced: Context, lease: Row<Task>, change: Partial<Task>): Promise<unknown> {
  return transact(fenced, (tx) => updateTask(tx, lease, { ...change, token: undefined, reported: undefined }))
}

function isTransient(error: unknown): boolean {
  return isRefusal(error, 'lease_lost', 'overloaded')
}
