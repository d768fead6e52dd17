import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { refusal } from '../platform/errors.ts'
import { readFeed } from '../platform/events/feed.ts'
import { collect } from '../platform/store/read.ts'
import { newResource, patched } from '../platform/store/resource.ts'
import { transact } from '../platform/store/transaction.ts'
import { MAX_WEBHOOKS, type Webhook, type WebhookProgress, webhookProgress, webhooks } from './model.ts'

export type WebhookChange = Partial<Pick<Webhook, 'url' | 'types' | 'description' | 'enabled'>>

export interface WebhookView extends Webhook {
  readonly progress: WebhookProgress | undefined
}

/** It gets the events from now on. Its key is shown once, so this writes no idempotency record. */
export async function createWebhook(ctx: Context, input: WebhookChange & Pick<Webhook, 'url'>): Promise<WebhookView> {
  requireRole(ctx, 'admin', 'Adding a webhook')
  if ((await collect(webhooks.all(ctx))).length >= MAX_WEBHOOKS) {
    throw refusal('invalid', `There are ${MAX_WEBHOOKS} webhooks, which is the most. Delete one, or follow the feed.`)
  }
  const { url, types = [], description = '', enabled = true } = input
  const stamps = newResource(ctx, ctx.random.uuid())
  const key = Buffer.from(ctx.random.bytes(32)).toString('base64')
  const { next: cursor } = await readFeed(ctx, { after: 'now', limit: 1 })
  const webhook: Webhook = { ...stamps, url, types, description, enabled, secrets: { key } }
  const progress: WebhookProgress = { ...stamps, cursor, failures: 0, lastError: null, deliveredAt: null, slow: false }
  await transact(ctx, (tx) => {
    webhooks.insert(tx, webhook)
    webhookProgress.insert(tx, progress)
  })
  return { ...webhook, progress }
}

export async function listWebhooks(ctx: Context): Promise<WebhookView[]> {
  requireRole(ctx, 'admin', 'Listing webhooks')
  return Promise.all((await collect(webhooks.all(ctx))).map(({ data }) => viewOf(ctx, data)))
}

export async function getWebhook(ctx: Context, id: string): Promise<WebhookView> {
  requireRole(ctx, 'admin', 'Reading a webhook')
  return viewOf(ctx, (await webhooks.require(ctx, id)).data)
}

export async function updateWebhook(ctx: Context, id: string, change: WebhookChange): Promise<WebhookView> {
  requireRole(ctx, 'admin', 'Changing a webhook')
  const { data } = await transact(ctx, async (tx) => {
    const row = await webhooks.require(ctx, id)
    return webhooks.update(tx, row, patched(row.data, change))
  })
  return viewOf(ctx, data)
}

export function deleteWebhook(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a webhook')
  return transact(ctx, async (tx) => {
    webhooks.remove(tx, await webhooks.require(ctx, id))
    tx.discard(webhookProgress.key(id))
  })
}

async function viewOf(ctx: Context, webhook: Webhook): Promise<WebhookView> {
  return { ...webhook, progress: (await webhookProgress.get(ctx, webhook.id))?.data }
}
