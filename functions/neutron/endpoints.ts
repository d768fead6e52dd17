import type { Hono } from 'hono'
import type * as v from 'valibot'
import { parseValue, unwrap } from '../../contract/neutron/bodies.ts'
import { NeutronError } from '../../contract/neutron/error.ts'
import type { NeutronRoute } from '../../contract/neutron/resource.ts'
import type { Routes } from '../../contract/route.ts'
import { isAdmin } from '../../core/platform/access.ts'
import { groupBy } from '../../core/platform/group-by.ts'
import { readJson } from '../http/body.ts'
import { type Call, type Dialect, type Endpoint, type Handlers, implement } from '../http/endpoints.ts'
import { type AppEnv, publicUrl } from '../http/env.ts'
import { noSuchRoute } from '../http/failure.ts'
import { expectedRevision } from './revisions.ts'

/** What every handler of this dialect is given besides. */
export interface NeutronCall {
  /** As the caller would write it, with its query. */
  url(): URL
  /** What If-Match asks for. */
  revision(): number | undefined
}

const NEUTRON: Dialect<NeutronRoute, NeutronCall> = {
  begin: (c) => ({
    url() {
      const { pathname, search } = new URL(c.req.url)
      return new URL(publicUrl(c) + pathname + search)
    },
    revision: () => expectedRevision(c.req.header('If-Match')),
  }),
  // A list reads its own, from the URL.
  readQuery: () => undefined,
  async readBody(c, { read, body }) {
    const sent = await readJson(c)
    if (read) return read(sent)
    const entries = Object.entries((body as v.ObjectSchema<v.ObjectEntries, undefined>).entries)
    return Object.fromEntries(entries.map(([name, schema]) => [name, parseValue(name, schema, unwrap(sent, name))]))
  },
}

export function serve<Table extends Routes<NeutronRoute>>(
  routes: Table,
  handlers: Handlers<NoInfer<Table>, NeutronCall>,
): Endpoint<NeutronRoute>[] {
  return implement(routes, handlers, NEUTRON)
}

/** Serves each path, also with hyphens in its collection and with `.json` at its end. Any other method is refused. */
export function mountPaths(app: Hono<AppEnv>, endpoints: readonly Endpoint<NeutronRoute>[]): void {
  for (const [path, served] of groupBy(endpoints, ({ path }) => path)) {
    const endsInParameter = /:\w+$/.test(path)
    const spellings = [...new Set([path, path.replace(/^\/\w+/, (collection) => collection.replaceAll('_', '-'))])]
    for (const spelling of spellings.flatMap((each) => (endsInParameter ? each : [each, `${each}.json`]))) {
      app.all(spelling, (c) => {
        if (served.some(({ route }) => route.hidden) && !isAdmin(c.get('ctx'))) return noSuchRoute(c)
        const params: Record<string, string> = { ...c.req.param() }
        for (const name in params) if (name !== 'tag') params[name] = params[name]?.replace(/\.json$/, '') ?? ''
        const endpoint = served.find(({ method }) => method === (c.req.method === 'HEAD' ? 'GET' : c.req.method))
        if (endpoint) return endpoint.respond(c, params)
        const allowed = served.map(({ method }) => method).join(', ')
        c.header('Allow', allowed)
        throw new NeutronError(405, 'HTTPMethodNotAllowed', `${c.req.method} is not allowed here. Use ${allowed}.`)
      })
    }
  }
}

/** A request to one resource. Its body is whatever the route's `read` gives. */
export type MemberCall<Body = never> = Omit<Call<'/:id/:tag'>, 'body'> & NeutronCall & { readonly body: Body }
