import { within } from '../../../contract/manila/microversions.ts'
import type { shareRoutes, TypedShare } from '../../../contract/manila/resources/shares.ts'
import type { Context } from '../../../core/platform/context.ts'
import { isRefusal } from '../../../core/platform/errors.ts'
import type { ShareType } from '../../../core/share/model.ts'
import { manageShare, unmanageShare } from '../../../core/share/shares/manage.ts'
import { restoreShare, softDeleteShare } from '../../../core/share/shares/recycle-bin.ts'
import { extendShare, shrinkShare } from '../../../core/share/shares/resize.ts'
import { revertShare } from '../../../core/share/shares/revert.ts'
import * as shares from '../../../core/share/shares/shares.ts'
import { shareTypes } from '../../../core/share/types/types.ts'
import type { ShareView } from '../../../core/share/view.ts'
import { filtered } from '../../http/page.ts'
import type { Call, Handlers } from '../dialect.ts'
import { Fault } from '../faults.ts'
import { listedProject, queryFlag, toNaming } from '../input.ts'
import { refuseGroups, refuseHints } from '../unsupported.ts'

type Types = Map<string, ShareType | undefined>

/** A share shows the name of its type even to a project that may no longer use that type. */
async function withType(ctx: Context, share: ShareView, known: Types = new Map()): Promise<TypedShare> {
  if (!known.has(share.typeId)) known.set(share.typeId, (await shareTypes.get(ctx, share.typeId))?.data)
  return { ...share, type: known.get(share.typeId) }
}

/** A list shows either the recycle bin or all other shares. */
function ofRecycleBin({ query, version }: Call, all: AsyncIterable<ShareView>): AsyncIterable<ShareView> {
  const wanted = (within(version, { since: '2.69' }) && queryFlag(query, 'is_soft_deleted')) === true
  return filtered(all, ({ expiresAt }) => (expiresAt !== null) === wanted)
}

/** Manila refuses a new share with 413, and a larger one with 403. */
function forbidOverQuota(error: unknown): never {
  throw isRefusal(error, 'over_quota') ? new Fault(403, error.message) : error
}

function list(call: Call): () => AsyncIterable<TypedShare> {
  const { name, host, share_server_id: serverId, share_network_id: shareNetworkId } = call.query
  // Whoever asks for a server's shares wants them all, whichever project they belong to.
  const projectId = serverId ? undefined : listedProject(call)
  const scope = { projectId, name, host, serverId, shareNetworkId, includePublic: queryFlag(call.query, 'is_public') }
  return async function* () {
    const known: Types = new Map()
    const listed = ofRecycleBin(call, shares.listShares(call.ctx, scope))
    for await (const share of listed) yield await withType(call.ctx, share, known)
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
  'POST /shares/:id/action extend': ({ ctx, id, body, version }) => {
    const force = within(version, { since: '2.64' }) && body.force
    return extendShare(ctx, id, body.new_size, { force }).catch(forbidOverQuota)
  },
  'POST /shares/:id/action shrink': ({ ctx, id, body }) => shrinkShare(ctx, id, body.new_size),
  'POST /shares/:id/action revert': ({ ctx, id, body }) =>
    revertShare(ctx, id, body.snapshot_id).catch(forbidOverQuota),
  'POST /shares/:id/action soft_delete': ({ ctx, id }) => softDeleteShare(ctx, id),
  'POST /shares/:id/action restore': ({ ctx, id }) => restoreShare(ctx, id),
  'POST /shares/manage': async ({ ctx, body, version }) => {
    const share = await manageShare(ctx, {
      ...toNaming(body),
      host: body.service_host,
      path: body.export_path,
      protocol: body.protocol,
      type: body.share_type,
      shared: within(version, { since: '2.8' }) && body.is_public,
      serverId: within(version, { since: '2.49' }) ? body.share_server_id : undefined,
      options: body.driver_options,
    })
    return withType(ctx, share)
  },
  'POST /shares/:id/action unmanage': ({ ctx, id, version }) =>
    unmanageShare(ctx, id, { withServer: within(version, { since: '2.49' }) }),
  'POST /os-share-unmanage/:id/unmanage': ({ ctx, id }) => unmanageShare(ctx, id, { withServer: false }),

  'GET /shares/:id/instances': async ({ ctx, id }) => [await shares.getShare(ctx, id)],
  'GET /share_instances': (call) => () => ofRecycleBin(call, shares.listShares(call.ctx, {})),
  'GET /share_instances/:id': ({ ctx, id }) => shares.getShareByInstance(ctx, id),
  'POST /share_instances/:id/action reset_status': async ({ ctx, id, body }) =>
    shares.resetShareStatus(ctx, (await shares.getShareByInstance(ctx, id)).id, body.status),
  'POST /share_instances/:id/action force_delete': async ({ ctx, id }) =>
    shares.deleteShare(ctx, (await shares.getShareByInstance(ctx, id)).id, { force: true }),
}
