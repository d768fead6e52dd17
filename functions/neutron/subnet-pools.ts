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
import { asSeenBy } from '../../core/platform/access.ts'
import { mapped } from '../http/page.ts'
import { serve } from './endpoints.ts'
import { ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'

export const subnetPoolEndpoints = [
  ...serveResource(subnetPool, {
    list: (ctx, query, walk) =>
      mapped(listSubnetPools(ctx, ownedNarrowing(query), walk), (each) => asSeenBy(ctx, each)),
    get: async (ctx, id) => asSeenBy(ctx, await getSubnetPool(ctx, id)),
    create: createSubnetPool,
    update: async (ctx, id, change, revision) => asSeenBy(ctx, await updateSubnetPool(ctx, id, change, revision)),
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
