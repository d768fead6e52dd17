import { ApiError, apiErrorOf, ConnectionError } from '../../../client/errors.ts'
import {
  type Login as Issued,
  KeystoneSession,
  type Proof,
  type SendLogin,
  type TokenInfo,
} from '../../../openstack/keystone.ts'

/** The deployment's root. This script is served from `console/` below it. */
export const ROOT = new URL('..', import.meta.url).href.replace(/\/$/, '')

const TOKENS = `${ROOT}/identity/v3/auth/tokens?nocatalog`

/** Whether users may also log in at an outside Keystone. Berth passes such a login on. */
export const HAS_OUTSIDE_KEYSTONE = document.documentElement.dataset.keystone === 'outside'

const STORED = `berth ${ROOT}`

export interface Named {
  readonly id: string
  readonly name: string
}

export interface Session {
  readonly token: string
  /** The one that the password bought. Tokens for other projects derive from it, and Berth's end with it. */
  readonly firstToken: string
  /** The tokens that an outside Keystone derived from the first. Each must be revoked by itself. */
  readonly derived?: readonly string[]
  /** The user is the outside Keystone's. */
  readonly outside: boolean
  readonly user: Named
  readonly project: Named
  readonly roles: readonly string[]
  /** All that the user has a role in. */
  readonly projects: readonly Named[]
}

/** The session lasts as long as the tab. No cookie is set, so no other site can make a request in the user's name. */
export function storedSession(): Session | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(STORED) ?? '')
  } catch {
    return undefined
  }
}

export function storeSession(session: Session | undefined): void {
  try {
    if (session) sessionStorage.setItem(STORED, JSON.stringify(session))
    else sessionStorage.removeItem(STORED)
    if (session) localStorage.setItem(`${STORED} ${session.user.id}`, session.project.id)
  } catch {
    // Where storage is blocked, a reload asks for the password again.
  }
}

function lastProjectOf(userId: string): string | null {
  try {
    return localStorage.getItem(`${STORED} ${userId}`)
  } catch {
    return null
  }
}

/** Logs in to the project that the user last had here, else their default, else their first. A domain is Keystone's. */
export async function logIn(name: string, password: string, domain?: string): Promise<Session> {
  const outside = domain !== undefined
  const { token, info } = await issue(
    { user: { name, ...(outside && { domain: { name: domain } }) }, password },
    outside,
  )
  const listed = await call(`${ROOT}/identity/v3/auth/projects`, { headers: { 'X-Auth-Token': token } })
  const projects: Named[] = (await listed.json()).projects.map(({ id, name }: Named) => ({ id, name }))
  const login = { firstToken: token, outside, projects }
  const preferred = [lastProjectOf(info.user.id), info.project?.id].filter((id) =>
    projects.some((each) => each.id === id),
  )
  for (const id of new Set([...(preferred as string[]), ...projects.map((each) => each.id)])) {
    if (id === info.project?.id) return sessionOf(login, token, info)
    try {
      return await switchProject(login, id)
    } catch (error) {
      // Keystone also lists projects in which the user's roles mean nothing to Berth.
      if (!(error instanceof ApiError) || error.status !== 401) throw error
    }
  }
  throw new Error(`${name} has no role in any project. Ask an admin for one.`)
}

type Login = Pick<Session, 'firstToken' | 'derived' | 'outside' | 'projects'>

export async function switchProject(login: Login, id: string): Promise<Session> {
  const { token, info } = await issue({ earlierToken: login.firstToken, project: { id } }, login.outside)
  return sessionOf(login.outside ? { ...login, derived: [...(login.derived ?? []), token] } : login, token, info)
}

/** Nobody waits for this. If Berth cannot be reached, the token is still forgotten here, and expires by itself. */
export function logOut({ firstToken, derived = [] }: Login): void {
  for (const token of [firstToken, ...derived]) {
    const headers = { 'X-Auth-Token': token, 'X-Subject-Token': token }
    call(TOKENS, { method: 'DELETE', headers, keepalive: true }).catch(() => {})
  }
}

function sessionOf(login: Login, token: string, { user, project, roles = [] }: TokenInfo): Session {
  return { ...login, token, user, project: project as Named, roles: roles.map(({ name }) => name) }
}

function issue(proof: Proof, outside: boolean): Promise<Required<Issued>> {
  const send: SendLogin = async (body) => {
    const headers = { 'Content-Type': 'application/json' }
    const response = await call(outside ? `${TOKENS}&outside=true` : TOKENS, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    })
    return { headers: response.headers, text: await response.text() }
  }
  return new KeystoneSession(proof, send).login() as Promise<Required<Issued>>
}

async function call(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: 'error' }).catch((cause: unknown) => {
    throw new ConnectionError(`Cannot reach Berth at ${ROOT}.`, { cause })
  })
  if (!response.ok) throw apiErrorOf(response, await response.text())
  return response
}
