import { requireRole } from '../access.ts'
import type { Context } from '../context.ts'
import type { Change } from '../domain.ts'
import { notFound } from '../errors.ts'
import { packInParts, unpack } from '../store/blob.ts'
import type { Key } from '../store/item.ts'
import { getRow, snapshotRows } from '../store/read.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { upgraded } from '../store/upgrades.ts'
import { requireFailed, retryTask, walkTasks } from '../tasks/queue.ts'
import { enqueue, type Task, taskKey, updateTask } from '../tasks/task.ts'
import type { Written } from './changes.ts'
import { runsOf } from './packing.ts'

// Changes that a consumer did not take are stored as a delivery: a task that offers them again, with the usual retries.
// A dead letter is a delivery that has used up its attempts. The contents are separate items, under the key `letter#`,
// so that the sweeper does not read them.

export const DELIVER = 'event.deliver'

/** The consumer name of a delivery that holds stream records which could not be decoded. */
export const UNREAD = 'stream'

/** A delivery's task. Its subject names the contents. */
export type Delivery = Task<{ readonly consumer: string }>

export interface Contents {
  readonly changes: readonly Change[]
  /** As the stream gave them, secrets included. */
  readonly writes: readonly Written[]
}

/** One change or write has two images of under 400 KB, so a delivery always fits this many parts. */
const PARTS = 4
const PER_DELIVERY = { count: 200, bytes: 250_000 }

function partKeys(subject: string): Key[] {
  return Array.from({ length: PARTS }, (_, part) => ({ pk: `letter#${subject}`, sk: String(part) }))
}

/** Stores what a consumer has yet to take, for a task to deliver after `delayMs`. With `error` it is a dead letter. */
export async function storeDelivery(
  ctx: Context,
  consumer: string,
  contents: Contents,
  delayMs: number,
  error?: string,
): Promise<void> {
  const deliveries = [
    ...deliveriesOf(contents.changes),
    ...contents.writes.map((write) => ({ changes: [], writes: [write] })),
  ]
  for (const delivery of deliveries) {
    const subject = ctx.random.uuid()
    await transact(ctx, (tx) => {
      writeContents(tx, subject, delivery)
      const task = enqueue(tx, { type: DELIVER }, { subject, input: { consumer }, delayMs })
      if (error !== undefined) updateTask(tx, task, { state: 'failed', lastError: error })
    })
  }
}

/** Cuts changes into as many as each delivery can hold. */
export function deliveriesOf(changes: readonly Change[]): Contents[] {
  const size = (change: Change): number => Buffer.byteLength(JSON.stringify(change))
  return runsOf(changes, PER_DELIVERY, size).map((run) => ({ changes: run, writes: [] }))
}

/** Replaces what a delivery holds. Without contents, nothing of it is left but its task. */
export function writeContents(tx: Transaction, subject: string, contents: Contents | undefined): void {
  const parts = contents ? packInParts(JSON.stringify(contents)) : []
  for (const [n, key] of partKeys(subject).entries()) {
    if (parts[n]) tx.overwrite(key, parts[n])
    else tx.discard(key)
  }
}

export async function readContents(ctx: Context, { subject }: Pick<Delivery, 'subject'>): Promise<Contents> {
  const packed = (await snapshotRows<string>(ctx, partKeys(subject))).map((row) => row?.data ?? '').join('')
  const { changes = [], writes = [] } = packed ? unpack<Contents>(packed) : {}
  const current = (change: Change): Change => ({
    ...change,
    before: upgraded(change.kind, change.before),
    after: upgraded(change.kind, change.after),
  })
  return { changes: changes.map(current), writes }
}

export function isDeadLetter(task: Task): task is Delivery {
  return task.type === DELIVER && task.state === 'failed'
}

/** Oldest first. */
export async function* listDeadLetters(ctx: Context): AsyncGenerator<Delivery> {
  requireRole(ctx, 'admin', 'Listing dead letters')
  for await (const task of walkTasks(ctx)) if (isDeadLetter(task)) yield task
}

export async function getDeadLetter(ctx: Context, id: string): Promise<Delivery> {
  requireRole(ctx, 'admin', 'Handling a dead letter')
  const task = (await getRow<Task>(ctx, taskKey(id, undefined)))?.data
  if (!task || !isDeadLetter(task)) throw notFound('dead_letter', id)
  return task
}

export async function replayDeadLetter(ctx: Context, id: string): Promise<void> {
  await retryTask(ctx, (await getDeadLetter(ctx, id)).id)
}

export async function discardDeadLetter(ctx: Context, id: string): Promise<void> {
  const { subject } = await getDeadLetter(ctx, id)
  await transact(ctx, async (tx) => {
    tx.remove(await requireFailed(ctx, id, undefined))
    writeContents(tx, subject, undefined)
  })
}
