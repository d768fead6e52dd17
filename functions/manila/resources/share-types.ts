import { only } from '../../../contract/manila/fields.ts'
import { within } from '../../../contract/manila/microversions.ts'
import type { ShownType, shareTypeRoutes } from '../../../contract/manila/resources/share-types.ts'
import type { Context } from '../../../core/platform/context.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import { collect } from '../../../core/platform/store/read.ts'
import type { ShareType } from '../../../core/share/model.ts'
import * as edits from '../../../core/share/types/edits.ts'
import * as types from '../../../core/share/types/types.ts'
import type { Handlers } from '../dialect.ts'
import { queryFlag, requireOnlyKey } from '../input.ts'

async function shown(ctx: Context, type: ShareType): Promise<ShownType> {
  return { ...type, isDefault: type.name === (await types.defaultShareTypeName(ctx)) }
}

export const shareTypeHandlers: Handlers<typeof shareTypeRoutes> = {
  // An admin's list holds the types open to their own project, unless `is_public` asks for the private ones or all.
  'GET /types': async ({ ctx, admin, query }) => {
    const everything = !admin || query.is_public?.toLowerCase() === 'all'
    const open = everything || (queryFlag(query, 'is_public') ?? true)
    const wanted = ({ isPublic, projectIds }: ShareType): boolean =>
      everything || (open ? isPublic || projectIds.includes(ctx.caller.projectId) : !isPublic)
    const defaultName = await types.defaultShareTypeName(ctx)
    const all = await collect(types.listShareTypes(ctx))
    return all.filter(wanted).map((type) => ({ ...type, isDefault: type.name === defaultName }))
  },
  'GET /types/default': async ({ ctx }) => shown(ctx, await types.getDefaultShareType(ctx)),
  'GET /types/:id': async ({ ctx, id }) => shown(ctx, await types.getShareType(ctx, id)),
  'POST /types': async ({ ctx, version, body }) => {
    if (body.description && within(version, { until: '2.40' })) {
      throw refusal('invalid', `A share type has no description at microversion ${version}. Use 2.41 or later.`)
    }
    const type = await types.createShareType(ctx, {
      name: body.name,
      description: body.description || null,
      isPublic: body['os-share-type-access:is_public'] ?? body['share_type_access:is_public'],
      extraSpecs: { ...(within(version, { until: '2.23' }) && { snapshot_support: 'True' }), ...body.extra_specs },
    })
    return shown(ctx, type)
  },
  'PUT /types/:id': async ({ ctx, id, body: { name, description, 'share_type_access:is_public': isPublic } }) => {
    if ((name ?? description ?? isPublic) === undefined) {
      throw refusal('invalid', 'There is nothing to change. Send name, description or share_type_access:is_public.')
    }
    const next = { name, isPublic, description: description === '' ? null : description }
    return shown(ctx, await types.updateShareType(ctx, id, next))
  },
  'DELETE /types/:id': ({ ctx, id }) => types.deleteShareType(ctx, id),

  'GET /types/:id/extra_specs': async ({ ctx, id }) => ({ extra_specs: await edits.getExtraSpecs(ctx, id) }),
  'POST /types/:id/extra_specs': async ({ ctx, id, body }) => {
    await edits.setExtraSpecs(ctx, id, body)
    return { extra_specs: body }
  },
  'GET /types/:id/extra_specs/:item': async ({ ctx, id, item }) => {
    const specs = await edits.getExtraSpecs(ctx, id)
    if (!Object.hasOwn(specs, item)) throw notFound('extra_spec', item)
    return only(specs, item)
  },
  'PUT /types/:id/extra_specs/:item': async (call) => {
    requireOnlyKey(call)
    return only((await edits.setExtraSpecs(call.ctx, call.id, call.body)).extraSpecs, call.item)
  },
  'DELETE /types/:id/extra_specs/snapshot_support': ({ version }) => {
    throw refusal('forbidden', `A share type needs snapshot_support at microversion ${version}. Use 2.24 or later.`)
  },
  'DELETE /types/:id/extra_specs/:item': ({ ctx, id, item }) => edits.unsetExtraSpec(ctx, id, item),

  'GET /types/:id/share_type_access': async ({ ctx, id }) => ({
    share_type_access: (await edits.getTypeAccess(ctx, id)).map((one) => ({ share_type_id: id, project_id: one })),
  }),
  'POST /types/:id/action addProjectAccess': ({ ctx, id, body }) => edits.grantTypeAccess(ctx, id, body.project),
  'POST /types/:id/action removeProjectAccess': ({ ctx, id, body }) => edits.revokeTypeAccess(ctx, id, body.project),
}
