import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import { SHARE_STATUSES, type Snapshot } from '../../../core/share/model.ts'
import {
  createSnapshot,
  deleteSnapshot,
  getSnapshot,
  listSnapshots,
  resetSnapshotStatus,
  updateSnapshot,
} from '../../../core/share/shares/snapshots.ts'
import { createdAt, type Fields, forAdmins, linksUnder, only, render, since } from '../fields.ts'
import { byEach, byName, listedProject } from '../filters.ts'
import { flag, naming, omissible, readStatus, readWrapped, toNaming } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { action, type Call, type Handler, type Route, renamed, route } from '../route.ts'

const fields: Fields<Snapshot> = {
  id: (snapshot) => snapshot.id,
  name: (snapshot) => snapshot.name,
  description: (snapshot) => snapshot.description,
  status: (snapshot) => snapshot.status,
  share_id: (snapshot) => snapshot.shareId,
  share_proto: (snapshot) => snapshot.protocol,
  share_size: (snapshot) => snapshot.size,
  size: (snapshot) => snapshot.size,
  created_at: createdAt,
  links: linksUnder('snapshots'),
  provider_location: since(
    '2.12',
    forAdmins((snapshot) => snapshot.providerLocation),
  ),
  user_id: since('2.17', (snapshot) => snapshot.userId),
  project_id: since('2.17', (snapshot) => snapshot.projectId),
}

export const progress = ({ status }: Snapshot): string => (status === 'creating' ? '0%' : '100%')

const listing: Listing<Snapshot> = {
  key: 'snapshots',
  fields,
  filters: { ...byName, ...byEach(only(fields, 'status', 'share_id', 'size')) },
  sortKeys: { display_name: (snapshot) => snapshot.name, progress },
}

function listWith(shown: Fields<Snapshot>): Handler {
  return (call) => {
    const scope = { projectId: listedProject(call), name: call.query.name, shareId: call.query.share_id }
    return list(call, listing, () => listSnapshots(call.ctx, scope), shown)
  }
}

function show(call: Call, snapshot: Snapshot): object {
  return { snapshot: render(call, fields, snapshot) }
}

const change = v.object(naming)
const creation = v.object({ ...naming, share_id: text(), force: omissible(flag) })

export const snapshotRoutes: Route[] = [
  route('GET /snapshots', {}, listWith(only(fields, 'id', 'name', 'links'))),
  route('GET /snapshots/detail', {}, listWith(fields)),
  route('GET /snapshots/:id', {}, async (call) => show(call, await getSnapshot(call.ctx, call.id))),
  route('POST /snapshots', { status: 202 }, async (call) => {
    const sent = await readWrapped(call, 'snapshot', creation, 422)
    return show(call, await createSnapshot(call.ctx, { ...toNaming(sent), shareId: sent.share_id, force: sent.force }))
  }),
  route('PUT /snapshots/:id', {}, async (call) => {
    const sent = await readWrapped(call, 'snapshot', change, 422)
    return show(call, await updateSnapshot(call.ctx, call.id, toNaming(sent)))
  }),
  route('DELETE /snapshots/:id', { status: 202 }, async ({ ctx, id }) => {
    await deleteSnapshot(ctx, id)
  }),
  ...renamed(
    action('snapshots', 'reset_status', { status: 202, admin: true }, async (call) => {
      await resetSnapshotStatus(call.ctx, call.id, await readStatus(call, SHARE_STATUSES))
    }),
  ),
  ...renamed(
    action('snapshots', 'force_delete', { status: 202, admin: true }, async ({ ctx, id }) => {
      await deleteSnapshot(ctx, id, { force: true })
    }),
  ),
]
