import { BerthError, defineErrors } from '../platform/errors.ts'

export const identityError = defineErrors({
  token_missing: 'unauthenticated',
  token_invalid: 'unauthenticated',
  login_failed: 'unauthenticated',
  scope_refused: 'unauthenticated',
  identity_clash: 'unauthenticated',
  access_rule_missing: 'unauthenticated',
  keystone_unavailable: 'unavailable',
  no_outside_keystone: 'invalid',
  logins_waiting: 'unavailable',
  name_taken: 'conflict',
  last_admin: 'conflict',
  limit_reached: 'conflict',
  restricted_credential: 'forbidden',
})

/** A refusal that says when to come back. */
export class RateLimited extends BerthError {
  readonly retryAfterSeconds: number

  constructor(retryAfterSeconds: number, message: string) {
    super('rate_limited', 'rate_limited', message)
    this.retryAfterSeconds = retryAfterSeconds
  }
}
