import { Collection } from '../platform/store/collection.ts'
import type { Resource } from '../platform/store/resource.ts'
import type { CoalescedState } from '../platform/tasks/coalesced.ts'

/** Each batch of the stream reads them all. */
export const MAX_WEBHOOKS = 20

/** A URL to which events are posted. */
export interface Webhook extends Resource {
  readonly url: string
  /** As in `port.created` or `host.*`. Empty for every event. */
  readonly types: readonly string[]
  readonly description: string
  /** While it is off, its events wait in the feed. */
  readonly enabled: boolean
  readonly secrets: { readonly key: string }
}

/** How far a webhook has come in the feed. Its id is the webhook's. */
export interface WebhookProgress extends Resource {
  readonly cursor: string
  /** Of the events that follow the cursor. */
  readonly failures: number
  readonly lastError: string | null
  readonly deliveredAt: number | null
  /** Its last answer was long in coming, or never came. */
  readonly slow: boolean
}

export const webhooks = new Collection<Webhook>({ kind: 'webhook' })
export const webhookProgress = new Collection<WebhookProgress>({ kind: 'webhook_progress', internal: true })
export const webhookSenders = new Collection<CoalescedState>({ kind: 'webhook_sender', internal: true })
