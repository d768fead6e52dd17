import type * as v from 'valibot'
import type { Viewer } from '../../contract/manila/fields.ts'
import { type Listing, type ManilaRoute, spellings } from '../../contract/manila/route.ts'
import { isObject } from '../../contract/manila/values.ts'
import { type DeepReadonly, type Parsed, parseSignature } from '../../contract/route.ts'
import { parse } from '../../contract/values.ts'
import { isAdmin } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { readJson } from '../http/body.ts'
import { type Dialect, type Endpoint, implement } from '../http/endpoints.ts'
import type { Exchange } from '../http/env.ts'
import { Fault } from './faults.ts'
import { type Items, list } from './listing.ts'
import { agreeOnVersion, rootUrl } from './versions.ts'

/** What a request asks, apart from its route. */
export interface Asked extends Viewer {
  /** What follows the endpoint, still escaped. */
  readonly path: string
  readonly query: Readonly<Record<string, string>>
}

/** One request, as a handler sees it. */
export interface Call<Body = unknown> extends Asked {
  readonly ctx: Context
  readonly c: Exchange
  /** The path's `:id`, and the `:item` of something inside that resource. Empty if the route has none. */
  readonly id: string
  readonly item: string
  readonly body: Body
}

/** A handler for each route of a table. It returns what its route lists or shows, or else the answer itself. */
export type Handlers<Table> = {
  readonly [S in keyof Table]: (call: Call<Taken<Table[S]>>) => Result<Table[S]> | Promise<Result<Table[S]>>
}

type Taken<R> = R extends { takes: infer S extends v.GenericSchema } ? v.InferOutput<S> : undefined
type Result<R> = R extends { listing: Listing<infer T> } ? Items<T> : R extends Showing<infer T> ? T : Answer<R>
type Showing<T> = { show: (source: T, viewer: Viewer) => object }
type Answer<R> = R extends { answer: unknown } ? DeepReadonly<Parsed<R, 'answer'>> : unknown

/** No collection's name is made of hex digits, so a first segment that is must be a project. */
const LOCATION = /^\/[^/]+\/[^/]+(?:\/([\da-f-]+)(?=\/|$))?(.*)$/

export function askedIn(c: Exchange): Asked {
  const { ctx } = c.var
  const version = agreeOnVersion(c)
  // Hono's own path has lost a last slash, and `/shares/` must not be taken for the list.
  const [, project, path = ''] = LOCATION.exec(new URL(c.req.url).pathname) ?? []
  const own = ctx.caller.projectId
  if (project !== undefined && project !== own) {
    throw new Fault(400, `The URL names project ${project}, but the token is for ${own}. Leave it out.`)
  }
  const baseUrl = `${rootUrl(c)}/v2${project ? `/${project}` : ''}`
  return { version, admin: isAdmin(ctx), baseUrl, path, query: c.req.query() }
}

/** A refusal names a field without the key that wraps it. */
async function readBody(c: Exchange, { takes, wrapper }: ManilaRoute, action?: string): Promise<unknown> {
  if (!takes) return undefined
  const body = await readJson(c)
  const sent = isObject(body) ? body : {}
  if (!wrapper) return parse(takes, action ? sent[action] : body)
  const key = wrapper.keys.find((one) => sent[one]) ?? wrapper.keys[0] ?? ''
  if (!isObject(sent[key])) throw new Fault(wrapper.status, `The body must be an object of the form {"${key}": {…}}.`)
  return parse(takes, sent[key])
}

/** Joins a declared route, in each of its spellings, to its handler. */
export function endpointsOf(declared: string, route: ManilaRoute, handle: (call: never) => unknown): ManilaEndpoint[] {
  async function answer({ params, ...call }: Omit<Call, 'id' | 'item'> & { params: object }): Promise<unknown> {
    const result = (await handle({ ...call, ...params } as never)) as never
    return route.listing ? list(call, route.listing, result) : route.show ? route.show(result, call) : result
  }
  return spellings(declared, route).flatMap(([signature, spelled]) => {
    const dialect: Dialect<ManilaRoute, Asked> = {
      begin: askedIn,
      readQuery: (c) => c.req.query(),
      readBody: (c) => readBody(c, route, parseSignature(signature).variant),
    }
    return implement({ [signature]: spelled }, { [signature]: answer }, dialect)
  })
}

export type ManilaEndpoint = Endpoint<ManilaRoute>
