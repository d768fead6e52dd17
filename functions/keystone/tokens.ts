import { Hono } from 'hono'
import * as v from 'valibot'
import { parse, text } from '../../contract/values.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { identityError } from '../../core/identity/errors.ts'
import { inspectToken, type Login, logIn, type Proof, revokeToken } from '../../core/identity/login.ts'
import { folded, type Reference } from '../../core/identity/model.ts'
import type { Session } from '../../core/identity/sessions.ts'
import { SYSTEM } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import { identified } from '../http/authenticated.ts'
import { readJson } from '../http/body.ts'
import { type AppEnv, type Exchange, sourceAddress } from '../http/env.ts'
import { json } from '../http/json.ts'
import { catalog } from './catalog.ts'
import { DOMAIN, roleReference, timestamp } from './wire.ts'

const idOrName = { id: v.nullish(text()), name: v.nullish(text()) }
const inDomain = { ...idOrName, domain: v.nullish(v.object(idOrName)) }
const METHODS = ['password', 'token', 'application_credential'] as const

export const loginBody = v.object({
  auth: v.object({
    identity: v.object({
      methods: v.pipe(v.array(v.picklist(METHODS)), v.length(1, 'must name exactly one method')),
      password: v.optional(v.object({ user: v.object({ ...inDomain, password: text(4096) }) })),
      token: v.optional(v.object({ id: text(4096) })),
      application_credential: v.optional(
        v.object({ ...idOrName, secret: text(4096), user: v.nullish(v.object(inDomain)) }),
      ),
    }),
    scope: v.nullish(v.union([v.literal('unscoped'), v.looseObject({ project: v.optional(v.object(inDomain)) })])),
  }),
})

type Auth = v.InferOutput<typeof loginBody>['auth']

function referenceOf(field: string, given: v.InferOutput<v.ObjectSchema<typeof inDomain, undefined>>): Reference {
  if (given.id) return { id: given.id }
  if (!given.name) throw refusal('invalid', `The login's ${field} needs an id or a name.`)
  const domain = given.domain?.id ?? given.domain?.name ?? DOMAIN.id
  if (folded(domain) !== DOMAIN.id) throw identityError('login_failed', `There is no domain ${domain}. Use Default.`)
  return { name: given.name }
}

function proofOf({ methods: [method], password, token, application_credential: credential }: Auth['identity']): Proof {
  if (method === 'password' && password) {
    return { method, user: referenceOf('user', password.user), password: password.user.password }
  }
  if (method === 'token' && token) return { method, token: token.id }
  if (method === 'application_credential' && credential) {
    const user = credential.id ? undefined : referenceOf('user', credential.user ?? {})
    return { method, credential: referenceOf('application_credential', credential), user, secret: credential.secret }
  }
  throw refusal('invalid', `Missing field auth.identity.${method}.`)
}

function scopeOf(scope: Auth['scope']): Login['scope'] {
  if (!scope || scope === 'unscoped') return scope ?? undefined
  if (scope.project) return referenceOf('project', scope.project)
  if ('unscoped' in scope) return 'unscoped'
  throw identityError('scope_refused', 'Berth has no domain, system or trust scope. Log in to a project.')
}

function tokenView(c: Exchange, { claims, caller, userName, project, credential }: Session): object {
  const scope = caller.roles.length > 0 && {
    project: project && { ...project, domain: DOMAIN },
    is_domain: false,
    roles: caller.roles.map(roleReference),
    catalog: c.req.query('nocatalog') === undefined ? catalog(c) : undefined,
  }
  return {
    methods: claims.methods,
    user: { id: caller.userId, name: userName, domain: DOMAIN, password_expires_at: null },
    audit_ids: claims.rootId ? [claims.id, claims.rootId] : [claims.id],
    issued_at: timestamp(claims.issuedAt),
    expires_at: timestamp(claims.expiresAt),
    application_credential: credential && {
      id: credential.id,
      name: credential.name,
      restricted: !credential.unrestricted,
    },
    ...scope,
  }
}

function tokenAnswer(c: Exchange, token: string, session: Session, status: 200 | 201): Response {
  c.header('X-Subject-Token', token)
  c.header('Cache-Control', 'no-store')
  return json(c, { token: tokenView(c, session) }, status)
}

function subjectToken(c: Exchange): string {
  const token = c.req.header('X-Subject-Token')
  if (!token) throw refusal('invalid', 'Put the token that this request is about in the header X-Subject-Token.')
  return token
}

export const tokenRoutes = new Hono<AppEnv>()
  .post('/auth/tokens', async (c) => {
    const { ctx, options } = c.var
    const { auth } = parse(loginBody, await readJson(c))
    const login = { proof: proofOf(auth.identity), scope: scopeOf(auth.scope), source: sourceAddress(c) }
    if (options.firstAdminPassword) await ensureFirstAdmin({ ...ctx, caller: SYSTEM }, options.firstAdminPassword)
    const { token, session } = await logIn(ctx, options.tokenKey, login)
    c.set('ctx', { ...ctx, caller: session.caller })
    return tokenAnswer(c, token, session, 201)
  })
  .get('/auth/tokens', identified, async (c) => {
    const token = subjectToken(c)
    return tokenAnswer(c, token, await inspectToken(c.var.ctx, c.var.options.tokenKey, token), 200)
  })
  .delete('/auth/tokens', identified, async (c) => {
    await revokeToken(c.var.ctx, c.var.options.tokenKey, subjectToken(c))
    return c.body(null, 204)
  })
