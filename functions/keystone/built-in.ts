import type * as v from 'valibot'
import { type BUILT_IN, BUILT_IN_KINDS, builtInRoutes } from '../../contract/keystone/routes.ts'
import { DOMAIN, REGION } from '../../contract/keystone/values.ts'
import { notFound } from '../../core/platform/errors.ts'
import type { Call } from '../http/endpoints.ts'
import type { Exchange } from '../http/env.ts'
import { catalog } from './catalog.ts'
import { identityUrl, listing, serve } from './wire.ts'

const ITEMS: { [Kind in keyof typeof BUILT_IN]: (c: Exchange) => v.InferOutput<(typeof BUILT_IN)[Kind]>[] } = {
  domain: () => [{ ...DOMAIN, description: 'The only domain', enabled: true, tags: [], options: {} }],
  region: () => [{ id: REGION, description: '', parent_region_id: null }],
  service: (c) => catalog(c).map(({ id, type, name }) => ({ id, type, name, description: '', enabled: true })),
  endpoint: (c) =>
    catalog(c).flatMap(({ id, endpoints }) => endpoints.map((one) => ({ ...one, service_id: id, enabled: true }))),
  group: () => [],
}

export const builtInEndpoints = BUILT_IN_KINDS.flatMap((kind) => {
  const all = (c: Exchange): ({ id: string } & Record<string, unknown>)[] =>
    ITEMS[kind](c).map((one) => ({ ...one, links: { self: identityUrl(c, `/${kind}s/${one.id}`) } }))
  return serve(builtInRoutes(kind), {
    [`GET /${kind}s`]: ({ c }: Call) => listing(c, `${kind}s`, all(c)),
    [`GET /${kind}s/:id`]({ c }: Call) {
      const id = c.req.param('id') ?? ''
      const found = all(c).find((one) => one.id === id)
      if (!found) throw notFound(kind, id)
      return { [kind]: found }
    },
  })
})
