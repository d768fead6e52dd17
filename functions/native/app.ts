import { STATUS_CODES } from 'node:http'
import { Hono } from 'hono'
import { authenticated } from '../http/authenticated.ts'
import { mount } from '../http/endpoints.ts'
import { type AppEnv, type Exchange, publicUrl } from '../http/env.ts'
import { failureOf, noSuchRoute } from '../http/failure.ts'
import { openApiDocument } from '../openapi/document.ts'
import { adminEndpoints } from './admin.ts'
import { configEndpoints } from './config.ts'
import { credentialEndpoints } from './credentials.ts'
import { deadLetterEndpoints } from './events/dead-letters.ts'
import { eventEndpoints } from './events/events.ts'
import { webhookEndpoints } from './events/webhooks.ts'
import { dhcpEndpoints } from './hosts/dhcp.ts'
import { drainEndpoints } from './hosts/drains.ts'
import { hostEndpoints } from './hosts/hosts.ts'
import { placementEndpoints } from './hosts/placement.ts'
import { syncEndpoints } from './hosts/sync.ts'
import { inventoryEndpoints } from './inventory.ts'
import { mapEndpoints } from './maps.ts'
import { searchEndpoints } from './search.ts'
import { computeEndpoints } from './services/compute.ts'
import { instanceEndpoints } from './services/instances.ts'
import { serviceEndpoints } from './services/services.ts'
import { shareEndpoints } from './shares.ts'
import { statusEndpoints } from './status.ts'
import { taskEndpoints } from './tasks.ts'

/** Renders an error as an RFC 9457 problem document. Programs tell errors apart by `code`. */
export function problem(error: unknown, c: Exchange): Response {
  const { status, code, message } = failureOf(c, error)
  const document = {
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    detail: message,
    code,
    request_id: c.get('ctx').requestId,
  }
  return c.body(JSON.stringify(document), status, { 'Content-Type': 'application/problem+json' })
}

/** Berth's own API. Only its description needs no token. */
export const nativeApp = new Hono<AppEnv>()
  .onError(problem)
  .get('/openapi.json', (c) => c.json(openApiDocument(publicUrl(c))))
  .use(authenticated)
mount(nativeApp, [
  ...hostEndpoints,
  ...syncEndpoints,
  ...dhcpEndpoints,
  ...placementEndpoints,
  ...drainEndpoints,
  ...credentialEndpoints,
  ...eventEndpoints,
  ...deadLetterEndpoints,
  ...webhookEndpoints,
  ...statusEndpoints,
  ...mapEndpoints,
  ...searchEndpoints,
  ...taskEndpoints,
  ...configEndpoints,
  ...shareEndpoints,
  ...serviceEndpoints,
  ...instanceEndpoints,
  ...computeEndpoints,
  ...inventoryEndpoints,
  ...adminEndpoints,
])
nativeApp.all('*', noSuchRoute)
