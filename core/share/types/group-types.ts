import pMap from 'p-map'
import { isAdmin, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { Collection } from '../../platform/store/collection.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import { transact } from '../../platform/store/transaction.ts'
import { shareError } from '../errors.ts'
import type { GroupType } from '../model.ts'
import { canUse, resolveShareType, shareTypes } from './types.ts'

// Berth has no share groups. It keeps their types all the same, because tools that set up a cloud's share types and
// quotas make a group type along with them, and stop if they cannot.

/** `types` are ids or names. */
export type NewGroupType = Pick<GroupType, 'name' | 'isPublic' | 'specs'> & { readonly types: readonly string[] }

export const groupTypes = new Collection<GroupType, 'name'>({
  kind: 'share_group_type',
  indexes: {
    name: {
      of: (type) => type.name,
      taken: ({ name }) => shareError('share_type_exists', `Share group type ${name} exists. Choose another name.`),
    },
  },
})

export async function createGroupType(ctx: Context, { types, ...fields }: NewGroupType): Promise<GroupType> {
  requireRole(ctx, 'admin', 'Creating a share group type')
  const typeIds = await pMap(types, async (type) => (await resolveShareType(ctx, type)).id, { concurrency: FAN_OUT })
  const created = { ...newResource(ctx, ctx.random.uuid()), ...fields, typeIds: [...new Set(typeIds)] }
  return createOnce(ctx, groupTypes, (tx) => groupTypes.insert(tx, created).data)
}

/** Leaves out the share types that have been deleted, and those that the caller may not use. */
async function viewOf(ctx: Context, type: GroupType): Promise<GroupType> {
  const usable = (await shareTypes.getMany(ctx, type.typeIds)).filter(({ data }) => canUse(ctx, data))
  return { ...type, typeIds: usable.map(({ data }) => data.id) }
}

export async function getGroupType(ctx: Context, id: string): Promise<GroupType> {
  requireRole(ctx, 'reader', 'Reading share group types')
  const type = (await groupTypes.get(ctx, id))?.data
  if (!type || !(type.isPublic || isAdmin(ctx))) throw notFound(groupTypes.kind, id)
  return viewOf(ctx, type)
}

export async function* listGroupTypes(ctx: Context): AsyncGenerator<GroupType> {
  requireRole(ctx, 'reader', 'Reading share group types')
  for await (const { data } of groupTypes.all(ctx)) if (data.isPublic || isAdmin(ctx)) yield await viewOf(ctx, data)
}

export async function deleteGroupType(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a share group type')
  await transact(ctx, async (tx) => groupTypes.remove(tx, await groupTypes.require(ctx, id)))
}
