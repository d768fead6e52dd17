import { parseJson, toJson } from '../contract/json.ts'
import { PATH_HEADER } from '../contract/path-header.ts'
import { type Credentials, KeystoneSession } from '../openstack/keystone.ts'
import { apiErrorOf, ConnectionError } from './errors.ts'

export type Fetch = (url: string, init: RequestInit) => Promise<Response>

export interface ConnectionOptions {
  /** The deployment's root, or its `auth_url`. */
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
  /** The deployment's root, with no slash at the end. */
  readonly url: string
  private readonly options: ConnectionOptions
  private readonly session: KeystoneSession

  constructor(options: ConnectionOptions) {
    this.url = options.url.replace(/(\/identity(\/v3)?)?\/*$/, '')
    this.options = options
    this.session = new KeystoneSession(options.credentials, async (body) => {
      const answer = await this.retry('POST', '/identity/v3/auth/tokens', { body }, true)
      if (answer.headers.has('X-Subject-Token')) return answer
      throw new ConnectionError(`${this.url} answered the login with no token. Is that Berth's address?`)
    })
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
    return this.session.authorized((token) =>
      this.retry(method, target, { ...options, headers: { ...options.headers, 'X-Auth-Token': token } }),
    )
  }

  /** The token in use. The first call logs in. */
  async token(): Promise<string> {
    return (await this.session.login()).token
  }

  private async retry(method: string, target: string, options: RequestOptions, harmless = false): Promise<Answer> {
    const keyed = Object.keys(options.headers ?? {}).some((name) => name.toLowerCase() === 'idempotency-key')
    const repeatable = harmless || keyed || !['POST', 'PATCH'].includes(method)
    for (let attempt = 0; ; attempt++) {
      const last = attempt >= (this.options.retries ?? 4)
      let wait = 100 * 2 ** Math.min(attempt, 5)
      try {
        const { response, text } = await this.exchange(method, target, options)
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
      const response = await send(this.url + target + queryString(options.query), init)
      return { response, text: await response.text() }
    } catch (error) {
      options.signal?.throwIfAborted()
      const cause = ((error as Error).cause ?? error) as Error & { code?: string }
      throw new ConnectionError(`Cannot reach Berth at ${this.url}: ${cause.message || cause.code}.`, { cause })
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
