import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { derivedId } from '../../platform/store/resource.ts'
import { shareSettings } from '../settings.ts'
import type { Zone } from '../view.ts'
import { listBackends } from './backends.ts'

/** The zones of the back ends, and last the default zone, which is the scheduler's. */
export async function listZones(ctx: Context): Promise<Zone[]> {
  requireRole(ctx, 'reader', 'Listing availability zones')
  const names = (await listBackends(ctx)).map(({ zone }) => zone)
  names.push((await shareSettings.read(ctx)).storage_availability_zone)
  return [...new Set(names)].map((name) => ({ id: derivedId('share_zone', name), name, createdAt: 0 }))
}

/** The name of the zone that has this name or id. */
export async function findZone(ctx: Context, nameOrId: string): Promise<string | undefined> {
  return (await listZones(ctx)).find(({ id, name }) => name === nameOrId || id === nameOrId)?.name
}
