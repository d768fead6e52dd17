import { LRUCache } from 'lru-cache'
import { type Context, perInstance } from '../context.ts'
import type { Change } from '../domain.ts'
import type { Key } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { enqueue, type Task, taskKey } from '../tasks/task.ts'
import { deliveriesOf, readContents, writeContents } from './deliveries.ts'

// Handling an imported port's event costs as much as importing it. So a process that does both, as `berth serve` does,
// imports first: the import's changes go into a queue in the table, and one task makes their events afterwards. Other
// changes pass them by. Being in the table, the queue survives a crash and is part of a backup. On AWS the stream has
// a function of its own, which never imports, so nothing is queued there.

export const BACKLOG = 'event.backlog'

/** The batches numbered from `first` up to, and without, `end` are waiting. An empty queue has no head. */
interface Head {
  readonly first: number
  readonly end: number
  readonly taskId: string
}

const HEAD: Key = { pk: 'letter#backlog', sk: 'head' }

/** Up to 1,000 changes. Consumers do less for each when they get many. */
const BATCHES_AT_ONCE = 5

/** An import whose next request has not come by then has ended. */
const BETWEEN_REQUESTS_MS = 2000

type Filter = (change: Change) => boolean

const imports = perInstance(() => ({
  byRequest: new LRUCache<string, Filter>({ max: 1000 }),
  running: 0,
  busyUntil: 0,
}))

/** Runs one request of a large import. `mayWait` picks those of its changes that may wait for the import's end. */
export async function asImport<T>(ctx: Context, mayWait: Filter, work: () => Promise<T>): Promise<T> {
  const state = imports(ctx)
  state.byRequest.set(ctx.requestId, mayWait)
  state.running++
  try {
    return await work()
  } finally {
    state.running--
    state.busyUntil = ctx.clock.now() + BETWEEN_REQUESTS_MS
  }
}

export function isImporting(ctx: Context): boolean {
  const { running, busyUntil } = imports(ctx)
  return running > 0 || ctx.clock.now() < busyUntil
}

export function belongsInBacklog(ctx: Context, change: Change): boolean {
  return imports(ctx).byRequest.get(change.actor.requestId)?.(change) ?? false
}

export async function addToBacklog(ctx: Context, changes: readonly Change[]): Promise<void> {
  for (const contents of deliveriesOf(changes)) {
    await transact(ctx, async (tx) => {
      const head = await getRow<Head>(ctx, HEAD)
      const { first = 0, end = 0, taskId } = head?.data ?? {}
      // An operator may have deleted the task.
      const pending = taskId === undefined ? undefined : await transactGetRow<Task>(ctx, taskKey(taskId, undefined))
      const task = pending ?? enqueue(tx, { type: BACKLOG }, { subject: 'backlog', input: null })
      writeContents(tx, subjectOf(end), contents)
      tx.save<Head>(HEAD, head, { first, end: end + 1, taskId: task.data.id })
    })
  }
}

/** Hands the oldest batches to `take`, and then drops them. Answers whether the task has more to do. */
export async function takeFromBacklog(
  ctx: Context,
  task: Task,
  take: (changes: readonly Change[]) => Promise<unknown>,
): Promise<boolean> {
  const seen = (await transactGetRow<Head>(ctx, HEAD))?.data
  if (seen?.taskId !== task.id) return false
  const next = Math.min(seen.first + BATCHES_AT_ONCE, seen.end)
  const taken = Array.from({ length: next - seen.first }, (_, n) => subjectOf(seen.first + n))
  const batches = await Promise.all(taken.map((subject) => readContents(ctx, { subject })))
  await take(batches.flatMap(({ changes }) => changes))
  return transact(ctx, async (tx) => {
    const head = await getRow<Head>(ctx, HEAD)
    if (head?.data.taskId !== task.id) return false
    for (const subject of taken) writeContents(tx, subject, undefined)
    const more = next < head.data.end
    if (more) tx.replace<Head>(head, { ...head.data, first: next })
    else tx.remove(head)
    return more
  })
}

function subjectOf(batch: number): string {
  return `backlog.${batch}`
}
