import { createHmac } from 'node:crypto'
import type { MiddlewareHandler } from 'hono'
import { identityError } from '../../core/identity/errors.ts'
import type { Operation } from '../../core/identity/outside/rules.ts'
import { authTokenSettings } from '../../core/identity/outside/settings.ts'
import { authenticate } from '../../core/identity/sessions.ts'
import { type Caller, type Context, observing } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import { readText } from './body.ts'
import type { AppEnv, Exchange } from './env.ts'
import { requireIntactPath } from './path.ts'

const LONGEST_IDEMPOTENCY_KEY = 255

/** By the first part of a path. All else is of the type `berth`: a rule for `identity` means Keystone itself. */
const SERVICE_TYPES = new Map([
  ['network', ['network']],
  ['share', ['sharev2', 'shared-file-system']],
])

/** Puts the token's caller into `ctx`, and on a POST the idempotency key. It throws; the dialect renders. */
export const authenticated: MiddlewareHandler<AppEnv> = (c, next) => authenticatedBy(tokenOf(c))(c, next)

export function authenticatedBy(token: string | undefined): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    await identify(c, token)
    if (c.get('ctx').caller.roles.length === 0) {
      throw identityError('scope_refused', 'This token is for no project. Log in to one, as with OS_PROJECT_NAME.')
    }
    await next()
  }
}

/** The same, but it also lets in a token that is for no project. */
export const identified: MiddlewareHandler<AppEnv> = async (c, next) => {
  await identify(c, tokenOf(c))
  await next()
}

export function tokenOf(c: Exchange): string | undefined {
  return c.req.header('X-Auth-Token') || /^Bearer (.+)$/i.exec(c.req.header('Authorization') ?? '')?.[1]
}

async function identify(c: Exchange, token: string | undefined): Promise<void> {
  requireIntactPath(c)
  const { www_authenticate_uri, auth_url } = await authTokenSettings.read(c.get('ctx'))
  c.set('loginUrl', www_authenticate_uri ?? auth_url)
  if (!token) {
    const source = c.get('loginUrl') ? `Keystone at ${c.get('loginUrl')}` : '/identity/v3/auth/tokens'
    throw identityError('token_missing', `This request needs a token in X-Auth-Token. Get one from ${source}.`)
  }
  const presented = { token, serviceToken: c.req.header('X-Service-Token') || undefined, operation: operationOf(c) }
  const session = await authenticate(c.get('ctx'), c.get('options').tokenKey, presented)
  c.set('session', session)
  const reads = c.req.method === 'GET' || c.req.method === 'HEAD'
  c.set('ctx', { ...c.get('ctx'), caller: reads ? observing(session.caller) : session.caller })
  const key = c.req.method === 'POST' ? c.req.header('Idempotency-Key') : undefined
  if (key !== undefined) c.set('ctx', { ...c.get('ctx'), idempotency: await idempotencyOf(c, session.caller, key) })
}

/** Access rules name a path below the service's endpoint, or the whole of it. Any token may ask about itself. */
function operationOf({ req: { method, path } }: Exchange): Operation | undefined {
  if (method === 'GET' && path.startsWith('/identity/v3/auth/')) return undefined
  const [, dialect = '', below = ''] = /^\/([^/]*)(.*)$/s.exec(path) ?? []
  const services = SERVICE_TYPES.get(dialect)
  return services ? { method, services, paths: [below, path] } : { method, services: ['berth'], paths: [path] }
}

async function idempotencyOf(c: Exchange, caller: Caller, key: string): Promise<Context['idempotency']> {
  if (key.length === 0 || key.length > LONGEST_IDEMPOTENCY_KEY) {
    throw refusal('invalid', `Idempotency-Key must have 1 to ${LONGEST_IDEMPOTENCY_KEY} characters. A UUID will do.`)
  }
  // The role is part of the request: a refused repeat is answered from its stored result, which a lesser role must not see.
  const request = JSON.stringify([caller.roles[0], new URL(c.req.url).search, await readText(c)])
  return {
    key: JSON.stringify([caller.projectId || caller.userId, c.req.path, key]),
    // Keyed, because a body may hold a password.
    fingerprint: createHmac('sha256', c.get('options').tokenKey).update(request).digest('base64url'),
  }
}
