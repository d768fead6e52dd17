import { requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { patched } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { planShareChange } from '../counts.ts'
import { shareError } from '../errors.ts'
import type { Start } from '../jobs/jobs.ts'
import { withJobs } from '../jobs/jobs.ts'
import { rulesStatus } from '../jobs/rule-states.ts'
import { planEndOfWork } from '../jobs/share-work.ts'
import { removeShare } from '../jobs/shares.ts'
import { inScope, type Scope, viewsWithUsage } from '../listing.ts'
import { hostOf, type Metadata, type Share, type ShareStatus, shares } from '../model.ts'
import { readUsage, type Usage } from '../usage.ts'
import type { ShareView } from '../view.ts'
import { holdNoSnapshots, liveShareToChange, requireAtRest, shareToChange } from './access.ts'
import { acceptShare } from './create.ts'
import type { NewShare } from './request.ts'

export type { NewShare }

export interface ShareChange extends Partial<Pick<Share, 'name' | 'description' | 'shared'>> {
  readonly metadata?: (current: Metadata) => Metadata
}

function viewOf(share: Share, usage: Usage): ShareView {
  return { ...share, accessRulesStatus: rulesStatus(usage) }
}

/** Returns the share as it was accepted. It may be available, or in `error`, by then. */
export async function createShare(ctx: Context, input: NewShare): Promise<ShareView> {
  return { ...(await acceptShare(ctx, input)), accessRulesStatus: 'active' }
}

export async function getShare(ctx: Context, id: string): Promise<ShareView> {
  const [row, usage] = await Promise.all([visibleRow(ctx, shares, id), readUsage(ctx, id)])
  return viewOf(row.data, usage)
}

export async function getShareByInstance(ctx: Context, instanceId: string): Promise<ShareView> {
  requireRole(ctx, 'admin', 'Reading a share instance')
  const row = await shares.find(ctx, 'instance', instanceId)
  if (!row) throw notFound('share_instance', instanceId)
  return viewOf(row.data, await readUsage(ctx, row.data.id))
}

export function listShares(
  ctx: Context,
  scope: Scope & { includePublic?: boolean; serverId?: string; shareNetworkId?: string; host?: string } = {},
  walk: Walk = {},
): AsyncGenerator<ShareView> {
  const narrowing = [
    ['server', scope.serverId],
    ['network', scope.shareNetworkId],
    ['host', hostOf(scope.host)],
  ] as const
  const publicIndex = scope.includePublic ? 'shared' : undefined
  return viewsWithUsage(ctx, inScope(ctx, shares, scope, walk, { narrowing, publicIndex }), viewOf)
}

export async function updateShare(ctx: Context, id: string, { metadata, ...fields }: ShareChange): Promise<ShareView> {
  const share = await transact(ctx, async (tx) => {
    const row = await liveShareToChange(ctx, id, 'Changing a share')
    if (fields.shared && !row.data.shared) requireRole(ctx, 'admin', 'Making a share public')
    return shares.update(tx, row, patched(row.data, { ...fields, metadata: metadata?.(row.data.metadata) })).data
  })
  return viewOf(share, await readUsage(ctx, id))
}

/** By force, an admin can delete a share in any status, and it goes even if its driver fails. */
export async function deleteShare(ctx: Context, id: string, { force = false } = {}): Promise<void> {
  if (force) requireRole(ctx, 'admin', 'Deleting a share by force')
  await withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await shareToChange(ctx, id, 'Deleting a share')
      await planDelete(tx, start, row, force)
    }),
  )
}

export async function planDelete(tx: Transaction, start: Start, row: Row<Share>, force: boolean): Promise<void> {
  const { id, status } = row.data
  if (!force) requireAtRest('Share', row.data)
  if (!force && (status === 'manage_error' || status === 'unmanage_error')) {
    throw shareError('share_busy', `Share ${id} is in ${status}, so its data may be wanted. An admin can unmanage it.`)
  }
  await holdNoSnapshots(tx, row.data)
  await planEndOfWork(tx, row, { status: 'deleting' })
  start(tx, removeShare, [id], { force })
}

/** It changes only what is shown. Work that is under way goes on. */
export async function resetShareStatus(ctx: Context, id: string, status: ShareStatus): Promise<void> {
  requireRole(ctx, 'admin', 'Resetting a status')
  await transact(ctx, async (tx) => {
    const row = await shares.require(ctx, id)
    planShareChange(tx, row, { status })
  })
}
