import type * as v from 'valibot'

/**
 * A method, and a path below the dialect's root: `PUT /hosts/:name`. A third word tells apart routes that share both, as
 * Manila's actions do.
 */
export type Signature = `${'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE'} /${string}`

/** One call of any dialect. The server parses by it, and the OpenAPI document and the client's types follow from it. */
export interface Route {
  readonly summary: string
  readonly description?: string
  /** An object schema of the path's parameters, where not every text will do. */
  readonly params?: v.GenericSchema
  /** An object schema. Each value is text, or a list of texts where the schema asks for an array. */
  readonly query?: v.GenericSchema
  /** The request headers that mean something here. Only the OpenAPI document reads this. */
  readonly headers?: v.GenericSchema
  /** If the schema is optional, the body may be left out. */
  readonly body?: v.GenericSchema
  /** Left out where the answer has no body. */
  readonly answer?: v.GenericSchema
  /** 200 unless given, or 204 without an answer. */
  readonly status?: 200 | 201 | 202 | 204 | 300
  /** It creates something, although its status is not 201. */
  readonly creates?: true
  /** It needs no token. */
  readonly open?: true
}

/** Declare a table with `satisfies Routes`, which keeps the type of each route. */
export type Routes<R extends Route = Route> = Readonly<Record<Signature, R>>

export function parseSignature(signature: string): { method: string; path: string; variant?: string } {
  const [method = '', path = '', variant] = signature.split(' ')
  return { method, path, variant }
}

export function statusOf({ status, answer }: Route): NonNullable<Route['status']> {
  return status ?? (answer ? 200 : 204)
}

type ParamName<S> = S extends `${string}/:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamName<`/${Tail}`>
    : Rest extends `${infer Name} ${string}`
      ? Name
      : Rest
  : never

/** The parameters in a signature's path. */
export type Params<S> = Readonly<Record<ParamName<S>, string>>

type Part = 'params' | 'query' | 'body' | 'answer'

/** A part of a route as it is sent. */
export type Sent<R, P extends Part> = R extends Record<P, infer S extends v.GenericSchema> ? v.InferInput<S> : undefined

/** A part of a route once it has been read. */
export type Parsed<R, P extends Part> =
  R extends Record<P, infer S extends v.GenericSchema> ? v.InferOutput<S> : undefined

/** Lets a handler answer with core's read-only data. */
export type DeepReadonly<T> = T extends object ? { readonly [K in keyof T]: DeepReadonly<T[K]> } : T
