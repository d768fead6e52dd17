import { Hono } from 'hono'
import { notFound, refusal } from '../../core/platform/errors.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'
import { catalog } from './catalog.ts'
import { DOMAIN, identityUrl, listing, REGION } from './wire.ts'

/** What Keystone lets an admin manage and Berth has built in, by the name of one. */
const BUILT_IN: Record<string, (c: Exchange) => ({ id: string } & Record<string, unknown>)[]> = {
  domain: () => [{ ...DOMAIN, description: 'The only domain', enabled: true, tags: [], options: {} }],
  region: () => [{ id: REGION, description: '', parent_region_id: null }],
  service: (c) => catalog(c).map(({ id, type, name }) => ({ id, type, name, description: '', enabled: true })),
  endpoint: (c) =>
    catalog(c).flatMap(({ id, endpoints }) => endpoints.map((one) => ({ ...one, service_id: id, enabled: true }))),
  group: () => [],
}

export const builtInRoutes = new Hono<AppEnv>().get('/auth/catalog', (c) =>
  json(c, { catalog: catalog(c), links: { self: identityUrl(c, '/auth/catalog') } }),
)

for (const [kind, read] of Object.entries(BUILT_IN)) {
  const path = `/${kind}s`
  const all = (c: Exchange): ReturnType<typeof read> =>
    read(c).map((one) => ({ ...one, links: { self: identityUrl(c, `${path}/${one.id}`) } }))
  builtInRoutes.get(path, (c) => listing(c, `${kind}s`, all(c)))
  builtInRoutes.get(`${path}/:id`, (c) => {
    const id = c.req.param('id')
    const found = all(c).find((one) => one.id === id)
    if (!found) throw notFound(kind, id)
    return json(c, { [kind]: found })
  })
  builtInRoutes.on(['POST', 'PUT', 'PATCH', 'DELETE'], `${path}/*`, () => {
    throw refusal('forbidden', `Berth's ${kind}s are fixed. Use projects, users and their roles.`)
  })
}
