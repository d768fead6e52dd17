import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { addressGroup, addressRoutes } from './address-groups.ts'
import { addressScope } from './address-scopes.ts'
import { agent, schedulingRoutes } from './agents.ts'
import { bindingRoutes } from './bindings.ts'
import { string } from './fields.ts'
import { availability } from './ip-availability.ts'
import { network } from './networks.ts'
import { port } from './ports.ts'
import { quotaRoutes } from './quotas.ts'
import { rbacPolicy } from './rbac-policies.ts'
import { securityGroup, securityGroupRule } from './security-groups.ts'
import { segmentRange } from './segment-ranges.ts'
import { segment } from './segments.ts'
import { prefixRoutes, subnetPool } from './subnet-pools.ts'
import { subnet } from './subnets.ts'

const links = v.array(v.object({ rel: string, href: string }))
const extension = v.object({ name: string, alias: string, description: string, updated: string, links })

export const discoveryRoutes = {
  'GET /': {
    summary: 'List the core resources',
    open: true,
    answer: v.object({ resources: v.array(v.object({ name: string, collection: string, links })) }),
  },
  'GET /extensions': { summary: 'List the extensions that work', answer: v.object({ extensions: v.array(extension) }) },
  'GET /extensions/:id': { summary: 'Show an extension by its alias', answer: v.object({ extension }) },
} satisfies Routes

const resources = [
  network,
  segment,
  subnet,
  port,
  subnetPool,
  segmentRange,
  availability,
  agent,
  securityGroup,
  securityGroupRule,
  addressGroup,
  addressScope,
  rbacPolicy,
]

/** Every route below /network/v2.0, but for those that only say what Berth does not have. */
export const neutronRoutes: Routes = Object.assign(
  {},
  ...resources.map(({ routes }) => routes),
  prefixRoutes,
  addressRoutes,
  bindingRoutes,
  schedulingRoutes,
  quotaRoutes,
  discoveryRoutes,
)
