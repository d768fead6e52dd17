import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { described, optionalText, text } from '../values.ts'

const WebhookSchema = v.object({
  id: v.string(),
  url: v.string(),
  types: described(v.array(v.string()), 'As in `port.created` or `host.*`. Empty for every event.'),
  description: v.string(),
  enabled: v.boolean(),
  delivered_at: described(optionalText, 'When the receiver last took events.'),
  last_error: described(optionalText, 'Null once a delivery has succeeded.'),
  created_at: v.string(),
})

function isReceiver(given: string): boolean {
  if (!URL.canParse(given)) return false
  const { protocol, username, password, hostname } = new URL(given)
  // A cloud's metadata service lives at a link-local address, or at AWS's own for IPv6.
  const isMetadata = /^(169\.254\.|\[fe[89ab].:|\[::ffff:a9fe:|\[fd00:ec2:)/.test(hostname)
  return /^https?:$/.test(protocol) && username + password === '' && !isMetadata
}

const url = v.pipe(
  text(2000),
  v.check(isReceiver, 'must be an http or https URL, with no user or password and no link-local address'),
)

const eventType = v.pipe(text(100), v.regex(/^[a-z_]+\.([a-z_]+|\*)$/, 'must be like port.created or port.*'))

const settings = {
  types: v.optional(v.pipe(v.array(eventType, 'must be a list'), v.maxLength(100, 'must have at most 100 items'))),
  description: v.optional(text()),
  enabled: v.optional(v.boolean('must be true or false')),
}

const NewSchema = v.strictObject({ url, ...settings })
const one = v.object({ webhook: WebhookSchema })
const secret = described(v.string(), 'Signs every request. It is shown only here.')

export type WebhookView = v.InferOutput<typeof WebhookSchema>
export type NewWebhook = v.InferInput<typeof NewSchema>

export const webhookRoutes = {
  'GET /webhooks': { summary: 'List the webhooks', answer: v.object({ webhooks: v.array(WebhookSchema) }) },
  'POST /webhooks': {
    summary: 'Have events posted to a URL from now on',
    body: v.strictObject({ webhook: NewSchema }),
    answer: v.object({ webhook: v.object({ ...WebhookSchema.entries, secret }) }),
    status: 201,
  },
  'GET /webhooks/:id': { summary: 'Show a webhook', answer: one },
  'PATCH /webhooks/:id': {
    summary: 'Change a webhook, or turn it off or on',
    body: v.strictObject({ webhook: v.strictObject({ url: v.optional(url), ...settings }) }),
    answer: one,
  },
  'DELETE /webhooks/:id': { summary: 'Delete a webhook' },
} satisfies Routes
