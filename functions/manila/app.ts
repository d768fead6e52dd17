import { Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { authenticated } from '../http/authenticated.ts'
import { readJson } from '../http/body.ts'
import { type AppEnv, type Exchange, publicUrl } from '../http/env.ts'
import { noSuchRoute } from '../http/failure.ts'
import { json } from '../http/json.ts'
import { requireWholeName } from '../http/path.ts'
import { Fault, renderFault } from './faults.ts'
import { describeVersion, type Microversion, negotiate, VERSION_HEADER } from './microversions.ts'
import { accessRuleRoutes } from './resources/access-rules.ts'
import { exportLocationRoutes } from './resources/export-locations.ts'
import { instanceRoutes } from './resources/instances.ts'
import { limitRoutes } from './resources/limits.ts'
import { messageRoutes } from './resources/messages.ts'
import { metadataRoutes } from './resources/metadata.ts'
import { poolRoutes } from './resources/pools.ts'
import { securityServiceRoutes } from './resources/security-services.ts'
import { serviceRoutes } from './resources/services.ts'
import { shareNetworkRoutes } from './resources/share-networks.ts'
import { shareServerRoutes } from './resources/share-servers.ts'
import { shareSubnetRoutes } from './resources/share-subnets.ts'
import { shareTypeRoutes } from './resources/share-types.ts'
import { shareRoutes } from './resources/shares.ts'
import { snapshotRoutes } from './resources/snapshots.ts'
import { type Route, Router } from './route.ts'
import { unsupportedRoutes } from './unsupported.ts'

/** What is served. The refusals of what Berth leaves out are not among them. */
export const manilaRoutes: readonly Route[] = [
  ...shareTypeRoutes,
  ...securityServiceRoutes,
  ...shareNetworkRoutes,
  ...shareSubnetRoutes,
  ...shareServerRoutes,
  ...shareRoutes,
  ...metadataRoutes,
  ...snapshotRoutes,
  ...instanceRoutes,
  ...exportLocationRoutes,
  ...accessRuleRoutes,
  ...messageRoutes,
  ...serviceRoutes,
  ...poolRoutes,
  ...limitRoutes,
]

const router = new Router([...manilaRoutes, ...unsupportedRoutes])

/** No collection's name is made of hex digits, so a first segment that is must be a project. */
const LOCATION = /^\/[^/]+\/[^/]+(?:\/([\da-f-]+)(?=\/|$))?(.*)$/

function rootUrl(c: Exchange): string {
  return `${publicUrl(c)}/share`
}

function announce<V extends string>(c: Exchange, version: V): V {
  c.header(VERSION_HEADER, version)
  c.header('Vary', VERSION_HEADER)
  return version
}

function agreeOnVersion(c: Exchange): Microversion {
  return announce(c, negotiate(c.req.header(VERSION_HEADER)))
}

async function serve(c: Exchange): Promise<Response> {
  const { ctx } = c.var
  const version = agreeOnVersion(c)
  // Hono's own path has lost a last slash, and `/shares/` must not be taken for the list.
  const [, project, path = ''] = LOCATION.exec(new URL(c.req.url).pathname) ?? []
  if (project !== undefined && project !== ctx.caller.projectId) {
    throw new Fault(
      400,
      `The URL names project ${project}, but the token is for ${ctx.caller.projectId}. Leave it out.`,
    )
  }
  const baseUrl = `${rootUrl(c)}/v2${project ? `/${project}` : ''}`
  const request = {
    ctx,
    version,
    baseUrl,
    path,
    query: c.req.query(),
    body: () => readJson(c),
    requireWholeName: (names: readonly string[]) => requireWholeName(c, names),
  }
  const { status, body } = await router.dispatch(c.req.method === 'HEAD' ? 'GET' : c.req.method, request)
  return body === undefined
    ? c.body(null, status as ContentfulStatusCode)
    : json(c, body, status as ContentfulStatusCode)
}

/** Manila's API, under /share. */
export const manilaApp = new Hono<AppEnv>()
  .onError(renderFault)
  .use((c, next) => {
    c.header('X-Compute-Request-Id', c.var.ctx.requestId)
    return next()
  })
  .get('/', (c) => json(c, { versions: [describeVersion('v1', rootUrl(c)), describeVersion('v2', rootUrl(c))] }, 300))
  .get('/v1', (c) => {
    announce(c, '1.0')
    return json(c, { versions: [describeVersion('v1', rootUrl(c))] })
  })
  .all('/v1/*', (c) => {
    throw new Fault(501, `Version 1 of this API is not served. Use ${rootUrl(c)}/v2.`)
  })
  .get('/v2', (c) => {
    agreeOnVersion(c)
    return json(c, { versions: [describeVersion('v2', rootUrl(c))] })
  })
  .all('/v2/*', authenticated, serve)
  .all('*', noSuchRoute)
