import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { credentialRoutes, projectRoutes, roleRoutes, userRoutes } from './directory.ts'
import { endpoint, tokenRoutes } from './tokens.ts'
import { links, listRoute, named, options, string } from './values.ts'

/** What Keystone lets an admin manage, and Berth has built in. */
export const BUILT_IN = {
  domain: v.object({ ...named, description: string, enabled: v.boolean(), tags: v.array(string), options }),
  region: v.object({ id: string, description: string, parent_region_id: v.null() }),
  service: v.object({ ...named, type: string, description: string, enabled: v.boolean() }),
  endpoint: v.object({ ...endpoint.entries, service_id: string, enabled: v.boolean() }),
  group: v.object(named),
}

export function builtInRoutes(kind: keyof typeof BUILT_IN): Routes {
  const item = v.object({ ...BUILT_IN[kind].entries, links })
  return {
    [`GET /${kind}s`]: listRoute(`List ${kind}s`, `${kind}s`, item),
    [`GET /${kind}s/:id`]: { summary: `Show one ${kind}`, answer: v.object({ [kind]: item }) },
  }
}

export const BUILT_IN_KINDS = Object.keys(BUILT_IN) as (keyof typeof BUILT_IN)[]

/** Every route below /identity/v3. */
export const keystoneRoutes: Routes = Object.assign(
  { 'GET /': { summary: 'Describe this version', open: true, answer: v.object({ version: options }) } },
  ...[tokenRoutes, projectRoutes, userRoutes, roleRoutes, credentialRoutes, ...BUILT_IN_KINDS.map(builtInRoutes)],
)
