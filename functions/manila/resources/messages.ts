import type { messageRoutes } from '../../../contract/manila/resources/messages.ts'
import { deleteMessage, getMessage, listMessages } from '../../../core/share/messages/messages.ts'
import type { Handlers } from '../dialect.ts'

export const messageHandlers: Handlers<typeof messageRoutes> = {
  'GET /messages': ({ ctx, admin, query }) => {
    const projectId = admin ? query.project_id : ctx.caller.projectId
    return () => listMessages(ctx, { projectId, resourceId: query.resource_id })
  },
  'GET /messages/:id': ({ ctx, id }) => getMessage(ctx, id),
  'DELETE /messages/:id': ({ ctx, id }) => deleteMessage(ctx, id),
}
