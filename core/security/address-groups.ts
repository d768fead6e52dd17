import type { OwnedFilter } from '../network/pools/listing.ts'
import { canSee, owns, projectFor, requireRole, visibleRow } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { idTaken, notFound, refusal } from '../platform/errors.ts'
import { dropPolicies } from '../platform/rbac/grants.ts'
import { createOnce } from '../platform/store/idempotency.ts'
import type { Row } from '../platform/store/item.ts'
import { newResource, patched, requireRevision } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'
import { transact } from '../platform/store/transaction.ts'
import { transactGetRow } from '../platform/store/transactional-read.ts'
import { securityError } from './errors.ts'
import { visibleRows } from './listing.ts'
import { type AddressGroup, addressGroups, countsKey, MAX_GROUP_ADDRESSES } from './model.ts'

export type AddressGroupChange = Partial<Pick<AddressGroup, 'name' | 'description'>>

export type NewAddressGroup = AddressGroupChange & Partial<Pick<AddressGroup, 'id' | 'projectId' | 'addresses'>>

export async function createAddressGroup(ctx: Context, input: NewAddressGroup): Promise<AddressGroup> {
  const projectId = projectFor(ctx, input.projectId, 'Creating an address group')
  const { id = ctx.random.uuid(), name = '', description = '', addresses = [] } = input
  const group = withAddresses({ ...newResource(ctx, id, 0), projectId, name, description, addresses }, addresses)
  return createOnce(ctx, addressGroups, (tx) => addressGroups.insert(tx, group, idTaken('address group', id)).data)
}

export async function getAddressGroup(ctx: Context, id: string): Promise<AddressGroup> {
  return (await visibleRow(ctx, addressGroups, id)).data
}

/** Those that the caller can see, in order of id. A filter only narrows the read: the answer may be wider. */
export async function* listAddressGroups(
  ctx: Context,
  filter: OwnedFilter = {},
  walk: Walk = {},
): AsyncGenerator<AddressGroup> {
  requireRole(ctx, 'reader', 'Listing address groups')
  for await (const { data } of visibleRows(ctx, addressGroups, filter, walk)) if (canSee(ctx, data)) yield data
}

export function updateAddressGroup(
  ctx: Context,
  id: string,
  change: AddressGroupChange,
  revision?: number,
): Promise<AddressGroup> {
  return revise(ctx, id, revision, (group) => patched(group, change))
}

export function addAddresses(
  ctx: Context,
  id: string,
  cidrs: readonly string[],
  revision?: number,
): Promise<AddressGroup> {
  return revise(ctx, id, revision, (group) => {
    const held = new Set(group.addresses)
    const present = cidrs.find((cidr) => held.has(cidr))
    if (present) throw securityError('addresses_present', `${present} is in address group ${id} already. Leave it out.`)
    return withAddresses(group, [...held, ...cidrs])
  })
}

export function removeAddresses(
  ctx: Context,
  id: string,
  cidrs: readonly string[],
  revision?: number,
): Promise<AddressGroup> {
  return revise(ctx, id, revision, (group) => {
    const kept = new Set(group.addresses)
    const absent = [...new Set(cidrs)].find((cidr) => !kept.delete(cidr))
    if (absent) throw securityError('addresses_absent', `${absent} is not in address group ${id}. Leave it out.`)
    return withAddresses(group, [...kept])
  })
}

export function deleteAddressGroup(ctx: Context, id: string, revision?: number): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Deleting an address group')
    const counts = await transactGetRow(ctx, countsKey(id))
    if (counts?.counts.references) {
      const way = 'Delete the security group rules that name it first.'
      throw securityError('address_group_in_use', `Address group ${id} is in use. ${way}`)
    }
    if (counts) tx.remove(counts)
    else tx.assert(countsKey(id), undefined)
    addressGroups.remove(tx, row)
    dropPolicies(tx, row.data)
  })
}

function revise(
  ctx: Context,
  id: string,
  revision: number | undefined,
  change: (group: AddressGroup) => AddressGroup,
): Promise<AddressGroup> {
  return transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Changing an address group')
    return addressGroups.update(tx, row, change(row.data)).data
  })
}

async function ownRow(
  ctx: Context,
  id: string,
  revision: number | undefined,
  action: string,
): Promise<Row<AddressGroup>> {
  const row = await addressGroups.get(ctx, id)
  // As in Neutron, that includes one that is only shared with the caller.
  if (!row || !owns(ctx, row.data)) throw notFound(addressGroups.kind, id)
  requireRole(ctx, 'member', action)
  requireRevision(row.data, revision)
  return row
}

function withAddresses(group: AddressGroup, cidrs: readonly string[]): AddressGroup {
  const addresses = [...new Set(cidrs)]
  if (addresses.length <= MAX_GROUP_ADDRESSES) return { ...group, addresses }
  const limit = `An address group may have up to ${MAX_GROUP_ADDRESSES} addresses, not ${addresses.length}.`
  throw refusal('invalid', `${limit} Use a second group.`)
}
