import type { Context } from '../../platform/context.ts'
import { derivedId } from '../../platform/store/resource.ts'
import type { Export, ShareUpdate, SnapshotUpdate } from '../backends/drivers/driver.ts'
import type { ExportLocation, Share, Snapshot } from '../model.ts'

/** Applies a driver's result to a share. */
export function withShareUpdate(ctx: Context, share: Share, update: ShareUpdate = {}): Share {
  const host = update.poolName && share.host ? `${share.host.split('#')[0]}#${update.poolName}` : share.host
  const providerLocation = update.providerLocation ?? share.providerLocation
  return { ...share, host, providerLocation, exportLocations: merged(ctx, share, update.exportLocations) }
}

export function withSnapshotUpdate(ctx: Context, snapshot: Snapshot, update: SnapshotUpdate = {}): Snapshot {
  const providerLocation = update.providerLocation ?? snapshot.providerLocation
  return { ...snapshot, providerLocation, exportLocations: merged(ctx, snapshot, update.exportLocations) }
}

/** A path that stays keeps its id and its times. */
function merged(ctx: Context, owner: Share | Snapshot, exports?: readonly Export[]): readonly ExportLocation[] {
  if (!exports) return owner.exportLocations
  const now = ctx.clock.now()
  const distinct = new Map(exports.map((each) => [each.path, each]))
  return [...distinct.values()].map(({ path, adminOnly = false, preferred = false }) => {
    const old = owner.exportLocations.find((location) => location.path === path)
    if (old?.adminOnly === adminOnly && old.preferred === preferred) return old
    const createdAt = old?.createdAt ?? now
    return { id: derivedId(owner.id, path), path, adminOnly, preferred, createdAt, updatedAt: now }
  })
}
