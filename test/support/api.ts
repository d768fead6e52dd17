import { BerthClient } from '../../client/client.ts'
import { parseJson, toJson } from '../../contract/json.ts'
import { credentials, projects, users } from '../../core/identity/model.ts'
import { signToken } from '../../core/identity/token.ts'
import type { Caller } from '../../core/platform/context.ts'
import { derivedId, newResource } from '../../core/platform/store/resource.ts'
import { transact } from '../../core/platform/store/transaction.ts'
import { createApp } from '../../functions/app.ts'
import { ADMIN, type World } from './world.ts'

export const API_URL = 'http://berth.test'
export const TOKEN_KEY = 'a key for tests, and for nothing else'

const TEN_YEARS_MS = 3650 * 24 * 3600_000

export function agent(host: string): Caller {
  return { userId: `agent-of-${host}`, projectId: '', roles: ['agent'], host }
}

export function reader(projectId: string): Caller {
  return { userId: `reader-of-${projectId}`, projectId, roles: ['reader'] }
}

export function observer(projectId: string): Caller {
  return { userId: `observer-in-${projectId}`, projectId, roles: ['observer', 'reader'] }
}

export type Api = ReturnType<typeof openApi>

/** The real app, in process, on one instance of a world. */
export function openApi(world: World, runtime = world.runtime) {
  const app = createApp(runtime, { tokenKey: TOKEN_KEY })
  const fetch = async (url: string, init?: RequestInit) => app.request(new URL(url, API_URL), init)
  const tokens = new Map<string, Promise<string>>()

  /** A real token that outlasts any `world.advance`. The caller's user and project are stored on first use. */
  function token(caller: Caller) {
    const key = JSON.stringify(caller)
    const made = tokens.get(key) ?? enrol(world, caller)
    tokens.set(key, made)
    return made
  }

  /** Requests by a caller, with a given token, or with none. A body that is a string is sent as it is. */
  function as(who?: Caller | string, always: Record<string, string> = {}) {
    async function request(method: string, path: string, body?: unknown, extra: Record<string, string> = {}) {
      const headers = new Headers(body === undefined ? {} : { 'Content-Type': 'application/json' })
      if (who) headers.set('X-Auth-Token', typeof who === 'string' ? who : await token(who))
      for (const [name, value] of Object.entries({ ...always, ...extra })) headers.set(name, value)
      const response = await fetch(path, { method, headers, body: typeof body === 'string' ? body : toJson(body) })
      const text = await response.text()
      const isJson = text !== '' && response.headers.get('Content-Type')?.includes('json')
      // biome-ignore lint/suspicious/noExplicitAny: tests reach into answers freely
      const parsed: any = isJson ? parseJson(text) : undefined
      return { status: response.status, headers: response.headers, text, body: parsed }
    }
    const withBody = (method: string) => (path: string, body?: unknown, headers?: Record<string, string>) =>
      request(method, path, body, headers)
    return {
      request,
      get: (path: string, headers?: Record<string, string>) => request('GET', path, undefined, headers),
      delete: (path: string, headers?: Record<string, string>) => request('DELETE', path, undefined, headers),
      post: withBody('POST'),
      put: withBody('PUT'),
      patch: withBody('PATCH'),
    }
  }

  /** The typed client, on this app. */
  async function client(caller = ADMIN) {
    return new BerthClient({ url: API_URL, credentials: { token: await token(caller) }, fetch })
  }

  return { world, app, fetch, token, as, client, admin: as(ADMIN), anonymous: as() }
}

/** Stores what makes a caller real. The rows have no kind, so they cause no events. Names are the ids. */
async function enrol(world: World, { userId, projectId, roles, host }: Caller) {
  const credentialId = host && derivedId('credential', userId, host)
  await transact(world.admin, async (tx) => {
    const store = async (collection, id, fields) => {
      const row = await collection.get(tx.ctx, id)
      const resource = { ...newResource(tx.ctx, id), name: id, description: '', ...fields(row?.data), ...row?.data }
      tx.save(collection.key(id), row, { ...resource, assignments: fields(row?.data).assignments })
      for (const { key } of collection.indexKeys(resource)) tx.overwrite(key, id)
    }
    if (credentialId) {
      const fields = { userId, projectId, roles, host, unrestricted: false, expiresAt: null }
      return store(credentials, credentialId, () => ({ ...fields, secrets: { secretHash: '' } }))
    }
    await store(projects, projectId, () => ({ enabled: true, tags: [] }))
    await store(users, userId, (user) => ({
      email: null,
      enabled: true,
      defaultProjectId: null,
      epoch: 0,
      assignments: [
        ...(user?.assignments ?? []).filter((held) => held.projectId !== projectId),
        { projectId, role: roles[0] },
      ],
      secrets: { passwordHash: 'matches no password' },
    }))
  })
  const issuedAt = world.runtime.clock.now()
  const claims = { id: derivedId(userId, projectId), userId, epoch: 0, projectId: projectId || undefined, credentialId }
  return signToken(TOKEN_KEY, { ...claims, methods: ['password'], issuedAt, expiresAt: issuedAt + TEN_YEARS_MS })
}
