import pMap from 'p-map'
import { createContext, type Runtime, SYSTEM } from '../context.ts'
import type { Domain, Sweep } from '../domain.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { Paused } from '../store/write-gate.ts'
import { claim, runTask, typeOf } from './claim.ts'
import { startMigrations } from './migrations.ts'
import { hostTasks, ownTasks } from './queue.ts'
import { isOutOfAttempts } from './run.ts'
import { isDue, LEASE_MS, type Task, taskKey, updateTask } from './task.ts'
import { livenessAsOf, readUptime } from './uptime.ts'

/** How many tasks one worker runs at a time. */
export const TASKS_AT_ONCE = 16

/** Starts no task after this long, so that an invocation ends within this and one run. */
const STARTING_MS = 30_000

/** A host's last attempt is failed this long after its lease ran out, even if no host has reported since. */
const LONGEST_DOUBT_MS = 3600_000

/** Runs those of `tasks` that are due, and counts them. Any that there is no time for are left to the next sweep. */
export async function runDue(runtime: Runtime, domains: readonly Domain[], tasks: readonly Task[]): Promise<number> {
  const now = runtime.clock.now()
  const due = tasks.filter((task) => isDue(task, now))
  const start = (task: Task): unknown => runtime.clock.now() < now + STARTING_MS && runTask(runtime, domains, task)
  await pMap(due, start, { concurrency: TASKS_AT_ONCE })
  return due.length
}

/** Runs every domain's sweeps, and counts those that failed. */
export async function runSweeps(runtime: Runtime, domains: readonly Domain[]): Promise<number> {
  const migrations = domains.flatMap((domain) => domain.migrations ?? [])
  const sweeps: Sweep[] = [
    { name: 'migrations', run: (ctx) => startMigrations(ctx, migrations) },
    { name: 'task.abandoned', run: () => failAbandoned(runtime, domains) },
    ...domains.flatMap((domain) => domain.sweeps ?? []),
  ]
  const failures = await pMap(sweeps, async (sweep) => {
    const ctx = createContext(runtime, SYSTEM)
    try {
      await sweep.run(ctx)
      return false
    } catch (error) {
      if (error instanceof Paused) return false
      runtime.log.error({ err: error, requestId: ctx.requestId, sweep: sweep.name }, 'sweep failed')
      return true
    }
  })
  return failures.filter(Boolean).length
}

/** An agent that died during a task's last attempt may never ask for work again, so the task is failed for it. */
async function failAbandoned(runtime: Runtime, domains: readonly Domain[]): Promise<void> {
  const ctx = createContext(runtime, SYSTEM)
  const [tasks, uptime] = await Promise.all([hostTasks(ctx), readUptime(ctx)])
  const now = runtime.clock.now()
  // A lease counts as expired only if Berth was up to renew it. If no host reports any more, that cannot be known.
  const heardUntil = uptime ? livenessAsOf(Math.min(now, uptime.heardAt), uptime.absences, LEASE_MS) : now
  const asOf = Math.max(heardUntil, now - LONGEST_DOUBT_MS)
  for (const task of tasks) {
    const type = typeOf(domains, task)
    const abandoned = task.state === 'running' && isDue(task, asOf) && isOutOfAttempts(type, task)
    if (abandoned) await claim(createContext(runtime, SYSTEM), type, task)
  }
}

/** Called at start by the only process on a table: any running task belonged to the previous process, which is dead. */
export async function endLeases(runtime: Runtime): Promise<void> {
  const ctx = createContext(runtime, SYSTEM)
  for (const { id, dueAt } of (await ownTasks(ctx)).filter((task) => task.state === 'running')) {
    await transact(ctx, async (tx) => {
      const row = await getRow<Task>(ctx, taskKey(id, undefined))
      if (row?.data.dueAt === dueAt) updateTask(tx, row, { dueAt: ctx.clock.now() })
    })
  }
}
