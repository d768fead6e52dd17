import { type Auth, type Reference as Given, type Token, tokenRoutes } from '../../contract/keystone/tokens.ts'
import { DOMAIN } from '../../contract/keystone/values.ts'
import type { DeepReadonly } from '../../contract/route.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { identityError } from '../../core/identity/errors.ts'
import { inspectToken, type Login, logIn, type Proof, revokeToken } from '../../core/identity/login.ts'
import { folded, type Reference } from '../../core/identity/model.ts'
import { logInOutside } from '../../core/identity/outside/relay.ts'
import type { Session } from '../../core/identity/sessions.ts'
import { SYSTEM } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { NameOrId, Proof as OutsideProof } from '../../openstack/keystone.ts'
import { type Exchange, sourceAddress } from '../http/env.ts'
import { catalog } from './catalog.ts'
import { identityUrl, roleReference, serve, timestamp } from './wire.ts'

function referenceOf(field: string, given: Given): Reference {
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

function nameOrId(field: string, { id, name, domain }: Given): NameOrId {
  if (id) return { id }
  if (!name) throw refusal('invalid', `The login's ${field} needs an id or a name.`)
  return { name, ...(domain && { domain: nameOrId(`${field}'s domain`, domain) }) }
}

function outsideProofOf({ identity: { methods, password, token }, scope }: Auth): OutsideProof {
  const project = scope && scope !== 'unscoped' && scope.project ? nameOrId('project', scope.project) : undefined
  if (methods[0] === 'token' && token) return { earlierToken: token.id, project }
  if (methods[0] === 'password' && password) {
    return { user: nameOrId('user', password.user), password: password.user.password, project }
  }
  throw refusal('invalid', 'Only a password or a token is passed on to the outside Keystone. Log in there directly.')
}

async function logInHere(c: Exchange, { identity, scope }: Auth): ReturnType<typeof logIn> {
  const { ctx, options } = c.var
  const login = { proof: proofOf(identity), scope: scopeOf(scope), source: sourceAddress(c) }
  if (options.firstAdminPassword) await ensureFirstAdmin({ ...ctx, caller: SYSTEM }, options.firstAdminPassword)
  return logIn(ctx, options.tokenKey, login)
}

function tokenView(c: Exchange, session: Session): DeepReadonly<Token> {
  const { claims, caller, userName, userDomain = DOMAIN, project, credential } = session
  const scope = caller.roles.length > 0 && {
    project: project && { domain: DOMAIN, ...project },
    is_domain: false,
    roles: caller.roles.map(roleReference),
    catalog: c.req.query('nocatalog') === undefined ? catalog(c) : undefined,
  }
  return {
    methods: claims.methods,
    user: { id: caller.userId, name: userName, domain: userDomain, password_expires_at: null },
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

function tokenAnswer(c: Exchange, token: string, session: Session): { token: DeepReadonly<Token> } {
  c.header('X-Subject-Token', token)
  c.header('Cache-Control', 'no-store')
  return { token: tokenView(c, session) }
}

function subjectToken(c: Exchange): string {
  const token = c.req.header('X-Subject-Token')
  if (!token) throw refusal('invalid', 'Put the token that this request is about in the header X-Subject-Token.')
  return token
}

export const tokenEndpoints = serve(tokenRoutes, {
  async 'POST /auth/tokens'({ ctx, c, query, body: { auth } }) {
    const { token, session } = await (query.outside
      ? logInOutside(ctx, outsideProofOf(auth), sourceAddress(c))
      : logInHere(c, auth))
    c.set('ctx', { ...ctx, caller: session.caller })
    return tokenAnswer(c, token, session)
  },
  async 'GET /auth/tokens'({ ctx, c }) {
    const token = subjectToken(c)
    return tokenAnswer(c, token, await inspectToken(ctx, c.get('options').tokenKey, token))
  },
  'DELETE /auth/tokens': ({ ctx, c }) => revokeToken(ctx, c.get('options').tokenKey, subjectToken(c)),
  'GET /auth/catalog': ({ c }) => ({ catalog: catalog(c), links: { self: identityUrl(c, '/auth/catalog') } }),
})
