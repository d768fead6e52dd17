import { SERVER_STATUSES } from '../../../core/share/model.ts'
import {
  deleteShareServer,
  getShareServer,
  type ListedServer,
  listShareServers,
  resetShareServerStatus,
} from '../../../core/share/servers/servers.ts'
import { createdAt, type Fields, render, since, until, updatedAt } from '../fields.ts'
import { byEach, equals } from '../filters.ts'
import { readStatus } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { action, type Route, route } from '../route.ts'

const fields: Fields<ListedServer> = {
  id: (server) => server.id,
  project_id: (server) => server.projectId,
  status: (server) => server.status,
  host: (server) => server.host,
  share_network_id: (server) => server.shareNetworkId,
  share_network_name: (server) => server.shareNetworkName || server.shareNetworkId,
  updated_at: updatedAt,
  is_auto_deletable: since('2.49', () => true),
  identifier: since('2.49', (server) => server.identifier),
  share_network_subnet_id: since(
    '2.51',
    until('2.69', (server) => server.shareSubnetIds[0] ?? null),
  ),
  task_state: since('2.57', () => null),
  source_share_server_id: since('2.57', () => null),
  security_service_update_support: since('2.63', () => false),
  share_network_subnet_ids: since('2.70', (server) => server.shareSubnetIds.toSorted()),
  network_allocation_update_support: since('2.70', (server) => server.updateSupport),
}

const listing: Listing<ListedServer> = {
  key: 'share_servers',
  fields,
  filters: {
    ...byEach(fields),
    share_network: equals((server) => [server.shareNetworkId, server.shareNetworkName]),
    share_network_subnet_id: equals((server) => server.shareSubnetIds),
  },
  strict: () => true,
}

const admin = true

export const shareServerRoutes: Route[] = [
  route('GET /share-servers', { admin }, (call) => {
    const { project_id: projectId, share_network_id: shareNetworkId, host } = call.query
    return list(call, listing, () => listShareServers(call.ctx, { projectId, shareNetworkId, host }))
  }),
  route('GET /share-servers/:id', { admin }, async (call) => {
    const server = await getShareServer(call.ctx, call.id)
    const shown = render(call, fields, server)
    return { share_server: { ...shown, created_at: createdAt(server), backend_details: server.details } }
  }),
  route('GET /share-servers/:id/details', { admin }, async ({ ctx, id }) => ({
    details: (await getShareServer(ctx, id)).details,
  })),
  route('DELETE /share-servers/:id', { status: 202, admin }, async ({ ctx, id }) => {
    await deleteShareServer(ctx, id)
  }),
  action('share-servers', 'reset_status', { since: '2.49', status: 202, admin }, async (call) => {
    await resetShareServerStatus(call.ctx, call.id, await readStatus(call, SERVER_STATUSES))
  }),
]
