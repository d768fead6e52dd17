import type { Hono } from 'hono'
import { toJson } from '../../contract/json.ts'
import type { Context } from '../../core/platform/context.ts'
import { sendable } from '../http/answer-size.ts'
import { readJson } from '../http/body.ts'
import { type AppEnv, type Exchange, publicUrl } from '../http/env.ts'
import { requireWholeName } from '../http/path.ts'
import { NeutronError } from './errors.ts'
import { expectedRevision } from './revisions.ts'

export type Router = Hono<AppEnv>

/** A request, as far as this dialect looks at it. */
export interface Call {
  readonly ctx: Context
  /** As the caller would write it, with its query. */
  readonly url: URL
  /** The path's `:id`. */
  readonly id: string
  param(name: string): string
  /** Refuses the name at the end of the path if a gateway may have cut it from another of `names`. */
  requireWholeName(names: readonly string[]): void
  body(): Promise<unknown>
  /** What If-Match asks for. */
  revision(): number | undefined
}

export type Methods = Partial<Record<'GET' | 'POST' | 'PUT' | 'DELETE', (call: Call) => Promise<Response> | Response>>

/** Serves a path, also with `.json` at its end. Any other method is refused. */
export function endpoint(router: Router, path: string, methods: Methods): void {
  const endsInParameter = /:\w+$/.test(path)
  for (const ending of endsInParameter ? [''] : ['', '.json']) {
    router.all(path + ending, (c) => {
      const handle = methods[(c.req.method === 'HEAD' ? 'GET' : c.req.method) as keyof Methods]
      if (handle) return handle(callOf(c))
      const allowed = Object.keys(methods).join(', ')
      c.header('Allow', allowed)
      throw new NeutronError(405, 'HTTPMethodNotAllowed', `${c.req.method} is not allowed here. Use ${allowed}.`)
    })
  }
}

function callOf(c: Exchange): Call {
  const param = (name: string): string => c.req.param(name) ?? ''
  return {
    ctx: c.var.ctx,
    get url() {
      const { pathname, search } = new URL(c.req.url)
      return new URL(publicUrl(c) + pathname + search)
    },
    id: param('id').replace(/\.json$/, ''),
    param,
    requireWholeName: (names) => requireWholeName(c, names),
    body: () => readJson(c),
    revision: () => expectedRevision(c.req.header('If-Match')),
  }
}

export function answerText(json: string, status = 200): Response {
  return new Response(sendable(json), { status, headers: { 'Content-Type': 'application/json' } })
}

export function answer(body: unknown, status = 200): Response {
  return answerText(toJson(body), status)
}

export function noContent(): Response {
  return new Response(null, { status: 204 })
}
