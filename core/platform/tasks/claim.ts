import { type Context, createContext, type Runtime, SYSTEM } from '../context.ts'
import type { Domain } from '../domain.ts'
import type { Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { Paused, wasPaused } from '../store/write-gate.ts'
import { migrationTask } from './migrations.ts'
import { isOutOfAttempts, recordFailure, runLeased } from './run.ts'
import { isDue, LEASE_MS, type Task, type TaskType, taskKey, updateTask } from './task.ts'

/** Half a lease, so that a run which keeps to its deadline is never taken for dead. */
const RUN_BUDGET_MS = LEASE_MS / 2

const DIED = 'The run ended without reporting: its worker died, or outlasted its lease.'

/** A type that this release does not know fails like any other work, so an upgrade can still finish its tasks. */
export function typeOf(domains: readonly Domain[], { type }: Task): TaskType {
  const types = domains.flatMap(({ tasks = [], migrations = [] }) => [...tasks, ...migrations.map(migrationTask)])
  return types.find((known) => known.type === type) ?? { type }
}

/**
 * Takes the lease of a task if it is due. The attempt is counted now, so a run that crashes also uses one up, and if
 * that was the last, the task fails here. With `excused`, the previous run's expired lease costs no attempt.
 */
export async function claim(
  ctx: Context,
  type: TaskType,
  { id, host }: Task,
  { excused = false } = {},
): Promise<Row<Task> | undefined> {
  const token = ctx.random.uuid()
  const taken = await transact(ctx, async (tx) => {
    const row = await getRow<Task>(ctx, taskKey(id, host))
    if (!row || !isDue(row.data, ctx.clock.now())) return undefined
    const { state, dueAt } = row.data
    // A run that was interrupted by a pause of writes does not count as an attempt.
    const cutOff = state === 'running' && (excused || (await wasPaused(ctx, dueAt - LEASE_MS, dueAt)))
    const died = state === 'running' && !cutOff
    const spent = died && isOutOfAttempts(type, row.data)
    const lease = updateTask(tx, row, {
      state: 'running',
      attempts: row.data.attempts + (spent || cutOff ? 0 : 1),
      dueAt: ctx.clock.now() + LEASE_MS,
      token,
      reported: undefined,
      lastError: died ? DIED : row.data.lastError,
    })
    return { lease, spent }
  })
  if (!taken?.spent) return taken?.lease
  await recordFailure(ctx, type, taken.lease, DIED)
  return undefined
}

/** Runs one of Berth's own tasks, unless it is not due or another worker has it. */
export async function runTask(runtime: Runtime, domains: readonly Domain[], task: Task): Promise<void> {
  const deadline = runtime.clock.now() + RUN_BUDGET_MS
  const ctx = createContext(runtime, SYSTEM, { requestId: task.actor.requestId, deadline })
  const type = typeOf(domains, task)
  try {
    const lease = await claim(ctx, type, task)
    if (lease) await runLeased(ctx, type, lease)
  } catch (error) {
    // The task is still stored, so the sweeper finds it.
    if (error instanceof Paused) return
    runtime.log.error({ err: error, requestId: ctx.requestId, task: task.id, type: task.type }, 'task could not be run')
  }
}
