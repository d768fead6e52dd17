import * as v from 'valibot'
import { SERVER_STATUSES } from '../../../core/share/model.ts'
import type { ListedServer, ShareServerView } from '../../../core/share/view.ts'
import * as f from '../fields.ts'
import { byEach, equals } from '../filters.ts'
import { lists, type ManilaRoutes, resets, shows } from '../route.ts'

export const serverFields = {
  id: f.text((server) => server.id),
  project_id: f.text((server) => server.projectId),
  status: f.text((server) => server.status),
  host: f.text((server) => server.host),
  share_network_id: f.text((server) => server.shareNetworkId),
  share_network_name: f.text((server) => server.shareNetworkName || server.shareNetworkId),
  updated_at: f.updatedAt(),
  is_auto_deletable: f.flag((server) => server.autoDeletable ?? true, { since: '2.49' }),
  identifier: f.textOrNull((server) => server.identifier, { since: '2.49' }),
  share_network_subnet_id: f.textOrNull((server) => server.shareSubnetIds[0] ?? null, { since: '2.51', until: '2.69' }),
  task_state: f.alwaysNull({ since: '2.57' }),
  source_share_server_id: f.alwaysNull({ since: '2.57' }),
  security_service_update_support: f.flag(() => false, { since: '2.63' }),
  share_network_subnet_ids: f.texts((server) => server.shareSubnetIds.toSorted(), { since: '2.70' }),
  network_allocation_update_support: f.flag((server) => server.updateSupport, { since: '2.70' }),
} satisfies f.Fields<ListedServer>

const all = lists<ListedServer>({
  key: 'share_servers',
  fields: serverFields,
  filters: {
    ...byEach<ListedServer>(serverFields),
    share_network: equals((server) => [server.shareNetworkId, server.shareNetworkName]),
    share_network_subnet_id: equals((server) => server.shareSubnetIds),
  },
  strict: () => true,
})

const backend_details = f.pairs((server: ShareServerView) => server.details)
const one = shows('share_server', { ...serverFields, created_at: f.createdAt(), backend_details }, 'ShareServer')
const answer = v.object({ details: backend_details.schema })

export const shareServerRoutes = {
  'GET /share-servers': { summary: 'List share servers', admin: true, ...all },
  'GET /share-servers/:id': { summary: 'Show a share server', admin: true, ...one },
  'GET /share-servers/:id/details': { summary: "Show what a share server's driver keeps of it", admin: true, answer },
  'DELETE /share-servers/:id': { summary: 'Delete a share server', admin: true, status: 202 },
  'POST /share-servers/:id/action reset_status': { ...resets(SERVER_STATUSES), since: '2.49' },
} satisfies ManilaRoutes
