import { setMaxListeners } from 'node:events'
import { type Context, createContext, nearDeadline, SYSTEM } from '../context.ts'
import type { Change } from '../domain.ts'
import { isRefusal } from '../errors.ts'
import { transact } from '../store/transaction.ts'
import type { TaskType } from '../tasks/task.ts'
import { addToBacklog, BACKLOG, belongsInBacklog, isImporting, takeFromBacklog } from './backlog.ts'
import { changesIn, NOTICE, type Written } from './changes.ts'
import { type Consumer, offer, type Remainder } from './consumer.ts'
import { DELIVER, type Delivery, readContents, storeDelivery, UNREAD, writeContents } from './deliveries.ts'

/** Everything that takes changes. */
export interface Consumers {
  /** Goes first, and is always waited for. */
  readonly feed: Consumer
  readonly others: readonly Consumer[]
  /** Finds one that is offered nothing but its own dead letters. */
  byName?(name: string): Consumer | undefined
}

export interface Dispatched {
  readonly changes: number
  /** What was stored for a later delivery. */
  readonly deferred: number
}

const FIRST_RETRY_MS = 1000
/** Few, because a server that is stopping waits for the run. */
const ROUNDS_PER_RUN = 3
/** Less than a run has left when it begins a round. */
const ROUND_PATIENCE_MS = 4000
const NOTHING: Remainder = { changes: [], failures: [] }

/**
 * Hands a batch of the stream to every consumer. When this returns, each change has been taken or is in a delivery. It
 * throws only if the table cannot be written, and the batch must then be sent again. `patience` creates a timeout
 * signal; what a slow consumer has not finished by then is stored as a delivery.
 */
export async function dispatch(
  ctx: Context,
  consumers: Consumers,
  writes: readonly Written[],
  patience?: () => AbortSignal,
): Promise<Dispatched> {
  const changes: Change[] = []
  const unread: Written[] = []
  for (const write of writes) {
    try {
      changes.push(...changesIn(write))
    } catch (error) {
      ctx.log.warn({ err: error, requestId: ctx.requestId, key: write.after?.pk?.S }, 'a stream record is unreadable')
      unread.push(write)
    }
  }
  const waiting = new Set(changes.filter((change) => belongsInBacklog(ctx, change)))
  const prompt = changes.filter((change) => !waiting.has(change))
  const deferred = await offerToAll(ctx, consumers, prompt, patience)
  await addToBacklog(renewed(ctx), [...waiting])
  await storeDelivery(renewed(ctx), UNREAD, { changes: [], writes: unread }, FIRST_RETRY_MS)
  const events = changes.filter(({ kind }) => kind !== NOTICE)
  return { changes: events.length, deferred: deferred + unread.length }
}

/** Answers how many changes were stored as deliveries. */
async function offerToAll(
  ctx: Context,
  { feed, others }: Consumers,
  changes: readonly Change[],
  patience?: () => AbortSignal,
): Promise<number> {
  const unfed = await offer(ctx, feed, changes)
  const outage = unfed.failures.find(({ error }) => isRefusal(error, 'overloaded'))
  if (outage) throw outage.error
  const signal = patience?.()
  if (signal) setMaxListeners(others.length, signal)
  const deferred = await Promise.all([
    defer(ctx, feed, unfed),
    ...others.map(async (consumer) => defer(ctx, consumer, await offer(ctx, consumer, changes, signal))),
  ])
  return deferred.reduce((sum, count) => sum + count, 0)
}

async function defer(ctx: Context, { name }: Consumer, { changes, failures }: Remainder): Promise<number> {
  for (const { change, error } of failures) {
    const about = { requestId: change.actor.requestId, event: change.id, consumer: name }
    ctx.log.warn({ ...about, err: error }, 'an event was not taken, and will be offered again')
  }
  await storeDelivery(renewed(ctx), name, { changes, writes: [] }, failures.length > 0 ? FIRST_RETRY_MS : 0)
  return changes.length
}

/** A context with a new deadline, since the consumers may have used up the batch's time. */
function renewed({ runtime, requestId }: Context): Context {
  return createContext(runtime, SYSTEM, { requestId })
}

/** The task that runs a delivery. Delivered changes are removed, so a dead letter holds only what kept failing. */
export function deliveryTask(consumers: Consumers): TaskType<Delivery['input']> {
  return {
    type: DELIVER,
    async run(fenced, delivery) {
      // Consumers are idempotent, so they need no lease check. With one, all their transactions would conflict.
      const ctx = { ...fenced, fence: undefined }
      const { changes, writes } = await readContents(ctx, delivery)
      if (writes.length > 0) {
        // Throws if they still cannot be decoded; dispatch would only store them in another delivery.
        for (const write of writes) changesIn(write)
        await dispatch(ctx, consumers, writes)
      }
      const signal = AbortSignal.timeout(Math.max(0, ctx.deadline - ctx.clock.now()))
      const left = changes.length > 0 ? await offer(ctx, named(consumers, delivery), changes, signal) : NOTHING
      const kept = left.changes.length > 0 ? { changes: left.changes, writes: [] } : undefined
      await transact({ ...renewed(ctx), fence: fenced.fence }, (tx) => writeContents(tx, delivery.subject, kept))
      if (!kept) return undefined
      if (left.failures[0]) throw left.failures[0].error
      if (left.changes.length < changes.length) return 'more'
      throw new Error(`${delivery.input.consumer} did not finish in time.`)
    },
  }
}

/** The task that makes the events which have waited for an import's end. */
export function backlogTask(consumers: Consumers): TaskType<null> {
  return {
    type: BACKLOG,
    async run(fenced, task) {
      const ctx = { ...fenced, fence: undefined }
      const take = (changes: readonly Change[]): Promise<unknown> =>
        offerToAll(ctx, consumers, changes, () => AbortSignal.timeout(ROUND_PATIENCE_MS))
      for (let round = 0; round < ROUNDS_PER_RUN && !nearDeadline(ctx); round++) {
        if (isImporting(ctx)) return 'later'
        if (!(await takeFromBacklog(fenced, task, take))) return undefined
      }
      return 'more'
    },
  }
}

function named({ feed, others, byName }: Consumers, { input: { consumer: name } }: Delivery): Consumer {
  const consumer = [feed, ...others].find((candidate) => candidate.name === name) ?? byName?.(name)
  if (!consumer)
    throw new Error(`Nothing named ${name} takes events here. Configure it again, or discard the dead letter.`)
  return consumer
}
