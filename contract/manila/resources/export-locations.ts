import type { ExportLocation, Share } from '../../../core/share/model.ts'
import * as f from '../fields.ts'
import { equals, type Filters } from '../filters.ts'
import { type ManilaRoutes, shows, showsAll } from '../route.ts'

/** A share or a snapshot. */
export type Exported = Pick<Share, 'id' | 'instanceId' | 'exportLocations'>

export type OwnedLocation = ExportLocation & { readonly owner: Exported }

/** Those on the admin network are for admins. The preferred ones come first. */
export function visibleLocations({ exportLocations }: Exported, { admin }: f.Viewer): ExportLocation[] {
  const rank = ({ adminOnly, preferred }: ExportLocation): number => (adminOnly ? 2 : Number(!preferred))
  return exportLocations.filter(({ adminOnly }) => !adminOnly || admin).sort((a, b) => rank(a) - rank(b))
}

export const visiblePaths = (owner: Exported, viewer: f.Viewer): string[] =>
  visibleLocations(owner, viewer).map(({ path }) => path)

export const byExportLocation: Filters<Exported> = {
  export_location_id: equals((owner, viewer) => visibleLocations(owner, viewer).map(({ id }) => id), { since: '2.35' }),
  export_location_path: equals(visiblePaths, { since: '2.35' }),
}

export const locationFields = {
  id: f.text((location) => location.id),
  path: f.text((location) => location.path),
  is_admin_only: f.flag((location) => location.adminOnly, { admin: true }),
  preferred: f.flag((location) => location.preferred, { since: '2.14' }),
  share_instance_id: f.text((location) => location.owner.instanceId, { admin: true }),
} satisfies f.Fields<OwnedLocation>

const snapshotFields: f.Fields<OwnedLocation> = {
  ...f.only(locationFields, 'id', 'path', 'is_admin_only'),
  links: f.links(({ id, owner }) => `snapshots/${owner.id}/export-locations/${id}`),
  share_snapshot_instance_id: locationFields.share_instance_id,
}

const times = { created_at: f.createdAt(), updated_at: f.time((location: OwnedLocation) => location.updatedAt) }
const list = { summary: 'List its export locations' }
const show = { summary: 'Show one of its export locations' }
const ofShare = { ...list, ...showsAll('export_locations', locationFields) }
const oneOfShare = { ...show, ...shows('export_location', { ...locationFields, ...times }, 'ShareExportLocation') }
const ofSnapshot = { ...list, ...showsAll('share_snapshot_export_locations', snapshotFields) }
const oneOfSnapshot = { ...show, ...shows('share_snapshot_export_location', { ...snapshotFields, ...times }) }

export const exportLocationRoutes = {
  'GET /shares/:id/export_locations': { ...ofShare, since: '2.9' },
  'GET /shares/:id/export_locations/:item': { ...oneOfShare, since: '2.9' },
  'GET /share_instances/:id/export_locations': { ...ofShare, since: '2.9', admin: true },
  'GET /share_instances/:id/export_locations/:item': { ...oneOfShare, since: '2.9', admin: true },
  'GET /snapshots/:id/export-locations': { ...ofSnapshot, since: '2.32' },
  'GET /snapshots/:id/export-locations/:item': { ...oneOfSnapshot, since: '2.32' },
  'GET /snapshot-instances/:id/export-locations': { ...ofSnapshot, since: '2.32', admin: true },
  'GET /snapshot-instances/:id/export-locations/:item': { ...oneOfSnapshot, since: '2.32', admin: true },
} satisfies ManilaRoutes
