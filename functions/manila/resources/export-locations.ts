import { canSee, isAdmin } from '../../../core/platform/access.ts'
import { elevated } from '../../../core/platform/context.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import type { ExportLocation } from '../../../core/share/model.ts'
import { getShare, getShareByInstance } from '../../../core/share/shares/shares.ts'
import { getSnapshot, getSnapshotByInstance } from '../../../core/share/shares/snapshots.ts'
import { createdAt, type Fields, forAdmins, linksUnder, render, since, timestamp } from '../fields.ts'
import { equals, type Filters } from '../filters.ts'
import { type Call, type Options, type Route, route } from '../route.ts'

/** A share or a snapshot. */
interface Exported {
  readonly id: string
  readonly instanceId: string
  readonly exportLocations: readonly ExportLocation[]
}

type Shown = ExportLocation & { readonly owner: Exported }

/** Those on the admin network are for admins. The preferred ones come first. */
export function visibleLocations({ ctx }: Call, { exportLocations }: Exported): ExportLocation[] {
  const rank = ({ adminOnly, preferred }: ExportLocation): number => (adminOnly ? 2 : Number(!preferred))
  return exportLocations.filter(({ adminOnly }) => !adminOnly || isAdmin(ctx)).sort((a, b) => rank(a) - rank(b))
}

export const byExportLocation: Filters<Exported> = {
  export_location_id: since(
    '2.35',
    equals((owner: Exported, call) => visibleLocations(call, owner).map(({ id }) => id)),
  ),
  export_location_path: since(
    '2.35',
    equals((owner: Exported, call) => visibleLocations(call, owner).map(({ path }) => path)),
  ),
}

interface Kind {
  readonly key: string
  readonly fields: Fields<Shown>
}

const common: Fields<Shown> = {
  id: (location) => location.id,
  path: (location) => location.path,
  is_admin_only: forAdmins((location) => location.adminOnly),
}

const ofShare: Kind = {
  key: 'export_location',
  fields: {
    ...common,
    preferred: since('2.14', (location) => location.preferred),
    share_instance_id: forAdmins((location) => location.owner.instanceId),
  },
}

const ofSnapshot: Kind = {
  key: 'share_snapshot_export_location',
  fields: {
    ...common,
    links: (location, call) => linksUnder(`snapshots/${location.owner.id}/export-locations`)(location, call),
    share_snapshot_instance_id: forAdmins((location) => location.owner.instanceId),
  },
}

function routes(
  path: `/${string}`,
  options: Options,
  { key, fields }: Kind,
  find: (call: Call) => Promise<Exported>,
): Route[] {
  const detail: Fields<Shown> = {
    ...fields,
    created_at: createdAt,
    updated_at: ({ updatedAt }) => timestamp(updatedAt),
  }
  return [
    route(`GET ${path}`, options, async (call) => {
      const owner = await find(call)
      return { [`${key}s`]: visibleLocations(call, owner).map((one) => render(call, fields, { ...one, owner })) }
    }),
    route(`GET ${path}/:item`, options, async (call) => {
      const owner = await find(call)
      const location = owner.exportLocations.find(({ id }) => id === call.item)
      if (!location) throw notFound('export_location', call.item)
      if (!visibleLocations(call, owner).includes(location)) {
        throw refusal('forbidden', `Export location ${call.item} is on the admin network, so it needs the admin role.`)
      }
      return { [key]: render(call, detail, { ...location, owner }) }
    }),
  ]
}

/** Here alone, Manila answers for another project's share with 403 and not 404. */
async function findShare({ ctx, id }: Call): Promise<Exported> {
  const share = await getShare(elevated(ctx), id)
  if (!canSee(ctx, share)) throw refusal('forbidden', `Share ${id} belongs to another project.`)
  return share
}

export const exportLocationRoutes: Route[] = [
  ...routes('/shares/:id/export_locations', { since: '2.9' }, ofShare, findShare),
  ...routes('/share_instances/:id/export_locations', { since: '2.9', admin: true }, ofShare, ({ ctx, id }) =>
    getShareByInstance(ctx, id),
  ),
  ...routes('/snapshots/:id/export-locations', { since: '2.32' }, ofSnapshot, ({ ctx, id }) => getSnapshot(ctx, id)),
  ...routes('/snapshot-instances/:id/export-locations', { since: '2.32', admin: true }, ofSnapshot, ({ ctx, id }) =>
    getSnapshotByInstance(ctx, id),
  ),
]
