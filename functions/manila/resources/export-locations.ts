import * as contract from '../../../contract/manila/resources/export-locations.ts'
import { canSee } from '../../../core/platform/access.ts'
import { type Context, elevated } from '../../../core/platform/context.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import { getShare, getShareByInstance } from '../../../core/share/shares/shares.ts'
import { getSnapshot, getSnapshotByInstance } from '../../../core/share/shares/snapshots.ts'
import type { Call, Handlers } from '../dialect.ts'

type Find = (ctx: Context, id: string) => Promise<contract.Exported>

async function all(call: Call, find: Find): Promise<contract.OwnedLocation[]> {
  const owner = await find(call.ctx, call.id)
  return contract.visibleLocations(owner, call).map((location) => ({ ...location, owner }))
}

async function one({ ctx, id, item, admin }: Call, find: Find): Promise<contract.OwnedLocation> {
  const owner = await find(ctx, id)
  const location = owner.exportLocations.find((each) => each.id === item)
  if (!location) throw notFound('export_location', item)
  if (admin || !location.adminOnly) return { ...location, owner }
  throw refusal('forbidden', `Export location ${item} is on the admin network, so it needs the admin role.`)
}

/** Here alone, Manila answers for another project's share with 403 and not 404. */
const findShare: Find = async (ctx, id) => {
  const share = await getShare(elevated(ctx), id)
  if (!canSee(ctx, share)) throw refusal('forbidden', `Share ${id} belongs to another project.`)
  return share
}

export const exportLocationHandlers: Handlers<typeof contract.exportLocationRoutes> = {
  'GET /shares/:id/export_locations': (call) => all(call, findShare),
  'GET /shares/:id/export_locations/:item': (call) => one(call, findShare),
  'GET /share_instances/:id/export_locations': (call) => all(call, getShareByInstance),
  'GET /share_instances/:id/export_locations/:item': (call) => one(call, getShareByInstance),
  'GET /snapshots/:id/export-locations': (call) => all(call, getSnapshot),
  'GET /snapshots/:id/export-locations/:item': (call) => one(call, getSnapshot),
  'GET /snapshot-instances/:id/export-locations': (call) => all(call, getSnapshotByInstance),
  'GET /snapshot-instances/:id/export-locations/:item': (call) => one(call, getSnapshotByInstance),
}
