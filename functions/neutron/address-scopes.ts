import { addressScope } from '../../contract/neutron/address-scopes.ts'
import {
  createAddressScope,
  deleteAddressScope,
  getAddressScope,
  listAddressScopes,
  updateAddressScope,
} from '../../core/network/pools/scopes.ts'
import { asSeenBy } from '../../core/platform/access.ts'
import { mapped } from '../http/page.ts'
import { ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'

export const addressScopeEndpoints = serveResource(addressScope, {
  list: (ctx, query, walk) =>
    mapped(listAddressScopes(ctx, ownedNarrowing(query), walk), (each) => asSeenBy(ctx, each)),
  get: async (ctx, id) => asSeenBy(ctx, await getAddressScope(ctx, id)),
  create: createAddressScope,
  update: async (ctx, id, change) => asSeenBy(ctx, await updateAddressScope(ctx, id, change)),
  remove: deleteAddressScope,
})
