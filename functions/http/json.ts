import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { toJson } from '../../contract/json.ts'
import { sendable } from './answer-size.ts'
import type { Exchange } from './env.ts'

/** Use it in place of `c.json`: it writes a bigint exactly, and says so if the answer is too large. */
export function json(c: Exchange, value: unknown, status: ContentfulStatusCode = 200): Response {
  return c.body(sendable(toJson(value)), status, { 'Content-Type': 'application/json' })
}
