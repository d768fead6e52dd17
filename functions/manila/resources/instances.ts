import { SHARE_STATUSES, type Snapshot } from '../../../core/share/model.ts'
import {
  deleteShare,
  getShare,
  getShareByInstance,
  listShares,
  resetShareStatus,
  type ShareView,
} from '../../../core/share/shares/shares.ts'
import { getSnapshotByInstance, listSnapshots, resetSnapshotStatus } from '../../../core/share/shares/snapshots.ts'
import { createdAt, type Fields, only, render, since, updatedAt } from '../fields.ts'
import { byEach } from '../filters.ts'
import { readStatus } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { action, type Handler, type Route, renamed, route } from '../route.ts'
import { byExportLocation } from './export-locations.ts'
import { bySoftDeletion, placementFields } from './shares.ts'
import { progress } from './snapshots.ts'

// With no replicas and no migration, a share or a snapshot has one instance: itself, under a second id.

const shareFields: Fields<ShareView> = {
  id: (share) => share.instanceId,
  share_id: (share) => share.id,
  ...placementFields,
  replica_state: since('2.11', () => null),
  share_type_id: since('2.22', (share) => share.typeId),
  cast_rules_to_readonly: since('2.30', () => false),
  updated_at: since('2.71', updatedAt),
}

const shareListing: Listing<ShareView> = {
  key: 'share_instances',
  fields: shareFields,
  filters: { ...byExportLocation, is_soft_deleted: bySoftDeletion },
}

const snapshotFields: Fields<Snapshot> = {
  id: (snapshot) => snapshot.instanceId,
  snapshot_id: (snapshot) => snapshot.id,
  status: (snapshot) => snapshot.status,
  share_id: (snapshot) => snapshot.shareId,
  share_instance_id: (snapshot) => snapshot.shareInstanceId,
  provider_location: (snapshot) => snapshot.providerLocation,
  progress,
  created_at: createdAt,
  updated_at: updatedAt,
}

const snapshotListing: Listing<Snapshot> = {
  key: 'snapshot_instances',
  fields: snapshotFields,
  filters: byEach(only(snapshotFields, 'snapshot_id')),
}

function listSnapshotsWith(shown: Fields<Snapshot>): Handler {
  return (call) => list(call, snapshotListing, () => listSnapshots(call.ctx, {}), shown)
}

const ofShares = { since: '2.3', admin: true } as const
const ofSnapshots = { since: '2.19', admin: true } as const

export const instanceRoutes: Route[] = [
  route('GET /share_instances', ofShares, (call) => list(call, shareListing, () => listShares(call.ctx, {}))),
  route('GET /shares/:id/instances', ofShares, async (call) =>
    list(call, shareListing, [await getShare(call.ctx, call.id)]),
  ),
  route('GET /share_instances/:id', ofShares, async (call) => ({
    share_instance: render(call, shareFields, await getShareByInstance(call.ctx, call.id)),
  })),
  ...renamed(
    action('share_instances', 'reset_status', { ...ofShares, status: 202 }, async (call) => {
      const status = await readStatus(call, SHARE_STATUSES)
      await resetShareStatus(call.ctx, (await getShareByInstance(call.ctx, call.id)).id, status)
    }),
  ),
  ...renamed(
    action('share_instances', 'force_delete', { ...ofShares, status: 202 }, async ({ ctx, id }) => {
      await deleteShare(ctx, (await getShareByInstance(ctx, id)).id, { force: true })
    }),
  ),

  route('GET /snapshot-instances', ofSnapshots, listSnapshotsWith(only(snapshotFields, 'id', 'snapshot_id', 'status'))),
  route('GET /snapshot-instances/detail', ofSnapshots, listSnapshotsWith(snapshotFields)),
  route('GET /snapshot-instances/:id', ofSnapshots, async (call) => ({
    snapshot_instance: render(call, snapshotFields, await getSnapshotByInstance(call.ctx, call.id)),
  })),
  action('snapshot-instances', 'reset_status', { ...ofSnapshots, status: 202 }, async (call) => {
    const status = await readStatus(call, SHARE_STATUSES)
    await resetSnapshotStatus(call.ctx, (await getSnapshotByInstance(call.ctx, call.id)).id, status)
  }),
]
