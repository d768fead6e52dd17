import * as v from 'valibot'
import type { PlacementSettings } from '../core/hosts/settings.ts'
import { type Context, perInstance } from '../core/platform/context.ts'

/** One call to another OpenStack service. An answer other than 2xx or one of `tolerated` is thrown. */
export type Call = (
  method: string,
  path: string,
  options?: { readonly body?: unknown; readonly tolerated?: readonly number[] },
) => Promise<{ readonly status: number; readonly body: unknown }>

export interface Cloud {
  readonly placement: Call
  /** Missing if neither the settings nor the catalog name Nova. */
  readonly nova?: Call
}

const TIMEOUT_MS = 10_000
const TOKEN_MARGIN_MS = 120_000

const Login = v.object({
  token: v.object({
    expires_at: v.string(),
    catalog: v.optional(
      v.array(
        v.object({
          type: v.string(),
          endpoints: v.array(v.object({ interface: v.string(), url: v.string(), region_id: v.nullish(v.string()) })),
        }),
      ),
      [],
    ),
  }),
})

interface Session {
  readonly token: string
  readonly catalog: v.InferOutput<typeof Login>['token']['catalog']
  readonly until: number
}

const sessions = perInstance(() => new WeakMap<PlacementSettings, Session>())

/** Logs in, unless this instance still has a token, and finds the two services. */
export async function openCloud(ctx: Context, settings: PlacementSettings): Promise<Cloud> {
  const known = sessions(ctx).get(settings)
  const session = known && known.until > ctx.clock.now() ? known : await logIn(ctx, settings)
  sessions(ctx).set(settings, session)

  const service = (type: string, version: string, given: string | undefined): Call | undefined => {
    const root = given ?? endpoint(session, settings, type)
    if (root === undefined) return undefined
    const headers = { 'X-Auth-Token': session.token, 'OpenStack-API-Version': `${type} ${version}` }
    return async (method, path, { body, tolerated = [] } = {}) => {
      const url = root.replace(/\/+$/, '') + path
      const { status, text } = await send(ctx, method, url, headers, body)
      if (status === 401) sessions(ctx).delete(settings)
      if (tolerated.includes(status)) return { status, body: undefined }
      if (status >= 300) throw new Error(`${method} ${url} answered ${status}: ${text.slice(0, 300)}`)
      return { status, body: text === '' ? undefined : JSON.parse(text) }
    }
  }
  // Placement 1.26 lets a whole inventory be reserved; Nova 2.41 shows an aggregate's UUID.
  const placement = service('placement', '1.26', settings.placement_url)
  if (!placement) {
    sessions(ctx).delete(settings)
    throw new Error(`The catalog has no ${settings.interface} placement endpoint. Set placement_url in [placement].`)
  }
  return { placement, nova: service('compute', '2.41', settings.nova_url) }
}

function endpoint({ catalog }: Session, settings: PlacementSettings, type: string): string | undefined {
  const region = settings.region_name
  return catalog
    .flatMap((service) => (service.type === type ? service.endpoints : []))
    .find((found) => found.interface === settings.interface && (!region || found.region_id === region))?.url
}

async function logIn(ctx: Context, settings: PlacementSettings): Promise<Session> {
  if (settings.auth_url === undefined) return { token: settings.token ?? '', catalog: [], until: Infinity }
  const url = `${settings.auth_url.replace(/(\/v3)?\/*$/, '')}/v3/auth/tokens`
  const { status, text, headers } = await send(ctx, 'POST', url, {}, { auth: authOf(settings) })
  const token = headers.get('X-Subject-Token')
  if (!token) throw new Error(`Logging in at ${url} answered ${status}. Check the credentials in [placement].`)
  const { catalog, expires_at } = v.parse(Login, JSON.parse(text)).token
  return { token, catalog, until: Date.parse(expires_at) - TOKEN_MARGIN_MS }
}

function authOf(settings: PlacementSettings): object {
  const { application_credential_id: id, application_credential_secret: secret, username: name, password } = settings
  if (id && secret) return { identity: { methods: ['application_credential'], application_credential: { id, secret } } }
  return {
    identity: {
      methods: ['password'],
      password: { user: { name, password, domain: { name: settings.user_domain_name } } },
    },
    scope: { project: { name: settings.project_name, domain: { name: settings.project_domain_name } } },
  }
}

async function send(
  ctx: Context,
  method: string,
  url: string,
  headers: Record<string, string>,
  body: unknown,
): Promise<{ status: number; text: string; headers: Headers }> {
  try {
    const response = await fetch(url, {
      method,
      headers: { Accept: 'application/json', ...(body ? { 'Content-Type': 'application/json' } : {}), ...headers },
      body: body ? JSON.stringify(body) : undefined,
      // A redirect would carry the token to wherever it points.
      redirect: 'manual',
      signal: AbortSignal.timeout(Math.max(Math.min(TIMEOUT_MS, ctx.deadline - ctx.clock.now()), 0)),
    })
    return { status: response.status, text: await response.text(), headers: response.headers }
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as Error
    throw new Error(`${method} ${url} got no answer: ${cause.message}`, { cause })
  }
}
