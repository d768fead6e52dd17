import { projectFor, requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { idTaken } from '../../platform/errors.ts'
import { dropPolicies, planOpenToAll } from '../../platform/rbac/grants.ts'
import type { ShareableType } from '../../platform/rbac/shareable.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource, patched } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { subnetPoolError } from './errors.ts'
import { listVisible, type OwnedFilter } from './listing.ts'
import { membersKey, poolsOf } from './members.ts'
import { type AddressScope, addressScopes } from './model.ts'

export type AddressScopeChange = Partial<Pick<AddressScope, 'name' | 'shared'>>

export type NewAddressScope = AddressScopeChange &
  Pick<AddressScope, 'family'> &
  Partial<Pick<AddressScope, 'id' | 'projectId'>>

export const scopeSharing: ShareableType<AddressScope> = {
  type: 'address_scope',
  collection: addressScopes,
  flags: { of: { access_as_shared: 'shared' }, list: (ctx) => addressScopes.by(ctx, 'shared', 'true') },
  edit: (ctx, id, plan) =>
    transact(ctx, async (tx) => {
      const row = await addressScopes.require(ctx, id)
      return plan({
        tx,
        object: row.data,
        save: (next) => void addressScopes.update(tx, row, next),
        findDependant: async (losing) => (await poolsOf(tx, id)).map((pool) => pool.projectId).find(losing.has),
      })
    }),
}

export async function createAddressScope(ctx: Context, input: NewAddressScope): Promise<AddressScope> {
  const { id = ctx.random.uuid(), name = '', family, shared = false } = input
  const projectId = projectFor(ctx, input.projectId, 'Creating an address scope')
  if (shared) requireRole(ctx, 'admin', 'Creating a shared address scope')
  const scope = { ...newResource(ctx, id), projectId, name, family, shared }
  return createOnce(ctx, addressScopes, (tx) => addressScopes.insert(tx, scope, idTaken('scope', id)).data)
}

export async function getAddressScope(ctx: Context, id: string): Promise<AddressScope> {
  return (await visibleRow(ctx, addressScopes, id)).data
}

export function listAddressScopes(
  ctx: Context,
  filter: OwnedFilter = {},
  walk: Walk = {},
): AsyncGenerator<AddressScope> {
  return listVisible(ctx, 'address_scope', addressScopes, filter, walk)
}

export function updateAddressScope(ctx: Context, id: string, change: AddressScopeChange): Promise<AddressScope> {
  return transact(ctx, async (tx) => {
    const row = await ownScope(ctx, id, 'Changing an address scope')
    const renamed = patched(row.data, { name: change.name })
    if (change.shared !== undefined) requireRole(ctx, 'admin', "Setting an address scope's shared")
    const { shared = renamed.shared } = change
    if (shared === renamed.shared) return addressScopes.update(tx, row, renamed).data
    if (!shared) {
      const message = `Address scope ${id} is shared, and an update cannot undo that. Delete its RBAC policy instead.`
      throw subnetPoolError('scope_stays_shared', message)
    }
    return addressScopes.update(tx, row, planOpenToAll(tx, scopeSharing, renamed, 'access_as_shared')).data
  })
}

export function deleteAddressScope(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await ownScope(ctx, id, 'Deleting an address scope')
    if (await transactGetRow(ctx, membersKey(id))) {
      throw subnetPoolError('scope_in_use', `Address scope ${id} still has subnet pools. Take them out of it first.`)
    }
    tx.assert(membersKey(id), undefined)
    addressScopes.remove(tx, row)
    dropPolicies(tx, row.data)
  })
}

async function ownScope(ctx: Context, id: string, action: string): Promise<Row<AddressScope>> {
  const row = await visibleRow(ctx, addressScopes, id)
  requireOwner(ctx, row.data, action)
  return row
}
