import type { nativeRoutes } from '../contract/native/routes.ts'
import type { DeepReadonly, Params, Parsed, Sent } from '../contract/route.ts'
import { type Connection, path, type RequestOptions } from './connection.ts'
import { eachPage, everyPage } from './pages.ts'

type Native = typeof nativeRoutes
type Signature = keyof Native
type Answer<S extends Signature> = Parsed<Native[S], 'answer'>

/** A value of a query may be given as text, or as the number or boolean that the text stands for. */
type Query<Text, Read> = { readonly [K in keyof Text]: DeepReadonly<Text[K] | Read[K & keyof Read]> }

type Body<T> = undefined extends T ? { readonly body?: T } : { readonly body: T }

/** The parameters of the route's path, by name, beside its query and its body. */
type Request<S extends Signature> = Params<S> &
  Body<DeepReadonly<Sent<Native[S], 'body'>>> &
  Pick<RequestOptions, 'headers' | 'signal'> & {
    readonly query?: Query<Sent<Native[S], 'query'>, Parsed<Native[S], 'query'>>
  }

/** The calls of one area of the API. Those below /v1 name a route of contract/native, and take their types from it. */
export class Calls {
  protected readonly connection: Connection

  constructor(connection: Connection) {
    this.connection = connection
  }

  protected call<S extends Signature>(signature: S, request: Request<S>): Promise<Answer<S>> {
    const [method = '', pattern = ''] = signature.split(' ')
    const target = pattern.replace(/:(\w+)/g, (_, name: keyof Params<S>) => path`${request[name]}`)
    return this.connection.request(method, `/v1${target}`, request as RequestOptions)
  }

  protected eachPage<S extends Signature>(signature: S, request: Request<S>): AsyncGenerator<Answer<S>> {
    return eachPage((after) => this.call(signature, withAfter(request, after)))
  }

  /** If one page fails they all do, so nobody acts on a part. */
  protected everyPage<S extends Signature>(signature: S, request: Request<S>): Promise<Answer<S>[]> {
    return everyPage((after) => this.call(signature, withAfter(request, after)))
  }

  /** The list called `name`, from every page. */
  protected async all<S extends Signature, Name extends keyof Answer<S>>(
    name: Name,
    signature: S,
    request: Request<S>,
  ): Promise<Answer<S>[Name]> {
    const pages = (await this.everyPage(signature, request)) as Record<Name, unknown>[]
    return pages.flatMap((page) => page[name]) as Answer<S>[Name]
  }
}

function withAfter<R extends { readonly query?: object }>(request: R, after: string | undefined): R {
  return { ...request, query: { ...request.query, after } }
}
