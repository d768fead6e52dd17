import type { NewWebhook, WebhookView } from '../contract/native/webhooks.ts'
import { Calls } from './calls.ts'

export type { NewWebhook, WebhookView }

/** URLs to which Berth posts events. */
export class WebhookCalls extends Calls {
  async list(): Promise<WebhookView[]> {
    return (await this.call('GET /webhooks', {})).webhooks
  }

  /** The secret cannot be read again. */
  async create(webhook: NewWebhook): Promise<WebhookView & { secret: string }> {
    return (await this.call('POST /webhooks', { body: { webhook } })).webhook
  }

  async get(id: string): Promise<WebhookView> {
    return (await this.call('GET /webhooks/:id', { id })).webhook
  }

  async update(id: string, webhook: Partial<NewWebhook>): Promise<WebhookView> {
    return (await this.call('PATCH /webhooks/:id', { id, body: { webhook } })).webhook
  }

  delete(id: string): Promise<void> {
    return this.call('DELETE /webhooks/:id', { id })
  }
}
