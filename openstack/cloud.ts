import { type Keystone, keystoneAt } from './identity.ts'
import { identityRoot, KeystoneSession, type Proof } from './keystone.ts'
import { type Neutron, neutronAt } from './neutron.ts'
import { type Aggregates, hostAggregates, type ServerEvents, serverEvents } from './nova.ts'
import { type Providers, resourceProviders } from './placement.ts'
import { type Call, send } from './request.ts'

/** How Berth logs in to another cloud, in the keys of its configuration. */
export type LoginSettings = Partial<
  Record<
    | 'auth_url'
    | 'username'
    | 'password'
    | 'project_name'
    | 'application_credential_id'
    | 'application_credential_secret'
    | 'region_name'
    | 'token',
    string
  >
> &
  Record<'user_domain_name' | 'project_domain_name' | 'interface', string>

export type CloudSettings = LoginSettings & Partial<Record<'placement_url' | 'nova_url', string>>

export interface Cloud {
  readonly placement: Providers
  /** Missing if neither the settings nor the catalog name Nova. */
  readonly nova?: Aggregates
}

/** Other clouds, as one instance of Berth reaches them. It keeps a login for as long as the settings stay. */
export class OpenStack {
  private readonly sessions = new WeakMap<LoginSettings, KeystoneSession>()

  /** Finds the services. No call outlasts `timeLeft`, which is in milliseconds. */
  async open(settings: CloudSettings, timeLeft: () => number): Promise<Cloud> {
    const session = this.session(settings, 'placement')
    const service = (type: string, version: string, given: string | undefined): Promise<Call | undefined> =>
      serviceOf(session, settings, { type, version, given }, timeLeft)
    // Placement 1.26 lets a whole inventory be reserved; Nova 2.41 shows an aggregate's UUID.
    const placement = await service('placement', '1.26', settings.placement_url)
    if (!placement) {
      this.sessions.delete(settings)
      throw new Error(`The catalog has no ${settings.interface} placement endpoint. Set placement_url in [placement].`)
    }
    const nova = await service('compute', '2.41', settings.nova_url)
    return { placement: resourceProviders(placement), nova: nova && hostAggregates(nova) }
  }

  keystone(settings: LoginSettings, timeLeft: () => number): Keystone {
    return keystoneAt(identityRoot(settings.auth_url ?? ''), this.session(settings, 'keystone_authtoken'), timeLeft)
  }

  nova(settings: LoginSettings & Pick<CloudSettings, 'nova_url'>, timeLeft: () => number): ServerEvents {
    return serverEvents(
      this.service(settings, 'nova', { type: 'compute', version: '2.1', given: settings.nova_url }, timeLeft),
    )
  }

  neutron(settings: LoginSettings & { readonly neutron_url?: string }, timeLeft: () => number): Neutron {
    const wanted = { type: 'network', version: '2.0', given: settings.neutron_url?.replace(/\/v2\.0\/?$/, '') }
    return neutronAt(this.service(settings, 'neutron', wanted, timeLeft))
  }

  /** The service that a section of that name is for. It is looked up when it is first called. */
  private service(settings: LoginSettings, section: string, wanted: Wanted, timeLeft: () => number): Call {
    return async (...request) => {
      const call = await serviceOf(this.session(settings, section), settings, wanted, timeLeft)
      if (call) return call(...request)
      this.sessions.delete(settings)
      throw new Error(
        `The catalog has no ${settings.interface} ${wanted.type} endpoint. Set ${section}_url in [${section}].`,
      )
    }
  }

  /** `section` names the settings in errors. */
  private session(settings: LoginSettings, section: string): KeystoneSession {
    const session = this.sessions.get(settings) ?? sessionFor(settings, section)
    this.sessions.set(settings, session)
    return session
  }
}

interface Wanted {
  readonly type: string
  readonly version: string
  readonly given: string | undefined
}

/** A service at the URL that is given, or else at the catalog's. */
async function serviceOf(
  session: KeystoneSession,
  settings: LoginSettings,
  { type, version, given }: Wanted,
  timeLeft: () => number,
): Promise<Call | undefined> {
  const root = (given ?? (await session.endpoint(type, settings.interface, settings.region_name)))?.replace(/\/+$/, '')
  if (root === undefined) return undefined
  return (method, path, options) =>
    session.authorized(async (token) => {
      const headers = { 'X-Auth-Token': token, 'OpenStack-API-Version': `${type} ${version}` }
      const { status, text } = await send(method, root + path, { ...options, headers, timeLeft: timeLeft() })
      return { status, body: text === '' || status >= 300 ? undefined : JSON.parse(text) }
    })
}

function sessionFor(settings: LoginSettings, section: string): KeystoneSession {
  const url = `${identityRoot(settings.auth_url ?? '')}/auth/tokens`
  return new KeystoneSession(proofOf(settings), async (body) => {
    const answer = await send('POST', url, { body, tolerated: [400, 401, 403, 404] })
    if (answer.headers.has('X-Subject-Token')) return answer
    throw new Error(`Logging in at ${url} answered ${answer.status}. Check the credentials in [${section}].`)
  })
}

function proofOf(settings: LoginSettings): Proof {
  const { application_credential_id: id, application_credential_secret: secret, password = '' } = settings
  if (settings.auth_url === undefined) return { token: settings.token ?? '' }
  if (id && secret) return { applicationCredential: { id }, secret }
  const user = { name: settings.username ?? '', domain: { name: settings.user_domain_name } }
  return {
    user,
    password,
    project: { name: settings.project_name ?? '', domain: { name: settings.project_domain_name } },
  }
}
