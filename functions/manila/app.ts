import { Hono } from 'hono'
import { declaredRoutes } from '../../contract/manila/routes.ts'
import { authenticated } from '../http/authenticated.ts'
import type { AppEnv } from '../http/env.ts'
import { noSuchRoute } from '../http/failure.ts'
import { json } from '../http/json.ts'
import { endpointsOf, type Handlers } from './dialect.ts'
import { Fault, renderFault } from './faults.ts'
import { accessRuleHandlers } from './resources/access-rules.ts'
import { backendHandlers } from './resources/backends.ts'
import { exportLocationHandlers } from './resources/export-locations.ts'
import { groupTypeHandlers } from './resources/group-types.ts'
import { messageHandlers } from './resources/messages.ts'
import { metadataHandlers } from './resources/metadata.ts'
import { quotaHandlers } from './resources/quotas.ts'
import { securityServiceHandlers } from './resources/security-services.ts'
import { shareNetworkHandlers } from './resources/share-networks.ts'
import { shareServerHandlers } from './resources/share-servers.ts'
import { shareTypeHandlers } from './resources/share-types.ts'
import { shareHandlers } from './resources/shares.ts'
import { snapshotHandlers } from './resources/snapshots.ts'
import { router } from './router.ts'
import { unsupportedEndpoints } from './unsupported.ts'
import { agreeOnVersion, announce, describeVersion, rootUrl } from './versions.ts'

const handlers: Handlers<typeof declaredRoutes> = {
  ...shareTypeHandlers,
  ...groupTypeHandlers,
  ...securityServiceHandlers,
  ...shareNetworkHandlers,
  ...shareServerHandlers,
  ...shareHandlers,
  ...metadataHandlers,
  ...snapshotHandlers,
  ...exportLocationHandlers,
  ...accessRuleHandlers,
  ...messageHandlers,
  ...backendHandlers,
  ...quotaHandlers,
}

/** What is served, and then the refusals of what Berth leaves out. */
export const manilaEndpoints = Object.entries(declaredRoutes)
  .flatMap(([signature, route]) => endpointsOf(signature, route, handlers[signature as keyof typeof handlers]))
  .concat(unsupportedEndpoints)

/** Manila's API, under /share. */
export const manilaApp = new Hono<AppEnv>()
  .onError(renderFault)
  .use((c, next) => {
    c.header('X-Compute-Request-Id', c.get('ctx').requestId)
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
  .all('/v2/*', authenticated, router(manilaEndpoints))
  .all('*', noSuchRoute)
