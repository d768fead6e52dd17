import { LRUCache } from 'lru-cache'
import type { Token } from '../../../openstack/identity.ts'
import { type Caller, type Context, perInstance, SYSTEM } from '../../platform/context.ts'
import { identityError } from '../errors.ts'
import {
  credentials,
  folded,
  projects,
  SHARED_PROJECT_TAG,
  USER_ROLES,
  type UserRole,
  users,
  withImplied,
} from '../model.ts'
import { SESSION_CACHE_MS } from '../settings.ts'
import { isOwnToken } from '../token.ts'
import type { Outside } from './keystone.ts'
import type { AuthTokenSettings } from './settings.ts'

/** Anything else is no token of Keystone's, and its web server would answer with an error. */
const TOKEN_FORM = /^[\x21-\x7e]{1,4096}$/

/** What Keystone said of a token, and what that amounts to in Berth. */
export interface Verdict {
  readonly token: Token
  readonly caller: Caller
  /** Why the token cannot be used here, although it is valid. */
  readonly clash?: string
}

interface Cached {
  readonly verdict: Promise<Verdict | undefined>
  readonly settings: AuthTokenSettings
  readonly until: number
}

const cacheOf = perInstance(() => new LRUCache<string, Cached>({ max: 10_000 }))

export function forgetVerdicts(ctx: Context): void {
  cacheOf(ctx).clear()
}

/** Asks Keystone about a token at most once in {@link SESSION_CACHE_MS}. No verdict is used for longer, in an outage either. */
export async function validate(
  ctx: Context,
  outside: Outside,
  token: string,
  allowExpired = false,
): Promise<Verdict | undefined> {
  if (isOwnToken(token) || !TOKEN_FORM.test(token)) return undefined
  const [cache, key, now] = [cacheOf(ctx), `${allowExpired} ${token}`, ctx.clock.now()]
  let cached = cache.get(key)
  if (!cached || now >= cached.until || cached.settings !== outside.settings) {
    cached = {
      verdict: ask(ctx, outside, token, allowExpired),
      settings: outside.settings,
      until: now + SESSION_CACHE_MS,
    }
    cache.set(key, cached)
    cached.verdict.catch(() => cache.delete(key))
  }
  const verdict = await cached.verdict
  return verdict && (allowExpired || ctx.clock.now() < verdict.token.expires_at) ? verdict : undefined
}

async function ask(ctx: Context, outside: Outside, text: string, allowExpired: boolean): Promise<Verdict | undefined> {
  const token = await outside.ask((keystone) => keystone.validate(text, { allowExpired }))
  return token && { token, caller: callerOf(token, outside.settings), clash: await clashOf(ctx, token) }
}

export function hasAnyRole(token: Token, names: readonly string[]): boolean {
  return token.roles.some(({ name }) => names.includes(folded(name)))
}

/** Only the configured names give rights. In the system's scope any of them makes an observer; in a domain's, none. */
function callerOf(token: Token, settings: AuthTokenSettings): Caller {
  const named = USER_ROLES.filter((role) => hasAnyRole(token, settings[`${role}_roles`]))
  const held: UserRole[] = token.project ? named : token.system?.all && named.length > 0 ? ['observer'] : []
  return { userId: token.user.id, projectId: token.project?.id ?? '', roles: withImplied(held), outside: true }
}

/** Ids are kept as they are, because Nova and users filter by them. So one that is also Berth's must be refused. */
async function clashOf(ctx: Context, { user, project }: Token): Promise<string | undefined> {
  const [ownUser, hostCredential, ownProject] = await Promise.all([
    users.get(ctx, user.id),
    credentials.find(ctx, 'user', user.id),
    project && projects.get(ctx, project.id),
  ])
  if (ownUser || hostCredential || user.id === SYSTEM.userId) {
    return `The id of user ${user.id} is also that of one of Berth's own users or hosts. Log in as another user.`
  }
  if (!ownProject || ownProject.data.tags.includes(SHARED_PROJECT_TAG)) return undefined
  return (
    `The id of project ${ownProject.data.id} is also that of one of Berth's own projects. ` +
    `If they are the same project, an admin can give Berth's the tag ${SHARED_PROJECT_TAG}.`
  )
}

export function requireNoClash({ clash }: Verdict): void {
  if (clash) throw identityError('identity_clash', clash)
}
