import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { RateLimited } from '../../core/identity/errors.ts'
import { BerthError, type ErrorKind, isRefusal } from '../../core/platform/errors.ts'
import { AnswerTooLarge } from './answer-size.ts'
import { type Exchange, publicUrl } from './env.ts'

const STATUSES: Record<ErrorKind, ContentfulStatusCode> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  stale: 412,
  too_large: 413,
  rate_limited: 429,
  unavailable: 503,
}

const LONGEST_MESSAGE = 8000

export function statusOf(kind: ErrorKind): ContentfulStatusCode {
  return STATUSES[kind]
}

/** What a caller is told. */
export interface Failure {
  readonly status: ContentfulStatusCode
  /** The refusal's code, `answer_too_large` or `internal`. */
  readonly code: string
  readonly message: string
}

/**
 * The first step of every dialect's `onError`. It logs a fault and hides its detail from the caller, and sets
 * Retry-After and WWW-Authenticate where they are due. The dialect then writes the body through `c`.
 */
export function failureOf(c: Exchange, error: unknown): Failure {
  const { log, requestId } = c.get('ctx')
  if (error instanceof AnswerTooLarge) {
    log.error({ requestId, err: error }, 'answer too large')
    const way = ['GET', 'HEAD'].includes(c.req.method)
      ? 'Ask for less, with a filter or fewer fields if the route has them.'
      : 'The request was carried out all the same: list what it made, and send less at a time.'
    return { status: 500, code: 'answer_too_large', message: `${error.message} ${way}` }
  }
  if (!isRefusal(error)) {
    log.error({ requestId, err: error }, 'fault')
    const message = `Berth failed to handle this request. Its log has the cause under ${requestId}.`
    return { status: 500, code: 'internal', message }
  }
  const status = statusOf(error.kind)
  const loginUrl = c.get('loginUrl') ?? `${publicUrl(c)}/identity/v3`
  if (status === 401) c.header('WWW-Authenticate', `Keystone uri="${loginUrl}"`)
  if (status === 429 || status === 503) {
    c.header('Retry-After', String(error instanceof RateLimited ? error.retryAfterSeconds : 1))
  }
  if (status === 503) log.warn({ requestId, err: error }, 'unavailable')
  return { status, code: error.code, message: abridged(error.message) }
}

/** A message may quote a request of megabytes. Its end stays, because that is where it names the way out. */
function abridged(message: string): string {
  if (message.length <= LONGEST_MESSAGE) return message
  return `${message.slice(0, LONGEST_MESSAGE - 500)} … ${message.slice(-500)}`.replace(/\p{Cs}/gu, '')
}

/** For a dialect's last route, `app.all('*', noSuchRoute)`: Hono ignores the `notFound` of a mounted app. */
export function noSuchRoute(c: Exchange): never {
  throw new BerthError('not_found', 'route_not_found', `Nothing answers ${c.req.method} ${c.req.path}.`)
}
