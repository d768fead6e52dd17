import type * as v from 'valibot'
import { parse } from '../../contract/values.ts'
import type { Context } from '../../core/platform/context.ts'
import { readJson, readText } from '../http/body.ts'
import type { Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'

type Schema = v.GenericSchema | undefined

/** All that the OpenAPI document says of a route. */
export interface RouteSpec<Path = string, Query = Schema, Body = Schema, Answer = Schema> {
  readonly method: 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE'
  /** Below /v1, with parameters as in `/hosts/:name`. */
  readonly path: Path
  readonly summary: string
  /** An object schema. Each value is text, or a list of texts where the schema asks for an array. */
  readonly query?: Query
  /** JSON. If the schema is optional, the body may be left out. */
  readonly body?: Body
  /** Without one the answer is 204. */
  readonly response?: Answer
  readonly status?: 200 | 201 | 202
}

export interface Route extends RouteSpec {
  handle(c: Exchange): Promise<Response>
}

type Parameter<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | Parameter<Tail>
    : Rest
  : never

type Parsed<S> = S extends v.GenericSchema ? v.InferOutput<S> : undefined

/** Lets a handler answer with core's read-only data. */
export type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T

export interface RouteInput<Path, Query, Body> {
  readonly ctx: Context
  readonly params: Readonly<Record<Parameter<Path>, string>>
  readonly query: Parsed<Query>
  readonly body: Parsed<Body>
  /** For headers, and for bodies that are not JSON. */
  readonly c: Exchange
}

/** Declares a route of Berth's own API. The handler answers what `response` describes, or a whole Response. */
export function route<
  Path extends string,
  Query extends Schema = undefined,
  Body extends Schema = undefined,
  Answer extends Schema = undefined,
>(
  spec: RouteSpec<Path, Query, Body, Answer>,
  handler: (
    input: RouteInput<Path, Query, Body>,
  ) => Promise<Answer extends v.GenericSchema ? Frozen<Parsed<NoInfer<Answer>>> | Response : unknown>,
): Route {
  return {
    ...spec,
    async handle(c) {
      const query = spec.query && parse(spec.query, queryOf(c, spec.query))
      const omitted = spec.body?.type === 'optional' && (await readText(c)) === ''
      const body = spec.body && parse(spec.body, omitted ? undefined : await readJson(c))
      const input = { ctx: c.var.ctx, params: c.req.param(), query, body, c }
      const answer = await handler(input as RouteInput<Path, Query, Body>)
      if (answer instanceof Response) return answer
      return spec.response ? json(c, answer, spec.status) : c.body(null, 204)
    },
  }
}

function queryOf(c: Exchange, schema: v.GenericSchema): Record<string, string | string[] | undefined> {
  const { entries } = schema as { entries?: Record<string, { type: string; wrapped?: { type: string } }> }
  const isList = (name: string): boolean => (entries?.[name]?.wrapped ?? entries?.[name])?.type === 'array'
  return Object.fromEntries(
    Object.entries(c.req.queries()).map(([name, values]) => [name, isList(name) ? values : values.at(-1)]),
  )
}
