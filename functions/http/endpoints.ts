import type { Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import type * as v from 'valibot'
import {
  type DeepReadonly,
  type Params,
  type Parsed,
  parseSignature,
  type Route,
  type Routes,
  statusOf,
} from '../../contract/route.ts'
import { parse } from '../../contract/values.ts'
import type { Context } from '../../core/platform/context.ts'
import { readJson, readText } from './body.ts'
import type { AppEnv, Exchange } from './env.ts'
import { json } from './json.ts'

/** A request, read as its route declares. */
export interface Call<S = string, R = Route> {
  readonly ctx: Context
  readonly params: R extends { params: unknown } ? Parsed<R, 'params'> : Params<S>
  readonly query: Parsed<R, 'query'>
  readonly body: Parsed<R, 'body'>
  /** For headers, and for bodies that are not JSON. */
  readonly c: Exchange
}

/** A handler for each route of a table. It returns what the route's `answer` describes, or a whole Response. */
export type Handlers<Table, Extra = unknown> = {
  readonly [S in keyof Table]: (
    call: Call<S, Table[S]> & Extra,
  ) => Awaitable<Table[S] extends { answer: unknown } ? DeepReadonly<Parsed<Table[S], 'answer'>> | Response : unknown>
}

type Awaitable<T> = T | Promise<T>

/** A route with its handler. */
export interface Endpoint<R extends Route = Route> extends ReturnType<typeof parseSignature> {
  readonly route: R
  /** `params` are for a dialect that does its own routing. */
  respond(c: Exchange, params?: Readonly<Record<string, string>>): Promise<Response>
}

/** Where a dialect departs from plain JSON. */
export interface Dialect<R extends Route, Extra> {
  /** What its handlers are given besides. It runs before anything is read, so it may refuse the caller. */
  begin?(c: Exchange, route: R): Awaitable<Extra>
  readQuery?(c: Exchange, schema: v.GenericSchema): unknown
  readBody?(c: Exchange, route: R): Promise<unknown>
}

/** Joins a table of routes from contract/ to their handlers. */
export function implement<Table extends Routes<R>, R extends Route = Route, Extra = unknown>(
  routes: Table,
  handlers: Handlers<NoInfer<Table>, NoInfer<Extra>>,
  dialect: Dialect<R, Extra> = {},
): Endpoint<R>[] {
  return Object.entries<R>(routes).map(([signature, route]) => ({
    ...parseSignature(signature),
    route,
    async respond(c, params = c.req.param()) {
      const extra = await dialect.begin?.(c, route)
      const query = route.query && (dialect.readQuery ?? readQuery)(c, route.query)
      const body = route.body && (await (dialect.readBody ?? readBody)(c, route))
      const answer = await handlers[signature as keyof Table]({
        ctx: c.get('ctx'),
        params: route.params ? parse(route.params, params) : params,
        query,
        body,
        c,
        ...extra,
      } as never)
      if (answer instanceof Response) return answer
      const status = statusOf(route) as ContentfulStatusCode
      return route.answer ? json(c, answer, status) : c.body(null, status)
    },
  }))
}

export function mount(app: Hono<AppEnv>, endpoints: readonly Endpoint[]): void {
  for (const { method, path, respond } of endpoints) app.on(method, path, (c) => respond(c))
}

async function readBody(c: Exchange, { body }: Route): Promise<unknown> {
  const omitted = body?.type === 'optional' && (await readText(c)) === ''
  return body && parse(body, omitted ? undefined : await readJson(c))
}

function readQuery(c: Exchange, schema: v.GenericSchema): unknown {
  const { entries } = schema as { entries?: Record<string, { type: string; wrapped?: { type: string } }> }
  const isList = (name: string): boolean => (entries?.[name]?.wrapped ?? entries?.[name])?.type === 'array'
  const given = Object.entries(c.req.queries()).map(([name, values]) => [name, isList(name) ? values : values.at(-1)])
  return parse(schema, Object.fromEntries(given))
}
