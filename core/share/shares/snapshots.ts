import { requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import { derivedId, newResource, patched } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { transact } from '../../platform/store/transaction.ts'
import { snapshotTally } from '../counts.ts'
import { shareError } from '../errors.ts'
import { callForShare } from '../jobs/driver-calls.ts'
import { withSnapshotUpdate } from '../jobs/export-locations.ts'
import { defineJob, withJobs } from '../jobs/jobs.ts'
import { dropRules } from '../jobs/rule-states.ts'
import { recordFailure } from '../jobs/shares.ts'
import { inScope, type Scope } from '../listing.ts'
import { holdRulesOf } from '../members.ts'
import type { SnapshotStatus } from '../model.ts'
import { type Snapshot, shares, snapshots } from '../model.ts'
import { holdQuota } from '../quotas/limits.ts'
import { dropUsage, holdUsage, recount } from '../usage.ts'
import { holdForWork, liveShareToChange, requireAtRest, requireAvailable, stateOf } from './access.ts'

export type SnapshotChange = Partial<Pick<Snapshot, 'name' | 'description'>>

export interface NewSnapshot extends SnapshotChange {
  readonly shareId: string
  /** Also of a share in `error`. */
  readonly force?: boolean
}

/** Returns the snapshot as it was accepted. */
export function createSnapshot(ctx: Context, input: NewSnapshot): Promise<Snapshot> {
  const id = ctx.random.uuid()
  return withJobs(ctx, (start) =>
    createOnce(ctx, snapshots, async (tx) => {
      const row = await liveShareToChange(ctx, input.shareId, 'Taking a snapshot')
      const share = row.data
      if (!share.snapshotSupport) {
        throw shareError('snapshots_unsupported', `Share ${share.id} is of a type without snapshot_support.`)
      }
      if (!input.force || stateOf(share) !== 'error') requireAvailable('Share', share)
      await holdForWork(tx, row)
      const snapshot: Snapshot = {
        ...newResource(ctx, id),
        instanceId: derivedId('instance', id),
        projectId: share.projectId,
        userId: ctx.caller.userId,
        name: input.name ?? null,
        description: input.description ?? null,
        shareId: share.id,
        shareInstanceId: share.instanceId,
        protocol: share.protocol,
        size: share.size,
        typeId: share.typeId,
        charged: true,
        status: 'creating',
        providerLocation: null,
        exportLocations: [],
      }
      await holdQuota(tx, snapshot, { snapshots: 1, snapshotGigabytes: snapshot.size })
      recount(tx, [], snapshotTally(snapshot))
      start(tx, takeSnapshot, [id], {})
      return snapshots.insert(tx, snapshot).data
    }),
  )
}

export async function getSnapshot(ctx: Context, id: string): Promise<Snapshot> {
  return (await visibleRow(ctx, snapshots, id)).data
}

export async function getSnapshotByInstance(ctx: Context, instanceId: string): Promise<Snapshot> {
  requireRole(ctx, 'admin', 'Reading a snapshot instance')
  const row = await snapshots.find(ctx, 'instance', instanceId)
  if (!row) throw notFound('share_snapshot_instance', instanceId)
  return row.data
}

export function listSnapshots(
  ctx: Context,
  scope: Scope & { shareId?: string } = {},
  walk: Walk = {},
): AsyncGenerator<Snapshot> {
  return inScope(ctx, snapshots, scope, walk, { narrowing: [['share', scope.shareId]] })
}

export function updateSnapshot(ctx: Context, id: string, { name, description }: SnapshotChange): Promise<Snapshot> {
  return transact(ctx, async (tx) => {
    const row = await visibleRow(ctx, snapshots, id)
    requireOwner(ctx, row.data, 'Changing a snapshot')
    return snapshots.update(tx, row, patched(row.data, { name, description })).data
  })
}

export async function deleteSnapshot(ctx: Context, id: string, { force = false } = {}): Promise<void> {
  if (force) requireRole(ctx, 'admin', 'Deleting a snapshot by force')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await visibleRow(ctx, snapshots, id)
      requireOwner(ctx, row.data, 'Deleting a snapshot')
      if (!force) requireAtRest('Snapshot', row.data)
      if ((await holdUsage(tx, id)).clones > 0) {
        throw shareError('snapshot_in_use', `A share is being made from snapshot ${id}. Wait until that is over.`)
      }
      snapshots.update(tx, row, { ...row.data, status: 'deleting' })
      start(tx, removeSnapshot, [id], { force })
    }),
  )
}

export async function resetSnapshotStatus(ctx: Context, id: string, status: SnapshotStatus): Promise<void> {
  requireRole(ctx, 'admin', 'Resetting a status')
  await transact(ctx, async (tx) => {
    const row = await snapshots.require(ctx, id)
    snapshots.update(tx, row, { ...row.data, status })
  })
}

export const takeSnapshot = defineJob('share_snapshot.create', {
  async run(ctx, job) {
    const snapshot = (await snapshots.get(ctx, job.subject))?.data
    if (snapshot?.status !== 'creating') return
    const share = (await shares.require(ctx, snapshot.shareId)).data
    const update = await callForShare(ctx, job, share, (driver, call) => driver.createSnapshot?.(call, share, snapshot))
    if (!update) throw shareError('driver_failed', `The back end cannot take a snapshot of share ${share.id}.`)
    await transact(ctx, async (tx) => {
      const row = await snapshots.get(ctx, snapshot.id)
      if (row?.data.status !== 'creating') return
      snapshots.update(tx, row, { ...withSnapshotUpdate(ctx, row.data, update), status: 'available' })
    })
  },
  fail: (ctx, { subject }, detail) =>
    recordFailure(ctx, 'snapshot', subject, { action: 'create', cause: 'driver_failed', detail }),
})

export const removeSnapshot = defineJob<{ readonly force: boolean }>('share_snapshot.delete', {
  async run(ctx, job) {
    const snapshot = (await snapshots.get(ctx, job.subject))?.data
    if (snapshot?.status !== 'deleting') return
    const share = (await shares.require(ctx, snapshot.shareId)).data
    await callForShare(ctx, job, share, (driver, call) => driver.deleteSnapshot?.(call, share, snapshot))
    await removeRecord(ctx, snapshot.id)
  },
  fail: (ctx, { subject, input }, detail) =>
    input.force
      ? removeRecord(ctx, subject)
      : recordFailure(ctx, 'snapshot', subject, { action: 'delete', cause: 'driver_failed', detail }),
})

function removeRecord(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await snapshots.get(ctx, id)
    if (!row) return
    const { shareId } = row.data
    const rules = (await holdRulesOf(tx, shareId)).filter(({ snapshotId }) => snapshotId === id)
    if (rules.length > 0) {
      // They may be too many for this transaction. Dropping them is repeatable, so it is safe in a plan.
      await dropRules(ctx, rules)
      throw new Retry('the snapshot still had access rules')
    }
    snapshots.remove(tx, row)
    recount(tx, snapshotTally(row.data), [])
    dropUsage(tx, id)
  })
}
