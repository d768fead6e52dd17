import type { shareServerRoutes } from '../../../contract/manila/resources/share-servers.ts'
import * as servers from '../../../core/share/servers/servers.ts'
import type { Handlers } from '../dialect.ts'

export const shareServerHandlers: Handlers<typeof shareServerRoutes> = {
  'GET /share-servers': ({ ctx, query }) => {
    const { project_id: projectId, share_network_id: shareNetworkId, host } = query
    return () => servers.listShareServers(ctx, { projectId, shareNetworkId, host })
  },
  'GET /share-servers/:id': ({ ctx, id }) => servers.getShareServer(ctx, id),
  'GET /share-servers/:id/details': async ({ ctx, id }) => ({
    details: (await servers.getShareServer(ctx, id)).details,
  }),
  'DELETE /share-servers/:id': ({ ctx, id }) => servers.deleteShareServer(ctx, id),
  'POST /share-servers/:id/action reset_status': ({ ctx, id, body }) =>
    servers.resetShareServerStatus(ctx, id, body.status),
}
