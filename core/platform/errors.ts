/** What went wrong, in the terms that every dialect can turn into a status. */
export type ErrorKind =
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'stale'
  | 'too_large'
  | 'rate_limited'
  | 'unavailable'

/**
 * A refusal. Its message is for the caller: it names the value, the cause and the way out. Anything else that is
 * thrown is a fault of Berth's.
 */
export class BerthError extends Error {
  override readonly name = 'BerthError'
  readonly kind: ErrorKind
  readonly code: string

  constructor(kind: ErrorKind, code: string, message: string, options?: ErrorOptions) {
    super(message, options)
    this.kind = kind
    this.code = code
  }
}

/** Makes the errors of one closed list. */
export type ErrorList<Code extends string> = (code: Code, message: string, options?: ErrorOptions) => BerthError

/** The codes of a list, so that a dialect's table can be checked for completeness. */
export type CodeOf<List> = List extends ErrorList<infer Code> ? Code : never

/** Declares a closed list of error codes, each with its kind. */
export function defineErrors<Code extends string>(kinds: Record<Code, ErrorKind>): ErrorList<Code> {
  return (code, message, options) => new BerthError(kinds[code], code, message, options)
}

/** The refusals that belong to no one domain. */
export const refusal = defineErrors({
  invalid: 'invalid',
  forbidden: 'forbidden',
  conflict: 'conflict',
  stale_revision: 'stale',
  idempotency_key_reused: 'conflict',
  lease_lost: 'conflict',
  over_quota: 'conflict',
  too_large: 'too_large',
  overloaded: 'unavailable',
  newer_format: 'unavailable',
})

/** The code is `<kind>_not_found`. What a caller may not see is reported in the same way as what does not exist. */
export function notFound(kind: string, id: string): BerthError {
  const noun = kind.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase())
  return new BerthError('not_found', `${kind}_not_found`, `${noun} ${id} could not be found.`)
}

/** Whether `error` is a refusal, and if codes are given, one of those. */
export function isRefusal(error: unknown, ...codes: string[]): error is BerthError {
  return error instanceof BerthError && (codes.length === 0 || codes.includes(error.code))
}

/** The refusal for a second resource with one id. */
export function idTaken(kind: string, id: string): () => BerthError {
  return () => refusal('conflict', `A ${kind} with id ${id} exists already.`)
}
