import type { Params } from 'hono/router'
import { TrieRouter } from 'hono/router/trie-router'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { BerthError, refusal } from '../../core/platform/errors.ts'
import { isObject } from './input.ts'
import { type Microversion, NEWEST, OLDEST, type Span, within } from './microversions.ts'

/** One request, as a handler sees it. */
export interface Call {
  readonly ctx: Context
  readonly version: Microversion
  /** The endpoint that the client used, with or without its project. */
  readonly baseUrl: string
  /** What follows the endpoint, still escaped. */
  readonly path: string
  readonly query: Readonly<Record<string, string>>
  /** The path's `:id`, and the `:item` of something inside that resource. Empty if the route has none. */
  readonly id: string
  readonly item: string
  /** Refuses the name at the end of the path if a gateway may have cut it from another of `names`. */
  requireWholeName(names: readonly string[]): void
  body(): Promise<unknown>
}

/** What a handler returns is the body of the answer. */
export type Handler = (call: Call) => unknown

export interface Options extends Span {
  /** 200 unless given. */
  readonly status?: 202 | 204
  /** Refuses others before anything is read, so that the answer does not tell them what exists. */
  readonly admin?: boolean
}

export interface Route extends Options {
  readonly method: string
  readonly path: string
  /** For `POST …/action`: the key of the body that chooses this route. The handler's body is its value. */
  readonly action?: string
  readonly handle: Handler
}

export function route(
  signature: `${'GET' | 'POST' | 'PUT' | 'DELETE' | 'ALL'} /${string}`,
  options: Options,
  handle: Handler,
): Route {
  const [method = '', path = ''] = signature.split(' ')
  return { ...options, method, path, handle }
}

export function action(collection: string, name: string, options: Options, handle: Handler): Route {
  return { ...route(`POST /${collection}/:id/action`, options, handle), action: name }
}

/** Microversion 2.7 took the `os-` off many names. Declares a route in both spellings, each in its own versions. */
export function renamed(declared: Route, old?: Pick<Route, 'path'>): Route[] {
  const spelling = declared.action ? { action: `os-${declared.action}` } : { path: `/os-${declared.path.slice(1)}` }
  return [
    { ...declared, ...spelling, ...old, until: '2.6' },
    { ...declared, since: '2.7' },
  ]
}

/** Finds the route of a request by its method, path, action and microversion. The first that is declared wins. */
export class Router {
  private readonly trie = new TrieRouter<Route>()

  constructor(routes: readonly Route[]) {
    for (const declared of routes) this.trie.add(declared.method, declared.path, declared)
  }

  async dispatch(method: string, request: Omit<Call, 'id' | 'item'>): Promise<{ status: number; body: unknown }> {
    const { ctx, path, version } = request
    const what = `${method} ${path}`
    let matches = this.trie.match(method, path)[0] as [Route, Params][]
    let { body } = request
    if (matches[0]?.[0].action) {
      const [name, value] = onlyEntry(await body())
      const known = matches.map(([{ action }]) => action).join(', ')
      matches = matches.filter(([{ action }]) => action === name)
      if (matches.length === 0) throw refusal('invalid', `There is no action ${name}. Use one of: ${known}.`)
      body = async () => value
    }
    const match = matches.find(([candidate]) => within(version, candidate))
    if (!match) throw noRoute(what, version, matches[0]?.[0])
    const [found, { id = '', item = '' }] = match
    requireRole(ctx, found.admin ? 'admin' : 'reader', found.action ?? what)
    const answer = await found.handle({ ...request, body, id: unescaped(id), item: unescaped(item) })
    return { status: found.status ?? 200, body: answer }
  }
}

function onlyEntry(body: unknown): [string, unknown] {
  const [entry, ...others] = isObject(body) ? Object.entries(body) : []
  if (!entry || others.length > 0) throw refusal('invalid', 'The body must be an object with one key, the action.')
  return entry
}

function noRoute(what: string, version: Microversion, other: Route | undefined): BerthError {
  const { action = what, since = OLDEST, until = NEWEST } = other ?? {}
  const message = other
    ? `${action} exists at microversions ${since} to ${until}, and this request is for ${version}.`
    : `Nothing answers ${what}.`
  return new BerthError('not_found', 'route_not_found', message)
}

function unescaped(segment: string): string {
  try {
    return decodeURIComponent(segment)
  } catch {
    throw refusal('invalid', `${segment} is not a valid part of a URL. Escape it as UTF-8.`)
  }
}
