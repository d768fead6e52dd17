import { Hono } from 'hono'
import { SHORTEST_KEY } from '../core/identity/token.ts'
import type { Runtime } from '../core/platform/context.ts'
import { loadServices } from '../core/services/plugins/registry.ts'
import { consoleApp } from './console/app.ts'
import { type AppEnv, type AppOptions, publicUrl } from './http/env.ts'
import { noSuchRoute } from './http/failure.ts'
import { requestScope } from './http/request.ts'
import { keystoneApp } from './keystone/app.ts'
import { manilaApp } from './manila/app.ts'
import { metricsApp } from './metrics/app.ts'
import { nativeApp, problem } from './native/app.ts'
import { neutronApp } from './neutron/app.ts'
import { servicesApp } from './services/app.ts'

const DIALECTS = {
  identity: keystoneApp,
  network: neutronApp,
  share: manilaApp,
  services: servicesApp,
  v1: nativeApp,
  console: consoleApp,
}

/** All of Berth's HTTP surface: the same app on Lambda, in `berth serve` and in tests. */
export function createApp(runtime: Runtime, options: AppOptions): Hono<AppEnv> {
  if (options.tokenKey.length < SHORTEST_KEY) {
    throw new Error(`The token key needs at least ${SHORTEST_KEY} characters. Make one with: openssl rand -hex 32`)
  }
  // A faulty plug-in stops the start, not the first request that needs it.
  loadServices(runtime)
  const app = new Hono<AppEnv>({ strict: false }).onError(problem).use(requestScope(runtime, options))
  app.get('/healthz', (c) => c.json({ status: 'ok' }))
  app.get('/', (c) => {
    const links = Object.keys(DIALECTS).map((name) => [name, `${publicUrl(c)}/${name}`])
    return c.json({ name: 'Berth', links: Object.fromEntries(links) })
  })
  app.route('/metrics', metricsApp)
  for (const [name, dialect] of Object.entries(DIALECTS)) app.route(`/${name}`, dialect)
  return app.all('*', noSuchRoute)
}
