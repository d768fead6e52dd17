import * as v from 'valibot'
import { SNAPSHOT_STATUSES, type Snapshot } from '../../../core/share/model.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import { byEach, byName } from '../filters.ts'
import { forceDelete, type Listing, lists, type ManilaRoutes, resets, shows, under } from '../route.ts'
import { flag, naming, omissible } from '../values.ts'

const fields: f.Fields<Snapshot> = {
  id: f.text((snapshot) => snapshot.id),
  name: f.textOrNull((snapshot) => snapshot.name),
  description: f.textOrNull((snapshot) => snapshot.description),
  status: f.text((snapshot) => snapshot.status),
  share_id: f.text((snapshot) => snapshot.shareId),
  share_proto: f.text((snapshot) => snapshot.protocol),
  share_size: f.number((snapshot) => snapshot.size),
  size: f.number((snapshot) => snapshot.size),
  created_at: f.createdAt(),
  links: f.links(({ id }) => `snapshots/${id}`),
  provider_location: f.textOrNull((snapshot) => snapshot.providerLocation, { since: '2.12', admin: true }),
  user_id: f.text((snapshot) => snapshot.userId, { since: '2.17' }),
  project_id: f.text((snapshot) => snapshot.projectId, { since: '2.17' }),
}

/** Like a share, a snapshot is its own one instance. */
const instanceFields = {
  id: f.text((snapshot) => snapshot.instanceId),
  snapshot_id: f.text((snapshot) => snapshot.id),
  ...f.only(fields, 'status', 'share_id'),
  share_instance_id: f.text((snapshot) => snapshot.shareInstanceId),
  provider_location: f.textOrNull((snapshot) => snapshot.providerLocation),
  progress: f.text(({ status }) => (status === 'creating' ? '0%' : '100%')),
  created_at: f.createdAt(),
  updated_at: f.updatedAt(),
} satisfies f.Fields<Snapshot>

const listing: Listing<Snapshot> = {
  key: 'snapshots',
  fields,
  filters: { ...byName, ...byEach(f.only(fields, 'status', 'share_id', 'size')) },
  parameters: ['project_id'],
  sortKeys: { display_name: (snapshot) => snapshot.name, progress: instanceFields.progress },
}

const creation = under('snapshot', v.object({ ...naming, share_id: text(), force: omissible(flag) }), 422)
const one = shows('snapshot', fields, 'ShareSnapshot')
const brief = lists(listing, f.only(fields, 'id', 'name', 'links'))

const filters = byEach(f.only(instanceFields, 'snapshot_id'))
const instanceListing: Listing<Snapshot> = { key: 'snapshot_instances', fields: instanceFields, filters }
const instances = lists(instanceListing, instanceFields, 'ShareSnapshotInstance')
const briefInstances = lists(instanceListing, f.only(instanceFields, 'id', 'snapshot_id', 'status'))
const instance = shows('snapshot_instance', instanceFields, 'ShareSnapshotInstance')
const ofInstances = { since: '2.19', admin: true } as const

export const snapshotRoutes = {
  'GET /snapshots': { summary: 'List snapshots in brief', ...brief },
  'GET /snapshots/detail': { summary: 'List snapshots', ...lists(listing, fields, 'ShareSnapshot') },
  'GET /snapshots/:id': { summary: 'Show a snapshot', ...one },
  'POST /snapshots': { summary: 'Take a snapshot of a share', status: 202, ...creation, creates: true, ...one },
  'PUT /snapshots/:id': { summary: 'Change a snapshot', ...under('snapshot', v.object(naming), 422), ...one },
  'DELETE /snapshots/:id': { summary: 'Delete a snapshot', status: 202 },
  'POST /snapshots/:id/action reset_status': { ...resets(SNAPSHOT_STATUSES), renamed: true },
  'POST /snapshots/:id/action force_delete': forceDelete,
  'GET /snapshot-instances': { summary: 'List snapshot instances in brief', ...ofInstances, ...briefInstances },
  'GET /snapshot-instances/detail': { summary: 'List snapshot instances', ...ofInstances, ...instances },
  'GET /snapshot-instances/:id': { summary: 'Show a snapshot instance', ...ofInstances, ...instance },
  'POST /snapshot-instances/:id/action reset_status': { ...resets(SNAPSHOT_STATUSES), ...ofInstances },
} satisfies ManilaRoutes
