// Logging in to a Keystone, Berth's own or another cloud's. It also runs in the browser.

/** Keystone finds a user or a project by either. A name is in the domain `default` unless it gives one. */
export type NameOrId = { readonly name: string; readonly domain?: NameOrId } | { readonly id: string }

export type Credentials =
  /** `system` asks an outside Keystone for a token of system scope, in place of a project's. */
  | { readonly user: NameOrId; readonly password: string; readonly project?: NameOrId; readonly system?: boolean }
  | { readonly applicationCredential: NameOrId; readonly secret: string; readonly user?: NameOrId }
  /** A token that is used as it is, and not renewed. */
  | { readonly token: string }

/** Those, or a token that is exchanged for another. */
export type Proof = Credentials | { readonly earlierToken: string; readonly project?: NameOrId }

interface Named {
  readonly id: string
  readonly name: string
}

/** The parts of Keystone's token that say who is logged in. */
export interface TokenInfo {
  readonly user: Named
  readonly project?: Named
  readonly roles?: readonly Named[]
  readonly issued_at: string
  readonly expires_at: string
}

export interface Service {
  readonly type: string
  readonly endpoints?: readonly { interface: string; region?: string; region_id?: string; url: string }[]
}

export interface Login {
  readonly token: string
  /** Missing for a token that is used as it is. */
  readonly info?: TokenInfo & { readonly catalog?: readonly Service[] }
}

/** Sends a body to `POST /v3/auth/tokens`, and throws unless the answer has a token. Retries and errors are the caller's own. */
export type SendLogin = (body: object) => Promise<{ readonly headers: Headers; readonly text: string }>

/** The root of a Keystone's API, however its `auth_url` is spelled. */
export function identityRoot(authUrl: string): string {
  return `${authUrl.replace(/(\/v3)?\/*$/, '')}/v3`
}

export function endpointIn(
  catalog: readonly Service[],
  type: string,
  side: string,
  region?: string,
): string | undefined {
  return catalog
    .flatMap((service) => (service.type === type && service.endpoints) || [])
    .find((each) => each.interface === side && (!region || [each.region, each.region_id].includes(region)))?.url
}

/** Logs in on first use and keeps the token. Requests that need a new one at the same time share one login. */
export class KeystoneSession {
  private readonly proof: Proof
  private readonly send: SendLogin
  private current: Promise<Login> | undefined

  constructor(proof: Proof, send: SendLogin) {
    this.proof = proof
    this.send = send
  }

  login(): Promise<Login> {
    this.current ??= this.logIn().catch((error: unknown) => {
      this.current = undefined
      throw error
    })
    return this.current
  }

  /** Makes a request with the token. If that throws an error with the `status` 401, it logs in and makes it once more. */
  async authorized<T>(request: (token: string) => Promise<T>): Promise<T> {
    const used = this.login()
    const { token, info } = await used
    try {
      return await request(token)
    } catch (error) {
      if ((error as { status?: number }).status !== 401 || !info) throw error
      if (this.current === used) this.current = undefined
      return request((await this.login()).token)
    }
  }

  /** A service's URL in the catalog. */
  async endpoint(type: string, side: string, region?: string): Promise<string | undefined> {
    return endpointIn((await this.login()).info?.catalog ?? [], type, side, region)
  }

  private async logIn(): Promise<Login> {
    if ('token' in this.proof) return this.proof
    const { headers, text } = await this.send({ auth: authOf(this.proof) })
    return { token: headers.get('X-Subject-Token') ?? '', info: JSON.parse(text).token }
  }
}

function authOf(proof: Exclude<Proof, { token: string }>): object {
  const named = (thing: NameOrId): object => ('name' in thing ? { domain: { id: 'default' }, ...thing } : thing)
  if ('secret' in proof) {
    const { applicationCredential, secret, user } = proof
    const credential = { ...applicationCredential, secret, user: user && named(user) }
    return { identity: { methods: ['application_credential'], application_credential: credential } }
  }
  const identity =
    'password' in proof
      ? { methods: ['password'], password: { user: { ...named(proof.user), password: proof.password } } }
      : { methods: ['token'], token: { id: proof.earlierToken } }
  if ('system' in proof && proof.system) return { identity, scope: { system: { all: true } } }
  return { identity, scope: proof.project && { project: named(proof.project) } }
}
