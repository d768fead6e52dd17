import { parseJson, toJson } from '../contract/json.ts'
import { PATH_HEADER } from '../contract/path-header.ts'
import { type Credentials, identityRoot, KeystoneSession } from '../openstack/keystone.ts'
import { ApiError, apiErrorOf, ConnectionError } from './errors.ts'
import { type CatalogOptions, isBerthToken, loginPlaces, rootIn, rootOf, type Server } from './login.ts'

export type Fetch = (url: string, init: RequestInit) => Promise<Response>

export interface ConnectionOptions extends CatalogOptions {
  /** The deployment's root, its `auth_url`, or the `auth_url` of its outside Keystone. */
  readonly url: string
  readonly credentials: Credentials
  readonly fetch?: Fetch
  /** How often a request is sent again when Berth is busy or the connection breaks. 4 unless given. */
  readonly retries?: number
  /** For each attempt. 35 s unless given, which is a little more than API Gateway allows. */
  readonly timeoutMs?: number
}

type QueryValue = string | number | boolean

export interface RequestOptions {
  /** A list repeats its name, and `undefined` is left out. */
  readonly query?: Readonly<Record<string, QueryValue | readonly QueryValue[] | undefined>>
  /** Sent as JSON. */
  readonly body?: unknown
  /** Sent as it is, in place of `body`. */
  readonly text?: string
  /** A POST is repeated after a broken connection only if it has an `Idempotency-Key` here. */
  readonly headers?: Readonly<Record<string, string>>
  readonly signal?: AbortSignal
}

export interface Answer {
  readonly status: number
  readonly headers: Headers
  readonly text: string
}

/** A longer Retry-After is the caller's to wait for. */
const LONGEST_WAIT_MS = 5000

/** Builds a path in which every value stays one part: path`/v1/hosts/${name}`. */
export function path(literals: TemplateStringsArray, ...values: readonly (string | number)[]): string {
  // No escape keeps a URL parser from resolving these away, which would address another resource.
  const unfit = values.find((value) => /^\.{0,2}$/.test(String(value)))
  if (unfit !== undefined) throw new RangeError(`'${unfit}' cannot be a name or an id.`)
  return String.raw({ raw: literals }, ...values.map(encodeURIComponent))
}

/** Speaks to one deployment: logs in when it must, waits when Berth is busy, and throws typed errors. */
export class Connection {
  private readonly options: ConnectionOptions
  private readonly session: KeystoneSession
  private root: string
  private located = false

  constructor(options: ConnectionOptions) {
    this.root = rootOf(options.url)
    this.options = options
    this.session = new KeystoneSession(options.credentials, (body) => this.logIn(body))
  }

  /** The deployment's root, with no slash at the end. With an outside Keystone it is known after the first request. */
  get url(): string {
    return this.root
  }

  /** Calls any route, of any dialect, and answers its JSON. `target` begins at the root: `/v1/hosts`. */
  async request<T = void>(method: string, target: string, options: RequestOptions = {}): Promise<T> {
    const { text } = await this.send(method, target, options)
    try {
      return (text === '' ? undefined : parseJson(text)) as T
    } catch (cause) {
      throw new ConnectionError(`The answer from ${this.url} is not JSON. Is that Berth's address?`, { cause })
    }
  }

  /** Like {@link request}, for an answer that is not JSON or whose headers matter. */
  send(method: string, target: string, options: RequestOptions = {}): Promise<Answer> {
    return this.session.authorized(async (token) => {
      if (!this.located && !isBerthToken(token)) await this.locate(token)
      const headers = { ...options.headers, 'X-Auth-Token': token }
      return this.retry({ name: 'Berth', url: this.root }, method, target, { ...options, headers })
    })
  }

  /** The token in use. The first call logs in. */
  async token(): Promise<string> {
    return (await this.session.login()).token
  }

  private async logIn(body: object): Promise<Answer> {
    let missing: unknown
    for (const [server, target] of loginPlaces(this.options.url)) {
      try {
        const answer = await this.retry(server, 'POST', target, { body }, true)
        if (answer.headers.has('X-Subject-Token')) return answer
        throw new ConnectionError(`${server.url} answered the login with no token. Is that ${server.name}'s address?`)
      } catch (error) {
        if (!(error instanceof ApiError) || error.status !== 404) throw error
        missing ??= error
      }
    }
    throw missing
  }

  /** Finds Berth for the holder of an outside token. */
  private async locate(token: string): Promise<void> {
    const { endpoint, url } = this.options
    const { info } = await this.session.login()
    if (endpoint) this.root = rootOf(endpoint)
    else if (info) this.root = rootIn(info.catalog ?? [], this.options)
    else if (/\/(identity|v3)\/*$/.test(url)) {
      const keystone = { name: 'Keystone', url: identityRoot(url) } as const
      const { text } = await this.retry(keystone, 'GET', '/auth/catalog', { headers: { 'X-Auth-Token': token } })
      this.root = rootIn(JSON.parse(text).catalog, this.options)
    }
    this.located = true
  }

  private async retry(
    server: Server,
    method: string,
    target: string,
    options: RequestOptions,
    harmless = false,
  ): Promise<Answer> {
    const keyed = Object.keys(options.headers ?? {}).some((name) => name.toLowerCase() === 'idempotency-key')
    const repeatable = harmless || keyed || !['POST', 'PATCH'].includes(method)
    for (let attempt = 0; ; attempt++) {
      const last = attempt >= (this.options.retries ?? 4)
      let wait = 100 * 2 ** Math.min(attempt, 5)
      try {
        const { response, text } = await this.exchange(server, method, target, options)
        if (response.ok) return { status: response.status, headers: response.headers, text }
        wait = Math.max(wait, Number(response.headers.get('Retry-After')) * 1000 || 0)
        const busy = [429, 503].includes(response.status) || (repeatable && [502, 504].includes(response.status))
        if (last || !busy || wait > LONGEST_WAIT_MS) throw apiErrorOf(response, text)
      } catch (error) {
        if (last || !repeatable || !isBrokenConnection(error)) throw error
      }
      await pause(wait * (1 + Math.random() / 2), options.signal)
    }
  }

  private async exchange(
    server: Server,
    method: string,
    target: string,
    options: RequestOptions,
  ): Promise<{ response: Response; text: string }> {
    const { fetch: send = fetch, timeoutMs = 35_000 } = this.options
    const body = options.text ?? (options.body === undefined ? undefined : toJson(options.body))
    const headers = new Headers(options.headers)
    const { pathname } = new URL(target, 'http://root')
    if (pathname.includes('%')) headers.set(PATH_HEADER, pathname)
    if (!headers.has('Accept')) headers.set('Accept', 'application/json')
    if (body !== undefined && !headers.has('Content-Type')) {
      headers.set('Content-Type', options.text === undefined ? 'application/json' : 'text/plain; charset=utf-8')
    }
    // Not AbortSignal.any: on Node 20 it leaks when joined to a long-lived signal, such as an agent's.
    const control = new AbortController()
    const abort = (): void => control.abort(new Error(`no answer within ${timeoutMs / 1000} s`))
    const timer = setTimeout(abort, timeoutMs)
    options.signal?.addEventListener('abort', abort)
    try {
      options.signal?.throwIfAborted()
      // A redirect would carry the token or the password to wherever it points.
      const init = { method, headers, body, signal: control.signal, redirect: 'manual' } as const
      const response = await send(server.url + target + queryString(options.query), init)
      return { response, text: await response.text() }
    } catch (error) {
      options.signal?.throwIfAborted()
      const cause = ((error as Error).cause ?? error) as Error & { code?: string }
      throw new ConnectionError(`Cannot reach ${server.name} at ${server.url}: ${cause.message || cause.code}.`, {
        cause,
      })
    } finally {
      clearTimeout(timer)
      options.signal?.removeEventListener('abort', abort)
    }
  }
}

/** As opposed to one that was refused, timed out or failed its TLS check: trying those again at once is no use. */
function isBrokenConnection(error: unknown): boolean {
  const code = error instanceof ConnectionError ? (error.cause as { code?: string }).code : undefined
  return ['ECONNRESET', 'EPIPE', 'EAI_AGAIN', 'UND_ERR_SOCKET'].includes(code ?? '')
}

function queryString(query: RequestOptions['query'] = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, String(value)]),
  )
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''
}

/** Ends early if the signal does. */
function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', end)
      resolve()
    }
    const timer = setTimeout(end, milliseconds)
    signal?.addEventListener('abort', end)
  })
}
