import type { Domain } from '../platform/domain.ts'
import { webhookProgress, webhookSenders, webhooks } from './model.ts'

/** What sends the events speaks HTTP, so it is in functions/events/webhooks.ts. */
export const webhookDomain: Domain = { collections: [webhooks, webhookProgress, webhookSenders] }
