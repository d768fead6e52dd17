import type { Token } from '../../../openstack/identity.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { identityError } from '../errors.ts'
import type { Session } from '../sessions.ts'
import type { Outside } from './keystone.ts'
import { type Operation, permits } from './rules.ts'
import { hasAnyRole, requireNoClash, type Verdict, validate } from './tokens.ts'

/** What a request presents. */
export interface Presented {
  readonly token: string
  /** Of a service that acts for the user, as Nova does. */
  readonly serviceToken?: string
  /** Missing where access rules do not apply. */
  readonly operation?: Operation
}

/** The session of an outside token, or `undefined` if Keystone disowns it. */
export async function outsideSession(
  ctx: Context,
  outside: Outside,
  { token, serviceToken, operation }: Presented,
): Promise<Session | undefined> {
  const vouched = serviceToken !== undefined && (await isService(ctx, outside, serviceToken, operation))
  const verdict = await validate(ctx, outside, token, vouched)
  if (!verdict) return undefined
  requireNoClash(verdict)
  // The rules were applied by the service that the user called. What that asks of Berth in turn is its own affair.
  if (!vouched && operation && !isPermitted(verdict.token, operation)) {
    const { method, paths, services } = operation
    const message = `No access rule of this application credential allows ${method} ${paths[0]} of ${services[0]}.`
    throw identityError('access_rule_missing', message)
  }
  if (operation && verdict.token.project && verdict.caller.roles.length === 0) {
    const { admin_roles, member_roles, reader_roles } = outside.settings
    const known = [...admin_roles, ...member_roles, ...reader_roles].join(', ')
    throw refusal('forbidden', `No role of this token gives rights in Berth. Ask an admin for one of ${known}.`)
  }
  return sessionOf(verdict)
}

/** A valid token without a service's role vouches for nothing, and does no harm. */
async function isService(ctx: Context, outside: Outside, text: string, operation?: Operation): Promise<boolean> {
  const token = (await validate(ctx, outside, text))?.token
  if (!token) throw identityError('token_invalid', 'The token in X-Service-Token has expired or was revoked.')
  return hasAnyRole(token, outside.settings.service_token_roles) && (!operation || isPermitted(token, operation))
}

function isPermitted(token: Token, operation: Operation): boolean {
  const rules = token.application_credential?.access_rules
  return !rules || permits(rules, operation)
}

function sessionOf({ token, caller }: Verdict): Session {
  const { user, project, application_credential: credential, methods, issued_at: issuedAt = 0 } = token
  const [id = '', rootId] = token.audit_ids
  return {
    claims: { id, rootId, userId: user.id, epoch: 0, methods, issuedAt, expiresAt: token.expires_at },
    caller,
    userName: user.name,
    userDomain: user.domain,
    project,
    credential: credential && { id: credential.id, name: credential.name, unrestricted: !credential.restricted },
  }
}
