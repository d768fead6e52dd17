import type { snapshotRoutes } from '../../../contract/manila/resources/snapshots.ts'
import * as snapshots from '../../../core/share/shares/snapshots.ts'
import type { Handlers } from '../dialect.ts'
import { listedProject, toNaming } from '../input.ts'

const list: Handlers<typeof snapshotRoutes>['GET /snapshots'] = (call) => {
  const scope = { projectId: listedProject(call), name: call.query.name, shareId: call.query.share_id }
  return () => snapshots.listSnapshots(call.ctx, scope)
}

export const snapshotHandlers: Handlers<typeof snapshotRoutes> = {
  'GET /snapshots': list,
  'GET /snapshots/detail': list,
  'GET /snapshots/:id': ({ ctx, id }) => snapshots.getSnapshot(ctx, id),
  'POST /snapshots': ({ ctx, body }) =>
    snapshots.createSnapshot(ctx, { ...toNaming(body), shareId: body.share_id, force: body.force }),
  'PUT /snapshots/:id': ({ ctx, id, body }) => snapshots.updateSnapshot(ctx, id, toNaming(body)),
  'DELETE /snapshots/:id': ({ ctx, id }) => snapshots.deleteSnapshot(ctx, id),
  'POST /snapshots/:id/action reset_status': ({ ctx, id, body }) => snapshots.resetSnapshotStatus(ctx, id, body.status),
  'POST /snapshots/:id/action force_delete': ({ ctx, id }) => snapshots.deleteSnapshot(ctx, id, { force: true }),

  'GET /snapshot-instances': (call) => () => snapshots.listSnapshots(call.ctx, {}),
  'GET /snapshot-instances/detail': (call) => () => snapshots.listSnapshots(call.ctx, {}),
  'GET /snapshot-instances/:id': ({ ctx, id }) => snapshots.getSnapshotByInstance(ctx, id),
  'POST /snapshot-instances/:id/action reset_status': async ({ ctx, id, body }) =>
    snapshots.resetSnapshotStatus(ctx, (await snapshots.getSnapshotByInstance(ctx, id)).id, body.status),
}
