import { isAdmin } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { BerthError, isRefusal, refusal } from '../platform/errors.ts'
import { transact } from '../platform/store/transaction.ts'
import { limited, type Origin } from './attempts.ts'
import { identityError } from './errors.ts'
import {
  type Credential,
  credentialName,
  credentials,
  folded,
  lookUp,
  newId,
  projects,
  type Reference,
  type User,
  users,
} from './model.ts'
import { requireOutside } from './outside/keystone.ts'
import { hashRandomSecret, verifyPassword } from './password.ts'
import { findSession, forgetSessions, revocationKey, type Session, sessionOf } from './sessions.ts'
import { identitySettings } from './settings.ts'
import { type Claims, readToken, signToken } from './token.ts'

export type Proof =
  | { readonly method: 'password'; readonly user: Reference; readonly password: string }
  | { readonly method: 'token'; readonly token: string }
  | {
      readonly method: 'application_credential'
      readonly credential: Reference
      /** Needed for a credential that is given by name. */
      readonly user?: Reference
      readonly secret: string
    }

export interface Login {
  readonly proof: Proof
  /** Left out, it is the user's default project if they have a role there, or else none. */
  readonly scope?: Reference | 'unscoped'
  /** The address that the request came from. */
  readonly source: string
}

export async function logIn(ctx: Context, key: string, login: Login): Promise<{ token: string; session: Session }> {
  const { token_lifetime_seconds: lifetime } = await identitySettings.read(ctx)
  const issuedAt = ctx.clock.now()
  const proven = await prove(ctx, key, login)
  const expiresAt = Math.min(issuedAt + lifetime * 1000, proven.expiresAt ?? Number.POSITIVE_INFINITY)
  const session = await scoped(ctx, { ...proven, id: newId(ctx), issuedAt, expiresAt }, login.scope)
  return { token: await signToken(key, session.claims), session }
}

/** The user whose password this is. Every refusal looks the same, and an unknown name takes as long as a wrong password. */
export async function provePassword(ctx: Context, who: Reference, password: string, source: string): Promise<User> {
  const proven = await limited(ctx, `user ${spelled(who)}`, source, async (origin) => {
    const user = (await lookUp(ctx, users, who))?.data
    // From a new address a user shares the queue of unknown names, so the wait does not reveal which names exist.
    const party = user && origin.familiar ? user.id : anonymousParty(origin)
    return (await verifyPassword(ctx, password, user?.secrets.passwordHash, party)) ? user : undefined
  })
  if (!proven?.enabled)
    throw identityError('login_failed', 'The user or the password is wrong, or the user is disabled.')
  return proven
}

/** Names are free to invent, so all unknown names from one address share one place in the hashing queue. */
function anonymousParty({ site }: Origin): string {
  return `strangers at ${site}`
}

type Proven = Omit<Claims, 'id' | 'issuedAt' | 'expiresAt'> & { readonly expiresAt?: number }

async function prove(ctx: Context, key: string, { proof, source }: Login): Promise<Proven> {
  if (proof.method === 'password') {
    const user = await provePassword(ctx, proof.user, proof.password, source)
    return { userId: user.id, epoch: user.epoch, methods: ['password'] }
  }
  if (proof.method === 'token') {
    // Bypasses the cache: a token that was just revoked must not be exchanged for a new one.
    const claims = await readToken(key, proof.token)
    if (!claims || ctx.clock.now() >= claims.expiresAt || !(await sessionOf(ctx, claims))) {
      throw identityError('token_invalid', 'The token has expired or was revoked. Log in again.')
    }
    return {
      ...claims,
      rootId: claims.rootId ?? claims.id,
      projectId: claims.credentialId && claims.projectId,
      methods: [...new Set(['token', ...claims.methods])],
    }
  }
  const credential = await proveSecret(ctx, proof, source)
  return {
    userId: credential.userId,
    epoch: (await users.get(ctx, credential.userId))?.data.epoch ?? 0,
    projectId: credential.projectId || undefined,
    credentialId: credential.id,
    methods: ['application_credential'],
    expiresAt: credential.expiresAt ?? undefined,
  }
}

async function proveSecret(
  ctx: Context,
  proof: Extract<Proof, { secret: string }>,
  source: string,
): Promise<Credential> {
  const { credential: which, user, secret } = proof
  const account = `credential ${spelled(which)} ${'name' in which && user ? spelled(user) : ''}`
  const proven = await limited(ctx, account, source, async (origin) => {
    const credential = await findCredential(ctx, which, user)
    // All hosts share one place in the queue, so a fleet that logs in at once does not delay people.
    const party = credential?.host ? 'hosts' : (credential?.userId ?? anonymousParty(origin))
    return (await verifyPassword(ctx, secret, credential?.secrets.secretHash, party)) ? credential : undefined
  })
  if (!proven || ctx.clock.now() >= (proven.expiresAt ?? Number.POSITIVE_INFINITY))
    throw identityError('login_failed', 'The application credential or its secret is wrong, or it has expired.')
  if (proven.host) await storeFastHash(ctx, proven, secret)
  return proven
}

/** A host's secret is always random, so a stored slow hash is replaced. If the write fails, the next login retries. */
async function storeFastHash(ctx: Context, { id, secrets }: Credential, secret: string): Promise<void> {
  const secretHash = hashRandomSecret(secret)
  if (secrets.secretHash === secretHash) return
  await transact(ctx, async (tx) => {
    const row = await credentials.get(ctx, id)
    if (row?.data.secrets.secretHash === secrets.secretHash)
      credentials.update(tx, row, { ...row.data, secrets: { secretHash } })
  }).catch((error: unknown) => {
    if (!isRefusal(error, 'overloaded')) throw error
  })
}

async function findCredential(ctx: Context, which: Reference, user?: Reference): Promise<Credential | undefined> {
  if ('id' in which) return (await credentials.get(ctx, which.id))?.data
  const owner = user && (await lookUp(ctx, users, user))
  return (await credentials.find(ctx, 'name', credentialName(owner?.data.id ?? '', which.name)))?.data
}

function spelled(reference: Reference): string {
  return JSON.stringify('id' in reference ? ['id', reference.id] : ['name', folded(reference.name)])
}

async function scoped(ctx: Context, claims: Claims, scope: Login['scope']): Promise<Session> {
  const asked = typeof scope === 'object' ? scope : undefined
  const projectId = asked && (await lookUp(ctx, projects, asked))?.data.id
  let session: Session | undefined
  if (asked) {
    const allowed = projectId && (!claims.credentialId || projectId === claims.projectId)
    session = allowed ? await sessionOf(ctx, { ...claims, projectId }) : undefined
  } else {
    const home = scope || claims.credentialId ? null : (await users.get(ctx, claims.userId))?.data.defaultProjectId
    session = home ? await sessionOf(ctx, { ...claims, projectId: home }) : undefined
    session ??= await sessionOf(ctx, claims)
  }
  if (session) return session
  const project = asked ? `project ${'id' in asked ? asked.id : asked.name}` : 'its project'
  throw identityError('scope_refused', `This login has no role in ${project}, or that is disabled. Ask an admin.`)
}

/** Another token's session, for its own user or an admin. */
export async function inspectToken(ctx: Context, key: string, token: string): Promise<Session> {
  const session = await findSession(ctx, key, { token })
  if (!session) throw new BerthError('not_found', 'token_not_found', 'That token has expired or was revoked.')
  if (session.caller.userId !== ctx.caller.userId && !isAdmin(ctx)) {
    throw refusal('forbidden', "Another user's token is for them or an admin to check or revoke.")
  }
  return session
}

/** Revoking the token of a login also ends every token that was obtained with it. */
export async function revokeToken(ctx: Context, key: string, token: string): Promise<void> {
  const { claims, caller } = await inspectToken(ctx, key, token)
  // An instance whose clock is slow still takes the token for a while after it has expired.
  const expiresAt = claims.expiresAt + 3600_000
  if (caller.outside) await (await requireOutside(ctx)).ask((keystone) => keystone.revoke(token))
  else await transact(ctx, (tx) => tx.overwrite(revocationKey(claims.id), true, { expiresAt }))
  forgetSessions(ctx)
}
