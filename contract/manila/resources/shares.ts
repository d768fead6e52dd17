import * as v from 'valibot'
import { SHARE_STATUSES, type ShareType } from '../../../core/share/model.ts'
import type { ShareView } from '../../../core/share/view.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import { byEach, byMetadata, byName, equals, refusedToMembers } from '../filters.ts'
import { within } from '../microversions.ts'
import { forceDelete, type Listing, lists, type ManilaRoutes, resets, shows, under } from '../route.ts'
import { flag, integer, naming, omissible, reference, wholeMetadata } from '../values.ts'
import { byExportLocation, visiblePaths } from './export-locations.ts'
import { bySpecs } from './share-types.ts'

export type TypedShare = ShareView & { readonly type: ShareType | undefined }

const typeName = (share: TypedShare): string => share.type?.name ?? share.typeId
const rulesStatus = ({ accessRulesStatus: status }: ShareView, { version }: f.Viewer): string =>
  status === 'syncing' && within(version, { until: '2.27' }) ? 'out_of_sync' : status

/** What a share and its instance both show. */
const placementFields = {
  status: f.text((share) => share.status),
  availability_zone: f.textOrNull((share) => share.zone),
  created_at: f.createdAt(),
  share_network_id: f.textOrNull((share) => share.shareNetworkId),
  host: f.text((share) => share.host ?? '', { admin: true }),
  share_server_id: f.textOrNull((share) => share.serverId, { admin: true }),
  export_location: f.textOrNull((share, viewer) => visiblePaths(share, viewer)[0] ?? null, { until: '2.8' }),
  export_locations: f.texts(visiblePaths, { until: '2.8' }),
  access_rules_status: f.text(rulesStatus, { since: '2.10' }),
  progress: f.textOrNull((share) => (share.exportLocations.length > 0 ? '100%' : null), { since: '2.54' }),
} satisfies f.Fields<ShareView>

export const shareFields = {
  id: f.text((share) => share.id),
  name: f.textOrNull((share) => share.name),
  description: f.textOrNull((share) => share.description),
  project_id: f.text((share) => share.projectId),
  size: f.number((share) => share.size),
  share_proto: f.text((share) => share.protocol),
  metadata: f.pairs((share) => share.metadata),
  is_public: f.flag((share) => share.shared),
  snapshot_id: f.textOrNull((share) => share.snapshotId),
  share_type: f.text((share, { version }) => (within(version, { since: '2.6' }) ? share.typeId : typeName(share))),
  volume_type: f.text(typeName),
  links: f.links(({ id }) => `shares/${id}`),
  ...placementFields,
  snapshot_support: f.flag((share) => share.snapshotSupport, { since: '2.2' }),
  task_state: f.alwaysNull({ since: '2.5' }),
  share_type_name: f.text(typeName, { since: '2.6' }),
  replication_type: f.alwaysNull({ since: '2.11' }),
  has_replicas: f.flag(() => false, { since: '2.11' }),
  user_id: f.text((share) => share.userId, { since: '2.16' }),
  create_share_from_snapshot_support: f.flag((share) => share.cloneSupport, { since: '2.24' }),
  revert_to_snapshot_support: f.flag((share) => share.revertSupport, { since: '2.27' }),
  share_group_id: f.alwaysNull({ since: '2.31' }),
  source_share_group_snapshot_member_id: f.alwaysNull({ since: '2.31' }),
  mount_snapshot_support: f.flag((share) => share.mountSnapshotSupport, { since: '2.32' }),
  is_soft_deleted: f.flag((share) => share.expiresAt !== null, { since: '2.69' }),
  scheduled_to_be_deleted_at: f.time((share: TypedShare) => share.expiresAt, { since: '2.69' }),
} satisfies f.Fields<TypedShare>

/** With no replicas and no migration, a share has one instance: itself, under a second id. */
const instanceFields: f.Fields<ShareView> = {
  id: f.text((share) => share.instanceId),
  share_id: f.text((share) => share.id),
  ...placementFields,
  replica_state: f.alwaysNull({ since: '2.11' }),
  share_type_id: f.text((share) => share.typeId, { since: '2.22' }),
  cast_rules_to_readonly: f.flag(() => false, { since: '2.30' }),
  updated_at: f.updatedAt({ since: '2.71' }),
}

const listing: Listing<TypedShare> = {
  key: 'shares',
  fields: shareFields,
  filters: {
    ...byName,
    ...byExportLocation,
    ...byEach<TypedShare>(f.only(shareFields, 'status', 'snapshot_id', 'share_network_id', 'share_group_id')),
    project_id: equals((share) => share.projectId, { admin: true }),
    share_type_id: equals((share) => share.typeId),
    share_server_id: refusedToMembers('share_server_id', (share) => share.serverId),
    host: refusedToMembers('host', ({ host }) => [host, host?.split('#')[0], host?.split('@')[0]]),
    metadata: byMetadata,
    extra_specs: (dictionary, viewer) => {
      const passes = bySpecs(dictionary, viewer)
      return ({ type }) => type !== undefined && passes?.(type) === true
    },
  },
  parameters: ['is_public', 'is_soft_deleted'],
  sortKeys: {
    display_name: (share) => share.name,
    updated_at: (share) => share.updatedAt,
    share_type_id: (share) => share.typeId,
    availability_zone_id: (share) => share.zone,
  },
}

const change = v.object({ ...naming, is_public: omissible(flag) })

const size = integer(1, 2 ** 31 - 1)

const creation = v.object({
  ...change.entries,
  share_proto: text(),
  size: omissible(size),
  metadata: omissible(wholeMetadata),
  share_type: reference,
  volume_type: reference,
  share_network_id: reference,
  availability_zone: reference,
  snapshot_id: reference,
  share_group_id: reference,
  scheduler_hints: v.nullish(v.record(v.string(), v.unknown())),
})

const managing = v.object({
  ...change.entries,
  service_host: v.pipe(text(), v.nonEmpty('must not be empty')),
  protocol: v.pipe(text(), v.nonEmpty('must not be empty')),
  // Clients also pass on one of the export locations that they were shown.
  export_path: v.pipe(
    v.union([v.string(), v.object({ path: v.string() })], 'must be a path'),
    v.transform((given) => (typeof given === 'string' ? given : given.path)),
    text(2000),
    v.nonEmpty('must not be empty'),
  ),
  share_type: reference,
  share_server_id: reference,
  driver_options: omissible(wholeMetadata),
})

const one = shows('share', listing.fields, 'Share')
const ofInstances = { key: 'share_instances', filters: byExportLocation, parameters: ['is_soft_deleted'] }
const instances = lists({ ...ofInstances, fields: instanceFields }, instanceFields, 'ShareInstance')
const instance = shows('share_instance', instanceFields, 'ShareInstance')

const unmanage = { summary: 'Forget it, and leave its data', status: 202, admin: true } as const

export const shareRoutes = {
  'GET /shares': { summary: 'List shares in brief', ...lists(listing, f.only(shareFields, 'id', 'name', 'links')) },
  'GET /shares/detail': { summary: 'List shares', ...lists(listing, shareFields, 'Share') },
  'GET /shares/:id': { summary: 'Show a share', ...one },
  'POST /shares': { summary: 'Create a share', ...under('share', creation, 422), creates: true, ...one },
  'PUT /shares/:id': { summary: 'Change a share', ...under('share', change, 422), ...one },
  'DELETE /shares/:id': { summary: 'Delete a share', status: 202 },
  'POST /shares/:id/action reset_status': { ...resets(SHARE_STATUSES), renamed: true },
  'POST /shares/:id/action force_delete': forceDelete,
  'POST /shares/:id/action extend': {
    summary: 'Make it larger',
    takes: v.object({ new_size: size, force: omissible(flag) }),
    status: 202,
    renamed: true,
  },
  'POST /shares/:id/action shrink': {
    summary: 'Make it smaller',
    takes: v.object({ new_size: size }),
    status: 202,
    renamed: true,
  },
  'POST /shares/:id/action revert': {
    summary: 'Revert it to its latest snapshot',
    takes: v.object({ snapshot_id: text() }),
    status: 202,
    since: '2.27',
  },
  'POST /shares/:id/action soft_delete': { summary: 'Put it in the recycle bin', status: 202, since: '2.69' },
  'POST /shares/:id/action restore': { summary: 'Take it out of the recycle bin', status: 202, since: '2.69' },
  'POST /shares/manage': {
    summary: 'Make a share of storage that exists',
    ...under('share', managing, 422),
    creates: true,
    admin: true,
    renamed: '/os-share-manage',
    ...one,
  },
  'POST /shares/:id/action unmanage': { ...unmanage, since: '2.7' },
  'POST /os-share-unmanage/:id/unmanage': { ...unmanage, until: '2.6' },
  'GET /shares/:id/instances': { summary: "List a share's one instance", since: '2.3', admin: true, ...instances },
  'GET /share_instances': { summary: 'List share instances', since: '2.3', admin: true, ...instances },
  'GET /share_instances/:id': { summary: 'Show a share instance', since: '2.3', admin: true, ...instance },
  'POST /share_instances/:id/action reset_status': { ...resets(SHARE_STATUSES), since: '2.3', renamed: true },
  'POST /share_instances/:id/action force_delete': { ...forceDelete, since: '2.3' },
} satisfies ManilaRoutes
