import { addressGroup, addressRoutes } from '../../contract/neutron/address-groups.ts'
import type { Context } from '../../core/platform/context.ts'
import {
  addAddresses,
  createAddressGroup,
  deleteAddressGroup,
  getAddressGroup,
  listAddressGroups,
  removeAddresses,
  updateAddressGroup,
} from '../../core/security/address-groups.ts'
import type { AddressGroup } from '../../core/security/model.ts'
import { serve } from './endpoints.ts'
import { ownedNarrowing } from './filters.ts'
import { presenter } from './presenter.ts'
import { serveResource } from './resource.ts'

async function shown(ctx: Context, group: Promise<AddressGroup>): Promise<{ address_group: object }> {
  return { address_group: await presenter<AddressGroup>(ctx, addressGroup)(await group) }
}

export const addressGroupEndpoints = [
  ...serveResource(addressGroup, {
    list: (ctx, query, walk) => listAddressGroups(ctx, ownedNarrowing(query), walk),
    get: getAddressGroup,
    create: createAddressGroup,
    update: updateAddressGroup,
    remove: deleteAddressGroup,
  }),
  ...serve(addressRoutes, {
    'PUT /address_groups/:id/add_addresses': ({ ctx, params, body, revision }) =>
      shown(ctx, addAddresses(ctx, params.id, body.addresses, revision())),
    'PUT /address_groups/:id/remove_addresses': ({ ctx, params, body, revision }) =>
      shown(ctx, removeAddresses(ctx, params.id, body.addresses, revision())),
  }),
]
