import { requireRole } from '../access.ts'
import type { Context } from '../context.ts'
import { defineErrors, notFound } from '../errors.ts'
import type { Row } from '../store/item.ts'
import { collect, getRow, queryPages, queryRows } from '../store/read.ts'
import { walkShards } from '../store/shards.ts'
import { transact } from '../store/transaction.ts'
import { HOST_TASKS, hostSpan, OWN_TASKS, type Task, taskKey, updateTask } from './task.ts'

export const taskError = defineErrors({ task_not_failed: 'conflict' })

export interface TaskFilter {
  readonly state?: Task['state']
  readonly type?: string
  readonly subject?: string
  readonly host?: string
}

/** The tasks that Berth runs itself, oldest first. A task that is done is deleted, so these are few. */
export async function ownTasks(ctx: Context): Promise<Task[]> {
  return oldestFirst((await collect(walkShards<Task>(ctx, OWN_TASKS.set, OWN_TASKS.shards, {}))).flat())
}

/** The tasks of one host's agent, or of every agent, oldest first. */
export async function hostTasks(ctx: Context, host?: string): Promise<Task[]> {
  if (host === undefined) {
    return oldestFirst((await collect(walkShards<Task>(ctx, HOST_TASKS.set, HOST_TASKS.shards, {}))).flat())
  }
  const { pk, prefix } = hostSpan(host)
  return oldestFirst(await queryRows<Task>(ctx, pk, { prefix }))
}

/** The tasks that match, as they are read. */
export async function* walkTasks(ctx: Context, filter: TaskFilter = {}): AsyncGenerator<Task> {
  requireRole(ctx, 'admin', 'Listing tasks')
  const span = filter.host === undefined ? undefined : hostSpan(filter.host)
  const sets = span
    ? [queryPages<Task>(ctx, span.pk, { prefix: span.prefix })]
    : [OWN_TASKS, HOST_TASKS].map(({ set, shards }) => walkShards<Task>(ctx, set, shards, {}))
  const fields = ['state', 'type', 'subject'] as const
  const matches = (task: Task): boolean =>
    fields.every((field) => filter[field] === undefined || filter[field] === task[field])
  for (const pages of sets) for await (const page of pages) yield* page.map(({ data }) => data).filter(matches)
}

/** The tasks that match, oldest first. */
export async function listTasks(ctx: Context, filter: TaskFilter = {}): Promise<Task[]> {
  return (await collect(walkTasks(ctx, filter))).sort((a, b) => a.createdAt - b.createdAt)
}

export async function getTask(ctx: Context, id: string): Promise<Task> {
  requireRole(ctx, 'admin', 'Reading a task')
  const own = await getRow<Task>(ctx, taskKey(id, undefined))
  const task = own?.data ?? (await hostTasks(ctx)).find((other) => other.id === id)
  if (!task) throw notFound('task', id)
  return task
}

/** Gives a failed task a full set of attempts. */
export async function retryTask(ctx: Context, id: string): Promise<Task> {
  requireRole(ctx, 'admin', 'Retrying a task')
  const { host } = await getTask(ctx, id)
  return transact(ctx, async (tx) => {
    const row = await requireFailed(ctx, id, host)
    return updateTask(tx, row, { state: 'waiting', attempts: 0, dueAt: ctx.clock.now() }).data
  })
}

export async function requireFailed(ctx: Context, id: string, host: string | undefined): Promise<Row<Task>> {
  const row = await getRow<Task>(ctx, taskKey(id, host))
  if (!row) throw notFound('task', id)
  if (row.data.state === 'failed') return row
  throw taskError('task_not_failed', `Task ${id} is ${row.data.state}, not failed. Wait for it to end.`)
}

function oldestFirst(rows: Row<Task>[]): Task[] {
  return rows.map((row) => row.data).sort((a, b) => a.createdAt - b.createdAt)
}
