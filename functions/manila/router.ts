import type { Params } from 'hono/router'
import { TrieRouter } from 'hono/router/trie-router'
import { type Microversion, NEWEST, OLDEST, within } from '../../contract/manila/microversions.ts'
import { isObject } from '../../contract/manila/values.ts'
import { requireRole } from '../../core/platform/access.ts'
import { BerthError, refusal } from '../../core/platform/errors.ts'
import { readJson } from '../http/body.ts'
import type { Exchange } from '../http/env.ts'
import { askedIn, type ManilaEndpoint } from './dialect.ts'

/** Finds the route of a request by its method, path, action and microversion. The first that is declared wins. */
export function router(endpoints: readonly ManilaEndpoint[]): (c: Exchange) => Promise<Response> {
  const trie = new TrieRouter<ManilaEndpoint>()
  for (const endpoint of endpoints) trie.add(endpoint.method, endpoint.path, endpoint)
  return async (c) => {
    const { path, version } = askedIn(c)
    const method = c.req.method === 'HEAD' ? 'GET' : c.req.method
    const what = `${method} ${path}`
    let matches = trie.match(method, path)[0] as [ManilaEndpoint, Params][]
    if (matches[0]?.[0].variant) {
      const action = onlyKey(await readJson(c))
      const known = matches.map(([{ variant }]) => variant).join(', ')
      matches = matches.filter(([{ variant }]) => variant === action)
      if (matches.length === 0) throw refusal('invalid', `There is no action ${action}. Use one of: ${known}.`)
    }
    const match = matches.find(([{ route }]) => within(version, route))
    if (!match) throw noRoute(what, version, matches[0]?.[0])
    const [found, { id = '', item = '' }] = match
    requireRole(c.get('ctx'), found.route.admin ? 'admin' : 'reader', found.variant ?? what)
    return found.respond(c, { id: unescaped(id), item: unescaped(item) })
  }
}

function onlyKey(body: unknown): string {
  const [key, ...others] = isObject(body) ? Object.keys(body) : []
  if (key !== undefined && others.length === 0) return key
  throw refusal('invalid', 'The body must be an object with one key, the action.')
}

function noRoute(what: string, version: Microversion, other: ManilaEndpoint | undefined): BerthError {
  const { since = OLDEST, until = NEWEST } = other?.route ?? {}
  const message = other
    ? `${other.variant ?? what} exists at microversions ${since} to ${until}, and this request is for ${version}.`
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
