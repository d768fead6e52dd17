import { instant } from '../../../contract/values.ts'
import { isAdmin } from '../../../core/platform/access.ts'
import {
  deleteMessage,
  getMessage,
  listMessages,
  type MessageAction,
  type MessageCause,
  type UserMessage,
} from '../../../core/share/messages.ts'
import { createdAt, type Fields, linksUnder, render, since, timestamp, without } from '../fields.ts'
import { byCreation, byEach } from '../filters.ts'
import { type Listing, list } from '../listing.ts'
import { type Route, route } from '../route.ts'

// Manila's numbers. It has no action for adding a subnet, which is therefore its "update".
const ACTION_IDS: Record<MessageAction, string> = {
  allocate_host: '001',
  create: '002',
  add_subnet: '005',
  delete: '007',
  update_access: '010',
  update_security_service: '011',
}

const DETAIL_IDS: Record<MessageCause, string> = {
  unknown: '001',
  driver_failed: '001',
  no_valid_host: '002',
  unexpected_network: '003',
  no_share_server: '004',
  no_zone: '007',
  no_capabilities: '008',
  no_capacity: '009',
}

const RESOURCE_TYPES: Record<UserMessage['resourceType'], string> = {
  share: 'SHARE',
  snapshot: 'SHARE_SNAPSHOT',
  share_network: 'SHARE_NETWORK',
  access_rule: 'SHARE_ACCESS_RULE',
}

const fields: Fields<UserMessage> = {
  id: (message) => message.id,
  project_id: (message) => message.projectId,
  resource_type: (message) => RESOURCE_TYPES[message.resourceType],
  resource_id: (message) => message.resourceId,
  action_id: (message) => ACTION_IDS[message.action],
  detail_id: (message) => DETAIL_IDS[message.cause],
  message_level: () => 'ERROR',
  user_message: (message) => message.text,
  request_id: (message) => message.requestId,
  created_at: createdAt,
  expires_at: (message) => timestamp(message.expiresAt),
  links: linksUnder('messages'),
}

const { created_since, created_before } = byCreation(instant)

const listing: Listing<UserMessage> = {
  key: 'messages',
  fields,
  filters: {
    ...byEach(without(fields, 'links')),
    created_since: since('2.52', created_since),
    created_before: since('2.52', created_before),
  },
}

export const messageRoutes: Route[] = [
  route('GET /messages', { since: '2.37' }, (call) => {
    const { ctx, query } = call
    const projectId = isAdmin(ctx) ? query.project_id : ctx.caller.projectId
    return list(call, listing, () => listMessages(ctx, { projectId, resourceId: query.resource_id }))
  }),
  route('GET /messages/:id', { since: '2.37' }, async (call) => ({
    message: render(call, fields, await getMessage(call.ctx, call.id)),
  })),
  route('DELETE /messages/:id', { since: '2.37', status: 204 }, ({ ctx, id }) => deleteMessage(ctx, id)),
]
