import pMap from 'p-map'
import { createContext, type Runtime, SYSTEM } from '../context.ts'
import type { Domain, Sweep } from '../domain.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { Paused } from '../store/write-gate.ts'
import { livenessAsOf, readAttendance } from './attendance.ts'
import { claim, runTask, typeOf } from './claim.ts'
import { startMigrations } from './migrations.ts'
import { hostTasks, ownTasks } from './queue.ts'
import { isSpent } from './run.ts'
import { amend, isDue, LEASE_MS, type Task, taskKey } from './task.ts'

/** How many tasks one worker runs at a time. */
export const TASKS_AT_ONCE = 16

/** Starts no task after this long, so that an invocation ends within this and one run. */
const STARTING_MS = 30_000

/** How long after its lease a host's last attempt is failed, even if no host has been heard since. */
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
  const [tasks, attendance] = await Promise.all([hostTasks(ctx), readAttendance(ctx)])
  const now = runtime.clock.now()
  // A lease has run out only if Berth was there to renew it. With no host left to report, that is never known.
  const heardUntil = attendance ? livenessAsOf(Math.min(now, attendance.heardAt), attendance.absences, LEASE_MS) : now
  const asOf = Math.max(heardUntil, now - LONGEST_DOUBT_MS)
  for (const task of tasks) {
    const type = typeOf(domains, task)
    const abandoned = task.state === 'running' && isDue(task, asOf) && isSpent(type, task)
    if (abandoned) await claim(createContext(runtime, SYSTEM), type, task)
  }
}

/** For the only process on a table, as it starts: the runs that it finds under way died with its predecessor. */
export async function endLeases(runtime: Runtime): Promise<void> {
  const ctx = createContext(runtime, SYSTEM)
  for (const { id, dueAt } of (await ownTasks(ctx)).filter((task) => task.state === 'running')) {
    await transact(ctx, async (tx) => {
      const row = await getRow<Task>(ctx, taskKey(id, undefined))
      if (row?.data.dueAt === dueAt) amend(tx, row, { dueAt: ctx.clock.now() })
    })
  }
}
