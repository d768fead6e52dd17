import type { ContentfulStatusCode } from 'hono/utils/http-status'
import type { Exchange } from '../http/env.ts'
import { failureOf } from '../http/failure.ts'
import { json } from '../http/json.ts'

/** A refusal by the dialect itself, for which core has no kind. */
export class Fault extends Error {
  override readonly name = 'Fault'
  readonly status: ContentfulStatusCode

  constructor(status: 400 | 403 | 406 | 422 | 501, message: string) {
    super(message)
    this.status = status
  }
}

/** Refusals whose status is not that of their kind. */
const STATUS_BY_CODE: Readonly<Record<string, ContentfulStatusCode>> = { snapshots_unsupported: 422, over_quota: 413 }

const NAME_BY_STATUS: Readonly<Record<number, string>> = {
  400: 'badRequest',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'itemNotFound',
  409: 'conflictingRequest',
  413: 'overLimit',
  429: 'overLimit',
  501: 'notImplemented',
  503: 'serviceUnavailable',
}

/** Writes any error as `{"<name>": {"code": status, "message": …}}`. */
export function renderFault(error: unknown, c: Exchange): Response {
  const failure = error instanceof Fault ? { ...error, code: '', message: error.message } : failureOf(c, error)
  const status = STATUS_BY_CODE[failure.code] ?? failure.status
  return json(c, { [NAME_BY_STATUS[status] ?? 'computeFault']: { code: status, message: failure.message } }, status)
}
