import { expect, test } from 'vitest'
import { NEWEST, within } from '../../../contract/manila/microversions.ts'
import { installedServices } from '../../../core/services/plugins/registry.ts'
import l2Only from '../../../examples/l2-only/index.mjs'
import { manilaEndpoints } from '../../../functions/manila/app.ts'
import { routesOf } from '../../../functions/services/app.ts'
import { openApi } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'
import { ROWS } from './table.ts'

/** Middleware, the catch-alls for unknown paths, and the two dialects that have routers of their own. */
const NO_ROUTE =
  /^(\/|\/(identity|network|network\/v2\.0|share|share\/v2|services|services\/v1\/:service|v1|console)\/)\*$/

/** Every route that the app has, in the order in which it tries them. */
async function declaredRoutes() {
  const world = await createWorld({ modules: [l2Only] })
  const api = openApi(world)
  const routes = []
  for (const { method, path } of api.app.routes) {
    if (method === 'ALL' && NO_ROUTE.test(path)) continue
    // The same handlers under a second spelling, and the console's files, whose names change with every build.
    if (path.startsWith('/network') ? path.endsWith('.json') : path.startsWith('/console/')) continue
    // Neutron's paths take every method, and name those that they serve when they refuse one.
    const refusal = path.startsWith('/network') && (await api.admin.request('PATCH', path))
    for (const each of refusal ? refusal.headers.get('Allow').split(', ') : [method])
      routes.push({ method: each, path })
  }
  for (const { method, path, variant, route } of manilaEndpoints)
    routes.push({ ...route, method, path: `/share/v2${path}`, action: variant })
  for (const service of installedServices(world.admin)) {
    for (const { method, path } of routesOf(service))
      routes.push({ method, path: `/services/v1/${service.name}${path}` })
  }
  return [...new Map(routes.map((route) => [nameOf(route), route])).values()]
}

function nameOf({ method, path, action, until }) {
  return [method, path, action, until && `until ${until}`].filter(Boolean).join(' ')
}

function reaches(row, route) {
  const pattern = route.path
    .replace(/(.)\/$/, '$1')
    .replaceAll('.', '\\.')
    .replace(/:\w+/g, '[^/]+')
    .replace('*', '.*')
  return (
    ['ALL', row.method].includes(route.method) &&
    new RegExp(`^${pattern}(\\?|$)`).test(row.path) &&
    within(row.version ?? NEWEST, route) &&
    (!route.action || route.action in row.body)
  )
}

test('every route of the app has a row in test/functions/access/rows', async () => {
  const routes = await declaredRoutes()
  // A row counts for the one route that answers it.
  const reached = new Set(ROWS.map((row) => routes.find((route) => reaches(row, route))))
  expect(routes.filter((route) => !reached.has(route)).map(nameOf)).toEqual([])
  expect(routes.length).toBeGreaterThan(400)
})
