import { timestamp } from '../../../contract/events/event.ts'
import { type WebhookView, webhookRoutes } from '../../../contract/native/webhooks.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import * as core from '../../../core/webhooks/webhooks.ts'
import { implement } from '../../http/endpoints.ts'

function render({
  id,
  url,
  types,
  description,
  enabled,
  progress,
  createdAt,
}: core.WebhookView): DeepReadonly<WebhookView> {
  return {
    ...{ id, url, types, description, enabled },
    delivered_at: progress?.deliveredAt ? timestamp(progress.deliveredAt) : null,
    last_error: progress?.lastError ?? null,
    created_at: timestamp(createdAt),
  }
}

export const webhookEndpoints = implement(webhookRoutes, {
  'GET /webhooks': async ({ ctx }) => ({ webhooks: (await core.listWebhooks(ctx)).map(render) }),
  'POST /webhooks': async ({ ctx, body, c }) => {
    const webhook = await core.createWebhook(ctx, body.webhook)
    c.header('Cache-Control', 'no-store')
    return { webhook: { ...render(webhook), secret: `whsec_${webhook.secrets.key}` } }
  },
  'GET /webhooks/:id': async ({ ctx, params }) => ({ webhook: render(await core.getWebhook(ctx, params.id)) }),
  'PATCH /webhooks/:id': async ({ ctx, params, body }) => ({
    webhook: render(await core.updateWebhook(ctx, params.id, body.webhook)),
  }),
  'DELETE /webhooks/:id': ({ ctx, params }) => core.deleteWebhook(ctx, params.id),
})
