import { LRUCache } from 'lru-cache'
import { type Caller, type Context, perInstance, type Role } from '../platform/context.ts'
import type { Key } from '../platform/store/item.ts'
import { readMode } from '../platform/store/mode.ts'
import { getRows } from '../platform/store/read.ts'
import { Paused } from '../platform/store/write-gate.ts'
import { identityError } from './errors.ts'
import {
  type Credential,
  credentials,
  mayDelegate,
  type Project,
  projects,
  rolesIn,
  type User,
  users,
  withImplied,
} from './model.ts'
import { outsideKeystone } from './outside/keystone.ts'
import { outsideSession, type Presented } from './outside/sessions.ts'
import { forgetVerdicts } from './outside/tokens.ts'
import { SESSION_CACHE_MS } from './settings.ts'
import { type Claims, isOwnToken, readToken } from './token.ts'

type Named = Pick<Project, 'id' | 'name'>

/** The rights that a token gives at present. */
export interface Session {
  readonly claims: Claims
  readonly caller: Caller
  readonly userName: string
  /** Only what belongs to an outside Keystone has a domain. */
  readonly userDomain?: Named
  readonly project?: Named & { readonly domain?: Named }
  readonly credential?: Pick<Credential, 'id' | 'name' | 'unrestricted'>
}

interface Cached {
  /** Kept beyond `until`, so that a token's signature is verified once. */
  readonly claims: Claims
  readonly session: Promise<Session | undefined>
  readonly until: number
}

/** Room for the agents of 10,000 hosts, while they change over to new tokens. */
const cacheOf = perInstance(() => new LRUCache<string, Cached>({ max: 20_000 }))

/** Makes a change of rights take effect at once on this instance. */
export function forgetSessions(ctx: Context): void {
  cacheOf(ctx).clear()
  forgetVerdicts(ctx)
}

export function revocationKey(tokenId: string): Key {
  return { pk: `revoked#${tokenId}`, sk: 'revoked' }
}

/** A token is Berth's own or an outside Keystone's by its form, so neither is ever tried as the other. */
export async function findSession(ctx: Context, key: string, presented: Presented): Promise<Session | undefined> {
  if (isOwnToken(presented.token)) return ownSession(ctx, key, presented.token)
  const outside = await outsideKeystone(ctx)
  return outside && outsideSession(ctx, outside, presented)
}

/** A recently seen token costs one lookup in memory; any other costs one call to the table. */
async function ownSession(ctx: Context, key: string, token: string): Promise<Session | undefined> {
  const cache = cacheOf(ctx)
  const now = ctx.clock.now()
  const cached = cache.get(token)
  if (cached && now < cached.until) return cached.session
  const claims = cached?.claims ?? (await readToken(key, token))
  if (!claims || now >= claims.expiresAt) return undefined
  // A request with the same token may have begun the look-up meanwhile.
  const begun = cache.get(token)
  if (begun && now < begun.until) return begun.session
  const session = sessionOf(ctx, claims)
  cache.set(token, { claims, session, until: Math.min(now + SESSION_CACHE_MS, claims.expiresAt) })
  session.catch(() => cache.delete(token))
  return session
}

export async function authenticate(ctx: Context, key: string, presented: Presented): Promise<Session> {
  // First, because the end of a restore voids the sessions that this instance knows.
  const mode = await readMode(ctx)
  const session = await findSession(ctx, key, presented)
  if (!session)
    throw identityError('token_invalid', 'The token is not valid: it has expired or was revoked. Log in again.')
  // An agent that read a half-restored table would tear down whatever is not loaded yet.
  if (mode?.restoring && (session.caller.userId !== mode.restoring.userId || session.credential)) throw new Paused(mode)
  return session
}

/** Validates a token's claims against the table, bypassing the cache. */
export async function sessionOf(ctx: Context, claims: Claims): Promise<Session | undefined> {
  const { userId, projectId, credentialId, id, rootId = id } = claims
  const userKey = users.key(userId)
  // A repeated key is read once, so the user's key fills the places of a missing project or credential.
  const [userRow, projectRow, credentialRow, ...revocations] = await getRows(ctx, [
    userKey,
    projectId ? projects.key(projectId) : userKey,
    credentialId ? credentials.key(credentialId) : userKey,
    revocationKey(id),
    revocationKey(rootId),
  ])
  const user = userRow?.data as User | undefined
  const project = projectId ? (projectRow?.data as Project | undefined) : undefined
  const credential = credentialId ? (credentialRow?.data as Credential | undefined) : undefined
  if (revocations.some(Boolean) || (credentialId && !credential)) return undefined

  const roles = credential?.host ? credential.roles : userRoles(claims, user, project, credential)
  if (!roles) return undefined
  return {
    claims,
    caller: { userId, projectId: projectId ?? '', roles, ...(credential?.host ? { host: credential.host } : {}) },
    userName: user?.name ?? `host:${credential?.host}`,
    project: project && { id: project.id, name: project.name },
    credential: credential && { id: credential.id, name: credential.name, unrestricted: credential.unrestricted },
  }
}

function userRoles(claims: Claims, user?: User, project?: Project, credential?: Credential): Role[] | undefined {
  if (!user?.enabled || user.epoch !== claims.epoch) return undefined
  if (!claims.projectId) return []
  const held = project?.enabled ? rolesIn(user, project.id) : []
  const roles = credential ? withImplied(credential.roles) : held
  return roles.length > 0 && roles.every((role) => mayDelegate(held, role)) ? roles : undefined
}
