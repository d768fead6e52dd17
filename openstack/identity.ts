import * as v from 'valibot'
import { KeystoneSession, type Proof } from './keystone.ts'
import { send } from './request.ts'

export type { Proof }

const filled = v.pipe(v.string(), v.nonEmpty())
const Named = v.object({ id: filled, name: v.string() })
const InDomain = v.object({ ...Named.entries, domain: Named })
const time = v.pipe(v.string(), v.transform(Date.parse), v.finite())

const AccessRule = v.object({ service: v.string(), method: v.string(), path: v.string() })
export type AccessRule = v.InferOutput<typeof AccessRule>

const Token = v.object({
  user: InDomain,
  methods: v.optional(v.array(v.string()), []),
  audit_ids: v.optional(v.array(v.string()), []),
  issued_at: v.optional(time),
  expires_at: time,
  project: v.optional(InDomain),
  system: v.optional(v.object({ all: v.optional(v.boolean()) })),
  roles: v.optional(v.array(v.object({ name: v.string() })), []),
  application_credential: v.optional(
    v.object({
      ...Named.entries,
      restricted: v.optional(v.boolean(), true),
      access_rules: v.nullish(v.array(AccessRule)),
    }),
  ),
})
/** What Keystone says of a token. Times are in milliseconds. */
export type Token = v.InferOutput<typeof Token>

const Project = v.object({
  ...Named.entries,
  domain_id: v.nullish(v.string(), 'default'),
  description: v.nullish(v.string(), ''),
  enabled: v.optional(v.boolean(), true),
  tags: v.optional(v.array(v.string()), []),
})
export type Project = v.InferOutput<typeof Project>

/** Another cloud's Keystone. A call throws unless Keystone gave a verdict. */
export interface Keystone {
  /** `undefined` for a token that is unknown, revoked or expired. */
  validate(token: string, options: { readonly allowExpired: boolean }): Promise<Token | undefined>
  project(id: string): Promise<Project | undefined>
  /** Of every domain. */
  projects(name?: string): Promise<Project[]>
  /** Logs a user in, and answers their token, or `undefined` if they are refused. */
  logIn(proof: Proof): Promise<string | undefined>
  /** The projects to which the holder of a token can log in. */
  projectsOf(token: string): Promise<Project[]>
  /** Ends a token on its own authority. */
  revoke(token: string): Promise<void>
}

/** `session` is Berth's own login there. */
export function keystoneAt(root: string, session: KeystoneSession, timeLeft: () => number): Keystone {
  const call = (method: string, path: string, token: string, subject?: string): ReturnType<typeof send> =>
    send(method, root + path, {
      // Without the second header Keystone disowns every token that has access rules.
      headers: {
        'X-Auth-Token': token,
        'OpenStack-Identity-Access-Rules': '1',
        ...(subject && { 'X-Subject-Token': subject }),
      },
      tolerated: [404],
      timeLeft: timeLeft(),
    })
  const asBerth = (path: string, subject?: string): ReturnType<typeof send> =>
    session.authorized((token) => call('GET', path, token, subject))

  return {
    async validate(token, { allowExpired }) {
      const answer = await asBerth(`/auth/tokens?nocatalog${allowExpired ? '&allow_expired=1' : ''}`, token)
      return found(v.object({ token: Token }), answer)?.token
    },
    async project(id) {
      // An id is one part of the path, whatever it holds.
      if (!/^[\w-]{1,64}$/.test(id)) return undefined
      return found(v.object({ project: Project }), await asBerth(`/projects/${id}`))?.project
    },
    projects: async (name) => listed(await asBerth(`/projects${name ? `?${new URLSearchParams({ name })}` : ''}`)),
    projectsOf: async (token) => listed(await call('GET', '/auth/projects', token)),
    async logIn(proof) {
      const user = new KeystoneSession(proof, (body) =>
        send('POST', `${root}/auth/tokens?nocatalog`, { body, tolerated: [400, 401, 403, 404], timeLeft: timeLeft() }),
      )
      return (await user.login()).token || undefined
    },
    async revoke(token) {
      await call('DELETE', '/auth/tokens', token, token)
    },
  }
}

type Answer = Awaited<ReturnType<typeof send>>

function found<T>(schema: v.GenericSchema<unknown, T>, { status, headers, text }: Answer): T | undefined {
  if (status !== 404) return v.parse(schema, JSON.parse(text))
  if (headers.get('Content-Type')?.includes('html')) throw new Error('A web server answered 404 in place of Keystone.')
  return undefined
}

function listed(answer: Answer): Project[] {
  return found(v.object({ projects: v.array(Project) }), answer)?.projects ?? []
}
