import type { shareRoutes, TypedShare } from '../../../contract/manila/resources/shares.ts'
import type { Context } from '../../../core/platform/context.ts'
import type { ShareType } from '../../../core/share/model.ts'
import * as shares from '../../../core/share/shares/shares.ts'
import { shareTypes } from '../../../core/share/types/types.ts'
import type { ShareView } from '../../../core/share/view.ts'
import type { Call, Handlers } from '../dialect.ts'
import { listedProject, queryFlag, toNaming } from '../input.ts'
import { refuseGroups, refuseHints } from '../unsupported.ts'

type Types = Map<string, ShareType | undefined>

/** A share shows the name of its type even to a project that may no longer use that type. */
async function withType(ctx: Context, share: ShareView, known: Types = new Map()): Promise<TypedShare> {
  if (!known.has(share.typeId)) known.set(share.typeId, (await shareTypes.get(ctx, share.typeId))?.data)
  return { ...share, type: known.get(share.typeId) }
}

function list(call: Call): () => AsyncIterable<TypedShare> {
  const { name, host, share_server_id: serverId, share_network_id: shareNetworkId } = call.query
  // Whoever asks for a server's shares wants them all, whichever project they belong to.
  const projectId = serverId ? undefined : listedProject(call)
  const scope = { projectId, name, host, serverId, shareNetworkId, includePublic: queryFlag(call.query, 'is_public') }
  return async function* () {
    const known: Types = new Map()
    for await (const share of shares.listShares(call.ctx, scope)) yield await withType(call.ctx, share, known)
  }
}

export const shareHandlers: Handlers<typeof shareRoutes> = {
  'GET /shares': list,
  'GET /shares/detail': list,
  'GET /shares/:id': async ({ ctx, id }) => withType(ctx, await shares.getShare(ctx, id)),
  'POST /shares': async ({ ctx, body }) => {
    if (body.share_group_id) refuseGroups()
    if (Object.values(body.scheduler_hints ?? {}).some(Boolean)) refuseHints()
    const share = await shares.createShare(ctx, {
      ...toNaming(body),
      protocol: body.share_proto,
      size: body.size,
      metadata: body.metadata,
      shared: body.is_public,
      type: body.share_type ?? body.volume_type,
      shareNetworkId: body.share_network_id,
      zone: body.availability_zone,
      snapshotId: body.snapshot_id,
    })
    return withType(ctx, share)
  },
  'PUT /shares/:id': async ({ ctx, id, body }) =>
    withType(ctx, await shares.updateShare(ctx, id, { ...toNaming(body), shared: body.is_public })),
  'DELETE /shares/:id': ({ ctx, id }) => shares.deleteShare(ctx, id),
  'POST /shares/:id/action reset_status': ({ ctx, id, body }) => shares.resetShareStatus(ctx, id, body.status),
  'POST /shares/:id/action force_delete': ({ ctx, id }) => shares.deleteShare(ctx, id, { force: true }),

  'GET /shares/:id/instances': async ({ ctx, id }) => [await shares.getShare(ctx, id)],
  'GET /share_instances': (call) => () => shares.listShares(call.ctx, {}),
  'GET /share_instances/:id': ({ ctx, id }) => shares.getShareByInstance(ctx, id),
  'POST /share_instances/:id/action reset_status': async ({ ctx, id, body }) =>
    shares.resetShareStatus(ctx, (await shares.getShareByInstance(ctx, id)).id, body.status),
  'POST /share_instances/:id/action force_delete': async ({ ctx, id }) =>
    shares.deleteShare(ctx, (await shares.getShareByInstance(ctx, id)).id, { force: true }),
}
