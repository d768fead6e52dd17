import { STATUS_CODES } from 'node:http'
import { Hono } from 'hono'
import { BUILT_IN_KINDS } from '../../contract/keystone/routes.ts'
import { refusal } from '../../core/platform/errors.ts'
import { identified } from '../http/authenticated.ts'
import { mount } from '../http/endpoints.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { failureOf, noSuchRoute } from '../http/failure.ts'
import { json } from '../http/json.ts'
import { builtInEndpoints } from './built-in.ts'
import { credentialEndpoints } from './credentials.ts'
import { projectEndpoints } from './projects.ts'
import { roleEndpoints } from './roles.ts'
import { tokenEndpoints } from './tokens.ts'
import { userEndpoints } from './users.ts'
import { identityUrl } from './wire.ts'

function version(c: Exchange): object {
  return {
    id: 'v3.14',
    status: 'stable',
    updated: '2020-04-07T00:00:00Z',
    links: [{ rel: 'self', href: identityUrl(c, '/') }],
    'media-types': [{ base: 'application/json', type: 'application/vnd.openstack.identity-v3+json' }],
  }
}

/** The part of Keystone v3 that OpenStack's clients need. */
export const keystoneApp = new Hono<AppEnv>()
  .onError((error, c) => {
    const { status, message } = failureOf(c, error)
    return json(c, { error: { code: status, title: STATUS_CODES[status], message } }, status)
  })
  .get('/', (c) => json(c, { versions: { values: [version(c)] } }, 300))
  .get('/v3', (c) => json(c, { version: version(c) }))

const endpoints = [
  tokenEndpoints,
  userEndpoints,
  builtInEndpoints,
  projectEndpoints,
  roleEndpoints,
  credentialEndpoints,
].flat()
const [open, closed] = [endpoints.filter(({ route }) => route.open), endpoints.filter(({ route }) => !route.open)]
mount(keystoneApp.basePath('/v3'), open)
mount(keystoneApp.use(identified).basePath('/v3'), closed)
for (const kind of BUILT_IN_KINDS) {
  keystoneApp.on(['POST', 'PUT', 'PATCH', 'DELETE'], `/v3/${kind}s/*`, () => {
    throw refusal('forbidden', `Berth's ${kind}s are fixed. Use projects, users and their roles.`)
  })
}
keystoneApp.all('*', noSuchRoute)
