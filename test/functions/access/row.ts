import type { Deployment } from './deployment.ts'

/**
 * Who asks. `reader` and `member` are of the project that owns the resources, `outsider` is a member of another,
 * `agent` has the credential of host h1, which the rows name, and `otherAgent` that of h2. `observer` has that
 * role in the outsider's project.
 */
export const CALLERS = ['nobody', 'reader', 'member', 'outsider', 'agent', 'otherAgent', 'observer', 'admin'] as const

export type Who = (typeof CALLERS)[number]

/**
 * - `served`: the row's `status`, or else any success.
 * - `sees`: 200, with something of the owner's in it.
 * - `empty`: 200, with no resource in it.
 * - `refused`: 403 or 404, where nothing says which.
 * - `blind`: 200 or refused. All that matters is that it shows nothing of the owner's.
 */
export type Verdict = 'served' | 'sees' | 'empty' | 'refused' | 'blind' | number

/** What an observer gets follows from the rest, unless it is stated: see {@link verdictFor}. */
export type Policy = Record<Exclude<Who, 'observer'>, Verdict> & { observer?: Verdict }

/** `verdict` for everybody with a token, but for the exceptions. An admin is served. */
export function policy(verdict: Verdict, exceptions: Partial<Policy> = {}): Policy {
  const all = Object.fromEntries(CALLERS.filter((who) => who !== 'observer').map((who) => [who, verdict]))
  return { ...all, nobody: 401, admin: 'served', ...exceptions } as Policy
}

export const ANYONE = policy('served', { nobody: 'served' })
export const ANY_TOKEN = policy('served')
export const ANY_USER = policy('served', { agent: 'blind', otherAgent: 'blind' })
export const ADMINS = policy(403)
/** Others are told either that they may not, or that it is not there. */
export const ADMINS_QUIETLY = policy('refused')
export const ADMINS_LIST = policy('empty', { agent: 'blind', otherAgent: 'blind' })
export const HOST = policy(403, { agent: 'served' })
export const LIST = policy('blind', { reader: 'sees', member: 'sees', outsider: 200 })
export const READ = policy('refused', { reader: 'served', member: 'served', outsider: 404 })
export const CHANGE = policy('refused', { reader: 403, member: 'served' })
/** Of something in the caller's own project that depends on nothing else. */
export const CREATE = policy(403, { member: 'served', outsider: 'served' })

export interface Options {
  readonly body?: unknown
  readonly headers?: Record<string, string>
  /** What those who are served get, if it is no success. */
  readonly status?: number
  /** Manila's microversion, if not the newest. */
  readonly version?: string
  /** The network service whose two projects supply the callers, if not `vlan`. */
  readonly service?: string
  /** Prepares what this row alone needs, and answers more names. */
  readonly given?: (site: Deployment) => Promise<Record<string, string> | undefined>
  /** The body proves who asks, so the answer is for that user whatever the token. */
  readonly proves?: boolean
  /** The answer to an admin holds stored secrets, by design. */
  readonly dumpsSecrets?: boolean
  /** An outsider can tell that the resource exists, by design. */
  readonly revealsExistence?: boolean
}

/** One valid request and who may make it. `{name}` in its path, body or headers is a name of the deployment. */
export interface Row extends Options {
  readonly method: string
  readonly path: string
  readonly policy: Policy
}

/** Makes rows for the paths below `root`. */
export function under(root: string, shared: Options = {}) {
  return (signature: string, policy: Policy, body?: unknown, options: Options = {}): Row => {
    const [method, path] = signature.split(' ')
    return { method, path: root + path.replace(/^\/$/, ''), policy, body, ...shared, ...options }
  }
}

/** An observer reads as an admin does, but for secrets and agents' work. Whatever else it asks must change nothing. */
export function verdictFor(who: Who, { method, policy, dumpsSecrets }: Row): Verdict | undefined {
  if (who !== 'observer' || policy.observer) return policy[who]
  if (!['GET', 'HEAD'].includes(method)) return undefined
  const forOneAgent = [policy.agent, policy.otherAgent].includes('served') && policy.agent !== policy.otherAgent
  return dumpsSecrets || forOneAgent ? 403 : policy.admin
}

export function titleOf({ method, path, body, version }: Row) {
  return [method, path, version && `at ${version}`, JSON.stringify(body)?.slice(0, 90)].filter(Boolean).join(' ')
}
