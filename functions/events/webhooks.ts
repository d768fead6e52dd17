import { createHmac } from 'node:crypto'
import type { BerthEvent } from '../../contract/events/event.ts'
import { type Context, nearDeadline } from '../../core/platform/context.ts'
import type { Domain } from '../../core/platform/domain.ts'
import { isRefusal } from '../../core/platform/errors.ts'
import { subjectOf } from '../../core/platform/events/changes.ts'
import type { Consumer } from '../../core/platform/events/consumer.ts'
import { storeDelivery } from '../../core/platform/events/deliveries.ts'
import { type FeedPage, readFeed } from '../../core/platform/events/feed.ts'
import { collect } from '../../core/platform/store/read.ts'
import { derivedId } from '../../core/platform/store/resource.ts'
import { transact } from '../../core/platform/store/transaction.ts'
import { coalesced } from '../../core/platform/tasks/coalesced.ts'
import { LATER_MS } from '../../core/platform/tasks/task.ts'
import {
  type Webhook,
  type WebhookProgress,
  webhookProgress,
  webhookSenders,
  webhooks,
} from '../../core/webhooks/model.ts'
import { asChange, isOfType, renderEvent, typeOf } from './render.ts'

// A webhook follows the feed with a cursor, in one task of its own. So the stream never waits for a receiver, an outage
// stores nothing, and a slow receiver occupies one task however many events wait.

const EVENTS_PER_REQUEST = 100
const TIMEOUT_MS = 10_000
/** After an answer that took longer, the webhook's task is kept away from the function that starts tasks promptly. */
const SLOW_MS = 1000
/** The same events then become a dead letter, some ten minutes after the first failure. */
const MOST_FAILURES = 8

const CONSUMER_PREFIX = 'webhook:'

function wants({ types }: Webhook, type: string): boolean {
  return types.length === 0 || isOfType(type, types)
}

/** Signed as the Standard Webhooks specification has it. */
async function post(ctx: Context, { url, secrets }: Webhook, events: readonly BerthEvent[]): Promise<void> {
  const body = JSON.stringify({ events })
  const [id, timestamp] = [derivedId(...events.map((event) => event.id)), Math.floor(ctx.clock.now() / 1000)]
  const signature = createHmac('sha256', Buffer.from(secrets.key, 'base64')).update(`${id}.${timestamp}.${body}`)
  const headers = {
    'Content-Type': 'application/json',
    'Webhook-Id': id,
    'Webhook-Timestamp': String(timestamp),
    'Webhook-Signature': `v1,${signature.digest('base64')}`,
  }
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const answer = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).catch(
    (error: Error) => {
      throw new Error(`The receiver gave no answer: ${((error.cause ?? error) as Error).message}`)
    },
  )
  await answer.body?.cancel()
  if (!answer.ok) throw new Error(`The receiver answered ${answer.status}.`)
}

const sendEvents = coalesced({
  type: 'webhook.send',
  maxAttempts: Number.POSITIVE_INFINITY,
  firstRetryMs: LATER_MS,
  states: webhookSenders,
  async run(ctx, id) {
    for (;;) {
      const [webhook, progress] = [(await webhooks.get(ctx, id))?.data, (await webhookProgress.get(ctx, id))?.data]
      if (!webhook || !progress) return 'forget'
      if (!webhook.enabled) return 'done'
      const { more, slow } = await sendPage(ctx, webhook, progress)
      const isLate = nearDeadline({ ...ctx, deadline: ctx.deadline - TIMEOUT_MS })
      if (slow && (!more || isLate || !progress.slow)) return 'later'
      if (!more) return 'done'
      if (isLate) return 'more'
    }
  },
})

async function sendPage(
  ctx: Context,
  webhook: Webhook,
  progress: WebhookProgress,
): Promise<{ more: boolean; slow: boolean }> {
  const { events, next, more, missed } = await nextPage(ctx, webhook, progress.cursor)
  const save = (change: Partial<WebhookProgress>): Promise<unknown> =>
    transact(ctx, async (tx) => {
      const row = await webhookProgress.get(ctx, webhook.id)
      if (row) webhookProgress.update(tx, row, { ...row.data, ...change })
    })
  if (events.length === 0) {
    if (next !== progress.cursor) await save({ cursor: next })
    return { more, slow: progress.slow }
  }
  const began = ctx.clock.now()
  const error = await post(ctx, webhook, events).catch((cause: Error) => cause)
  const slow = ctx.clock.now() - began > SLOW_MS
  if (!error) {
    await save({ cursor: next, failures: 0, lastError: missed ?? null, deliveredAt: ctx.clock.now(), slow })
    return { more, slow }
  }
  const failures = progress.failures + 1
  if (failures < MOST_FAILURES)
    return save({ failures, lastError: error.message, slow }).then(() => Promise.reject(error))
  await storeDelivery(
    ctx,
    CONSUMER_PREFIX + webhook.id,
    { changes: events.map(asChange), writes: [] },
    0,
    error.message,
  )
  await save({ cursor: next, failures: 0, lastError: error.message, slow })
  return { more: false, slow: true }
}

/** A webhook that was off for longer than the feed keeps events goes on from the oldest. */
async function nextPage(
  ctx: Context,
  webhook: Webhook,
  after: string,
): Promise<FeedPage<BerthEvent> & { missed?: string }> {
  const query = { limit: EVENTS_PER_REQUEST, matches: ({ type }: BerthEvent) => wants(webhook, type) }
  try {
    return await readFeed(ctx, { ...query, after })
  } catch (error) {
    if (!isRefusal(error, 'cursor_expired')) throw error
    ctx.log.error({ requestId: ctx.requestId, webhook: webhook.id }, 'events expired before a webhook got them')
    return { ...(await readFeed(ctx, query)), missed: 'Some events had left the feed before they could be sent.' }
  }
}

async function enabledWebhooks(ctx: Context): Promise<Webhook[]> {
  return (await collect(webhooks.all(ctx))).flatMap(({ data }) => (data.enabled ? data : []))
}

/** Starts the task of each webhook that has news, or that has itself been changed or deleted. */
export const webhookTrigger: Consumer = {
  name: 'webhooks',
  batches: (changes) => [[...changes]],
  async consume(ctx, batch) {
    const types = [...new Set(batch.map(typeOf))]
    const concerned = (await enabledWebhooks(ctx)).filter((webhook) => types.some((type) => wants(webhook, type)))
    const changed = batch.filter(({ kind }) => kind === webhooks.kind).map(subjectOf)
    for (const id of new Set([...concerned, ...changed].map((each) => each.id))) await sendEvents.request(ctx, id)
    return []
  },
}

/** Replays a webhook's dead letters. */
export function webhookNamed(name: string): Consumer | undefined {
  if (!name.startsWith(CONSUMER_PREFIX)) return undefined
  return {
    name,
    batches: (changes) => [[...changes]],
    async consume(ctx, batch) {
      const events = batch.map((change) => renderEvent(change))
      const sending = webhooks
        .require(ctx, name.slice(CONSUMER_PREFIX.length))
        .then(({ data }) => post(ctx, data, events))
      return sending.then(
        () => [],
        (error: unknown) => batch.map((change) => ({ change, error })),
      )
    },
  }
}

export const webhookSending: Domain = {
  tasks: [sendEvents],
  sweeps: [
    {
      // It keeps the cursor of a webhook that wants few events from expiring.
      name: 'webhooks',
      async run(ctx) {
        for (const { id } of await enabledWebhooks(ctx)) {
          const after = (await webhookProgress.get(ctx, id))?.data.cursor
          if (after !== (await readFeed(ctx, { after: 'now', limit: 1 })).next) await sendEvents.request(ctx, id)
        }
      },
    },
  ],
}
