import { createHmac } from 'node:crypto'
import type { MiddlewareHandler } from 'hono'
import { identityError } from '../../core/identity/errors.ts'
import { authenticate } from '../../core/identity/sessions.ts'
import type { Caller, Context } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import { readText } from './body.ts'
import type { AppEnv, Exchange } from './env.ts'
import { requireIntactPath } from './path.ts'

const LONGEST_IDEMPOTENCY_KEY = 255

/** Puts the token's caller into `c.var.ctx`, and on a POST the idempotency key. It throws; the dialect renders. */
export const authenticated: MiddlewareHandler<AppEnv> = async (c, next) => {
  await identify(c)
  if (c.var.ctx.caller.roles.length === 0) {
    throw identityError('scope_refused', 'This token is for no project. Log in to one, as with OS_PROJECT_NAME.')
  }
  await next()
}

/** The same, but it also lets in a token that is for no project. */
export const identified: MiddlewareHandler<AppEnv> = async (c, next) => {
  await identify(c)
  await next()
}

async function identify(c: Exchange): Promise<void> {
  requireIntactPath(c)
  const token = c.req.header('X-Auth-Token') || /^Bearer (.+)$/i.exec(c.req.header('Authorization') ?? '')?.[1]
  if (!token) {
    throw identityError(
      'token_missing',
      'This request needs a token in X-Auth-Token. Get one from /identity/v3/auth/tokens.',
    )
  }
  const session = await authenticate(c.var.ctx, c.var.options.tokenKey, token)
  c.set('session', session)
  c.set('ctx', { ...c.var.ctx, caller: session.caller })
  const key = c.req.method === 'POST' ? c.req.header('Idempotency-Key') : undefined
  if (key !== undefined) c.set('ctx', { ...c.var.ctx, idempotency: await idempotencyOf(c, session.caller, key) })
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
    fingerprint: createHmac('sha256', c.var.options.tokenKey).update(request).digest('base64url'),
  }
}
