import { type Actor, actorOf, type Context } from '../context.ts'
import { type Key, keyPart, type Row } from '../store/item.ts'
import { derivedId } from '../store/resource.ts'
import { shardKey } from '../store/shards.ts'
import type { Transaction } from '../store/transaction.ts'

/** Work that outlives a request. It is stored by the transaction that makes it necessary, and deleted when it is done. */
export interface Task<Input = unknown> {
  readonly id: string
  readonly type: string
  /** The id of the resource that the work is about. */
  readonly subject: string
  readonly input: Input
  /** The host whose agent claims it. Without one, Berth runs it. */
  readonly host?: string
  /** A failed task has used up its attempts, and waits for an operator. */
  readonly state: 'waiting' | 'running' | 'failed'
  readonly attempts: number
  /** When it may next be claimed: the end of its back-off, or of its lease. */
  readonly dueAt: number
  /** The agent that holds the lease presents this to renew it or to report. */
  readonly token?: string
  /** The agent has reported, and Berth is acting on that. */
  readonly reported?: true
  readonly lastError?: string
  /** Whose request caused it. Its changes are made in their name. */
  readonly actor: Actor
  readonly createdAt: number
}

/** 'more' asks for another run without using up an attempt, and 'later' for one after {@link LATER_MS}. */
export type Work = Promise<'more' | 'later' | undefined> | Promise<void>

/**
 * One kind of work. Berth does a task that has no host with `run`. One that has a host goes to that host's agent with
 * `payload`, and comes back to `complete`. Each may be called again from the start at any point, so every step must be
 * repeatable. Each uses up an attempt by throwing. Its transactions check the lease, but for the few that
 * docs/internals/background.md lists.
 */
export interface TaskType<Input = unknown> {
  /** Stored, so never renamed: `subnet.retire`. */
  readonly type: string
  readonly maxAttempts?: number
  /** Where the doubling wait between attempts starts and stops, if not at 1 s and 5 minutes. */
  readonly firstRetryMs?: number
  readonly longestRetryMs?: number
  /** Does the work, or as much as it can before `ctx.deadline`. */
  run?(ctx: Context, task: Task<Input>): Work
  /**
   * What the agent is given when it claims the task; without this, the input. It is never stored, so it is current and
   * may hold secrets. `undefined` says that nothing is left to do, and ends the task.
   */
  payload?(ctx: Context, task: Task<Input>): Promise<unknown>
  /** Acts on what the agent reported, which is unchecked JSON. */
  complete?(ctx: Context, task: Task<Input>, result: unknown): Work
  /** Called when the last attempt has failed, to leave the subject in a state that says so. */
  giveUp?(ctx: Context, task: Task<Input>, reason: string): Promise<void>
}

export interface NewTask<Input> {
  readonly subject: string
  readonly input: Input
  readonly host?: string
  readonly delayMs?: number
  /** The request that stores the task holds its first lease, and will run it with `runLeased`. */
  readonly leased?: boolean
}

/** On AWS the stream's function leaves a task that is due this late to the sweeper, and so is not held up by it. */
export const LATER_MS = 5000

export const LEASE_MS = 60_000

/** The sharded sets that hold Berth's own tasks, and those of agents. */
export const OWN_TASKS = { set: 'task', shards: 4 } as const
export const HOST_TASKS = { set: 'task.host', shards: 16 } as const

/** A host's tasks lie together, so that its agent finds them with one query. */
export function taskKey(id: string, host: string | undefined): Key {
  if (host === undefined) return { pk: shardKey(OWN_TASKS.set, OWN_TASKS.shards, id), sk: keyPart(id) }
  const { pk, prefix } = hostSpan(host)
  return { pk, sk: prefix + keyPart(id) }
}

export function hostSpan(host: string): { pk: string; prefix: string } {
  return { pk: shardKey(HOST_TASKS.set, HOST_TASKS.shards, derivedId(host)), prefix: `${keyPart(host)}#` }
}

export function isDue(task: Task, now: number): boolean {
  return task.state !== 'failed' && task.dueAt <= now
}

/** Changes a task that must still be as it was read. Whoever was running it loses the lease. */
export function updateTask<Input>(
  tx: Transaction,
  row: Row<Task<Input>>,
  change: Partial<Task<Input>>,
): Row<Task<Input>> {
  return tx.replace(row, { ...row.data, ...change }, { kind: 'task' })
}

export function enqueue<Input>(
  tx: Transaction,
  { type }: Pick<TaskType<Input>, 'type'>,
  { subject, input, host, delayMs = 0, leased = false }: NewTask<Input>,
): Row<Task<Input>> {
  const now = tx.ctx.clock.now()
  const task: Task<Input> = {
    id: tx.ctx.random.uuid(),
    type,
    subject,
    input,
    host,
    state: leased ? 'running' : 'waiting',
    attempts: leased ? 1 : 0,
    dueAt: now + (leased ? LEASE_MS : delayMs),
    actor: actorOf(tx.ctx),
    createdAt: now,
  }
  return tx.create(taskKey(task.id, host), task, { kind: 'task' })
}
