import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import type { Context } from '../../../core/platform/context.ts'
import { SHARE_STATUSES } from '../../../core/share/model.ts'
import {
  createShare,
  deleteShare,
  getShare,
  listShares,
  resetShareStatus,
  type ShareView,
  updateShare,
} from '../../../core/share/shares/shares.ts'
import { type ShareType, shareTypes } from '../../../core/share/types/types.ts'
import { createdAt, type Fields, forAdmins, linksUnder, only, render, since, until } from '../fields.ts'
import { byEach, byName, equals, type Filter, hasPairs, listedProject, refusedToMembers } from '../filters.ts'
import { flag, integer, naming, omissible, queryFlag, readStatus, readWrapped, reference, toNaming } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { within } from '../microversions.ts'
import { action, type Call, type Handler, type Route, renamed, route } from '../route.ts'
import { refuseGroups, refuseHints } from '../unsupported.ts'
import { byExportLocation, visibleLocations } from './export-locations.ts'
import { wholeMetadata } from './metadata.ts'
import { bySpecs } from './share-types.ts'

type Shown = ShareView & { readonly type: ShareType | undefined }

/** What a share and its instance both show. */
export const placementFields: Fields<ShareView> = {
  status: (share) => share.status,
  availability_zone: (share) => share.zone,
  created_at: createdAt,
  share_network_id: (share) => share.shareNetworkId,
  host: forAdmins((share) => share.host ?? ''),
  share_server_id: forAdmins((share) => share.serverId),
  export_location: until('2.8', (share, call) => visibleLocations(call, share)[0]?.path ?? null),
  export_locations: until('2.8', (share, call) => visibleLocations(call, share).map(({ path }) => path)),
  access_rules_status: since('2.10', ({ accessRulesStatus: status }, { version }) =>
    status === 'syncing' && within(version, { until: '2.27' }) ? 'out_of_sync' : status,
  ),
  progress: since('2.54', (share) => (share.exportLocations.length > 0 ? '100%' : null)),
}

const typeName = (share: Shown): string => share.type?.name ?? share.typeId

const fields: Fields<Shown> = {
  id: (share) => share.id,
  name: (share) => share.name,
  description: (share) => share.description,
  project_id: (share) => share.projectId,
  size: (share) => share.size,
  share_proto: (share) => share.protocol,
  metadata: (share) => share.metadata,
  is_public: (share) => share.shared,
  snapshot_id: () => null,
  share_type: (share, { version }) => (within(version, { since: '2.6' }) ? share.typeId : typeName(share)),
  volume_type: typeName,
  links: linksUnder('shares'),
  ...placementFields,
  snapshot_support: since('2.2', (share) => share.snapshotSupport),
  task_state: since('2.5', () => null),
  share_type_name: since('2.6', typeName),
  replication_type: since('2.11', () => null),
  has_replicas: since('2.11', () => false),
  user_id: since('2.16', (share) => share.userId),
  create_share_from_snapshot_support: since('2.24', () => false),
  revert_to_snapshot_support: since('2.27', () => false),
  share_group_id: since('2.31', () => null),
  source_share_group_snapshot_member_id: since('2.31', () => null),
  mount_snapshot_support: since('2.32', (share) => share.mountSnapshotSupport),
  is_soft_deleted: since('2.69', () => false),
  scheduled_to_be_deleted_at: since('2.69', () => null),
}

/** There is no recycle bin. Clients add its list to that of live shares, so it must be empty. */
export const bySoftDeletion: Filter<unknown> = since('2.69', (_, { query }) => {
  const deleted = queryFlag(query, 'is_soft_deleted')
  return () => !deleted
})

const listing: Listing<Shown> = {
  key: 'shares',
  fields,
  filters: {
    ...byName,
    ...byExportLocation,
    ...byEach(only(fields, 'status', 'snapshot_id', 'share_network_id', 'share_group_id')),
    project_id: forAdmins(equals((share) => share.projectId)),
    share_type_id: equals((share) => share.typeId),
    share_server_id: refusedToMembers(
      'share_server_id',
      equals((share) => share.serverId),
    ),
    host: refusedToMembers(
      'host',
      equals(({ host }) => [host, host?.split('#')[0], host?.split('@')[0]]),
    ),
    metadata: hasPairs((share) => share.metadata),
    extra_specs: (dictionary, call) => {
      const passes = bySpecs(dictionary, call)
      return ({ type }) => type !== undefined && passes?.(type) === true
    },
    is_soft_deleted: bySoftDeletion,
  },
  sortKeys: {
    display_name: (share) => share.name,
    updated_at: (share) => share.updatedAt,
    share_type_id: (share) => share.typeId,
    availability_zone_id: (share) => share.zone,
  },
}

/** A share shows the name of its type even to a project that may no longer use that type. */
async function* withTypes(ctx: Context, shares: AsyncIterable<ShareView>): AsyncGenerator<Shown> {
  const types = new Map<string, ShareType | undefined>()
  for await (const share of shares) {
    if (!types.has(share.typeId)) types.set(share.typeId, (await shareTypes.get(ctx, share.typeId))?.data)
    yield { ...share, type: types.get(share.typeId) }
  }
}

async function show(call: Call, share: ShareView): Promise<object> {
  return { share: render(call, fields, { ...share, type: (await shareTypes.get(call.ctx, share.typeId))?.data }) }
}

function listWith(shown: Fields<Shown>): Handler {
  return async (call) => {
    // Whoever asks for a server's shares wants them all, whichever project they belong to.
    const { name, host, share_server_id: serverId, share_network_id: shareNetworkId } = call.query
    const projectId = serverId ? undefined : listedProject(call)
    const scope = { projectId, name, host, serverId, shareNetworkId, includePublic: queryFlag(call.query, 'is_public') }
    return list(call, listing, () => withTypes(call.ctx, listShares(call.ctx, scope)), shown)
  }
}

const change = v.object({ ...naming, is_public: omissible(flag) })

const creation = v.object({
  ...change.entries,
  share_proto: text(),
  size: integer(1, 2 ** 31 - 1),
  metadata: omissible(wholeMetadata),
  share_type: reference,
  volume_type: reference,
  share_network_id: reference,
  availability_zone: reference,
  snapshot_id: reference,
  share_group_id: reference,
  scheduler_hints: v.nullish(v.record(v.string(), v.unknown())),
})

async function create(call: Call): Promise<object> {
  const sent = await readWrapped(call, 'share', creation, 422)
  if (sent.share_group_id) refuseGroups(call)
  if (Object.values(sent.scheduler_hints ?? {}).some(Boolean)) refuseHints(call)
  const share = await createShare(call.ctx, {
    ...toNaming(sent),
    protocol: sent.share_proto,
    size: sent.size,
    metadata: sent.metadata,
    shared: sent.is_public,
    type: sent.share_type ?? sent.volume_type,
    shareNetworkId: sent.share_network_id,
    zone: sent.availability_zone,
    snapshotId: sent.snapshot_id,
  })
  return show(call, share)
}

export const shareRoutes: Route[] = [
  route('GET /shares', {}, listWith(only(fields, 'id', 'name', 'links'))),
  route('GET /shares/detail', {}, listWith(fields)),
  route('GET /shares/:id', {}, async (call) => show(call, await getShare(call.ctx, call.id))),
  route('POST /shares', {}, create),
  route('PUT /shares/:id', {}, async (call) => {
    const sent = await readWrapped(call, 'share', change, 422)
    return show(call, await updateShare(call.ctx, call.id, { ...toNaming(sent), shared: sent.is_public }))
  }),
  route('DELETE /shares/:id', { status: 202 }, async ({ ctx, id }) => {
    await deleteShare(ctx, id)
  }),
  ...renamed(
    action('shares', 'reset_status', { status: 202, admin: true }, async (call) => {
      await resetShareStatus(call.ctx, call.id, await readStatus(call, SHARE_STATUSES))
    }),
  ),
  ...renamed(
    action('shares', 'force_delete', { status: 202, admin: true }, async ({ ctx, id }) => {
      await deleteShare(ctx, id, { force: true })
    }),
  ),
]
