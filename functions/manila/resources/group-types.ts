import type { groupTypeRoutes } from '../../../contract/manila/resources/group-types.ts'
import { collect } from '../../../core/platform/store/read.ts'
import type { GroupType } from '../../../core/share/model.ts'
import {
  createGroupType,
  deleteGroupType,
  getGroupType,
  listGroupTypes,
} from '../../../core/share/types/group-types.ts'
import type { Call, Handlers } from '../dialect.ts'
import { queryFlag } from '../input.ts'

/** An admin's list holds the public ones, unless `is_public` asks for the private ones or all. */
async function list({ ctx, admin, query }: Call): Promise<GroupType[]> {
  const all = await collect(listGroupTypes(ctx))
  if (!admin || query.is_public?.toLowerCase() === 'all') return all
  const wanted = queryFlag(query, 'is_public') ?? true
  return all.filter(({ isPublic }) => isPublic === wanted)
}

export const groupTypeHandlers: Handlers<typeof groupTypeRoutes> = {
  'GET /share-group-types': list,
  'GET /share-group-types/detail': list,
  'GET /share-group-types/:id': ({ ctx, id }) => getGroupType(ctx, id),
  'POST /share-group-types': ({ ctx, body: { name, is_public = true, group_specs = {}, share_types } }) =>
    createGroupType(ctx, { name, isPublic: is_public, specs: group_specs, types: share_types }),
  'DELETE /share-group-types/:id': ({ ctx, id }) => deleteGroupType(ctx, id),
}
