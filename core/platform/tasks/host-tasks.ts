import { requireHostAccess } from '../access.ts'
import type { Context } from '../context.ts'
import { isRefusal, refusal } from '../errors.ts'
import type { Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { claim, typeOf } from './claim.ts'
import { hostTasks } from './queue.ts'
import { attempt, type Outcome, recordFailure, taskContext } from './run.ts'
import { isDue, LEASE_MS, type Task, taskKey, updateTask } from './task.ts'
import { absencesUntil, readUptime } from './uptime.ts'

/** An agent's proof that it still holds a task. */
export interface Lease {
  readonly host: string
  readonly id: string
  readonly token: string
}

export interface ClaimedTask {
  readonly task: Task
  readonly payload: unknown
}

/** Leases up to `limit` of a host's due tasks to its agent, oldest first. Given `types`, only those. */
export async function claimHostTasks(
  ctx: Context,
  host: string,
  { limit = 1, types }: { limit?: number; types?: readonly string[] } = {},
): Promise<ClaimedTask[]> {
  requireHostAccess(ctx, host, 'Claiming tasks')
  const claimed: ClaimedTask[] = []
  for (const task of await hostTasks(ctx, host)) {
    if (claimed.length >= limit || ctx.clock.now() >= ctx.deadline) break
    if (!isDue(task, ctx.clock.now()) || (types && !types.includes(task.type))) continue
    const type = typeOf(ctx.domains, task)
    const lease = await claim(ctx, type, task, { excused: await lapsedInAbsence(ctx, task) })
    if (!lease) continue
    try {
      const payload = type.payload ? await type.payload(taskContext(ctx, lease), lease.data) : (task.input ?? null)
      if (payload === undefined) await attempt(ctx, type, lease, async () => {})
      else claimed.push({ task: lease.data, payload })
    } catch (error) {
      if (!isRefusal(error, 'lease_lost')) await recordFailure(ctx, type, lease, error)
    }
  }
  return claimed
}

/** An agent cannot renew a lease while Berth is absent, so that attempt is not counted. */
async function lapsedInAbsence(ctx: Context, { state, dueAt }: Task): Promise<boolean> {
  if (state !== 'running') return false
  const absences = absencesUntil(await readUptime(ctx), ctx.clock.now())
  return absences.some(({ from, until }) => from <= dueAt && dueAt - LEASE_MS <= until)
}

/** A lease that has run out can still be renewed, as long as nobody else has claimed the task. */
export async function renewHostTask(ctx: Context, lease: Lease): Promise<Task> {
  requireHostAccess(ctx, lease.host, 'Renewing a lease')
  return transact(ctx, async (tx) => {
    const row = await requireHeld(ctx, lease)
    // A renewal that arrives after the report must not change the task, or storing the report would lose its lease.
    return row.data.reported ? row.data : updateTask(tx, row, { dueAt: ctx.clock.now() + LEASE_MS }).data
  })
}

export async function completeHostTask(ctx: Context, lease: Lease, result: unknown): Promise<Reported> {
  const row = await beginReport(ctx, lease)
  const type = typeOf(ctx.domains, row.data)
  const complete = async (fenced: Context): Promise<'more' | 'later' | undefined> =>
    (await type.complete?.(fenced, row.data, result)) ?? undefined
  return reported(lease, await attempt(ctx, type, row, complete))
}

/** `final` says that trying again cannot help. */
export async function failHostTask(
  ctx: Context,
  lease: Lease,
  { reason, final = false }: { reason: string; final?: boolean },
): Promise<Reported> {
  const row = await beginReport(ctx, lease)
  return reported(lease, await recordFailure(ctx, typeOf(ctx.domains, row.data), row, reason, { final }))
}

/** What became of a task that an agent reported on. */
export type Reported = Exclude<Outcome, 'lost'>

/** Rewriting the task makes any earlier copy of the same report lose its lease. */
async function beginReport(ctx: Context, lease: Lease): Promise<Row<Task>> {
  requireHostAccess(ctx, lease.host, 'Reporting on a task')
  return transact(ctx, async (tx) =>
    updateTask(tx, await requireHeld(ctx, lease), { reported: true, dueAt: ctx.clock.now() + LEASE_MS }),
  )
}

function reported({ id }: Lease, outcome: Outcome): Reported {
  if (outcome !== 'lost') return outcome
  throw refusal('overloaded', `The report on task ${id} could not be stored. Send it again.`)
}

async function requireHeld(ctx: Context, { host, id, token }: Lease): Promise<Row<Task>> {
  const row = await getRow<Task>(ctx, taskKey(id, host))
  if (row?.data.state === 'running' && row.data.token === token) return row
  throw refusal('lease_lost', `Task ${id} has ended or has been claimed again. Stop working on it.`)
}
