import { prefixRoutes, subnetPool } from '../../contract/neutron/subnet-pools.ts'
import {
  addPrefixes,
  createSubnetPool,
  deleteSubnetPool,
  getSubnetPool,
  listSubnetPools,
  removePrefixes,
  updateSubnetPool,
} from '../../core/network/pools/pools.ts'
import { serve } from './endpoints.ts'
import { ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'

export const subnetPoolEndpoints = [
  ...serveResource(subnetPool, {
    list: (ctx, query, walk) => listSubnetPools(ctx, ownedNarrowing(query), walk),
    get: getSubnetPool,
    create: (ctx, { address_scope_id: _, ...body }) => createSubnetPool(ctx, body),
    update: (ctx, id, { address_scope_id: _, ...change }, revision) => updateSubnetPool(ctx, id, change, revision),
    remove: deleteSubnetPool,
    tags: { read: getSubnetPool, write: updateSubnetPool },
  }),
  ...serve(prefixRoutes, {
    'PUT /subnetpools/:id/add_prefixes': async ({ ctx, params, body, revision }) => ({
      prefixes: (await addPrefixes(ctx, params.id, body.prefixes, revision())).prefixes,
    }),
    'PUT /subnetpools/:id/remove_prefixes': async ({ ctx, params, body, revision }) => ({
      prefixes: (await removePrefixes(ctx, params.id, body.prefixes, revision())).prefixes,
    }),
  }),
]
