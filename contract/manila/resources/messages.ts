import type { MessageAction, MessageCause, UserMessage } from '../../../core/share/messages/model.ts'
import { instant } from '../../values.ts'
import * as f from '../fields.ts'
import { byCreation, byEach } from '../filters.ts'
import { lists, type ManilaRoutes, shows } from '../route.ts'

// Manila's numbers. It has no action for adding a subnet, converting, managing or unmanaging. The nearest stand in.
const ACTION_IDS: Record<MessageAction, string> = {
  allocate_host: '001',
  create: '002',
  add_subnet: '005',
  convert: '005',
  manage: '002',
  revert: '006',
  delete: '007',
  unmanage: '007',
  extend: '008',
  shrink: '009',
  update_access: '010',
  update_security_service: '011',
}

const DETAIL_IDS: Record<MessageCause, string> = {
  unknown: '001',
  driver_failed: '001',
  driver_refused: '001',
  no_valid_host: '002',
  unexpected_network: '003',
  no_share_server: '004',
  no_zone: '007',
  no_capabilities: '008',
  no_capacity: '009',
}

const DETAIL_IDS_OF_ACTION: Partial<Record<`${MessageAction} ${MessageCause}`, string>> = {
  'extend driver_failed': '015',
  'shrink driver_refused': '018',
  'shrink driver_failed': '019',
}

const RESOURCE_TYPES: Record<UserMessage['resourceType'], string> = {
  share: 'SHARE',
  snapshot: 'SHARE_SNAPSHOT',
  share_network: 'SHARE_NETWORK',
  access_rule: 'SHARE_ACCESS_RULE',
}

const fields: f.Fields<UserMessage> = {
  id: f.text((message) => message.id),
  project_id: f.text((message) => message.projectId),
  resource_type: f.text((message) => RESOURCE_TYPES[message.resourceType]),
  resource_id: f.text((message) => message.resourceId),
  action_id: f.text((message) => ACTION_IDS[message.action]),
  detail_id: f.text(({ action, cause }) => DETAIL_IDS_OF_ACTION[`${action} ${cause}`] ?? DETAIL_IDS[cause]),
  message_level: f.text(() => 'ERROR'),
  user_message: f.text((message) => message.text),
  request_id: f.text((message) => message.requestId),
  created_at: f.createdAt(),
  expires_at: f.time((message) => message.expiresAt),
  links: f.links(({ id }) => `messages/${id}`),
}

const filters = { ...byEach(f.without(fields, 'links')), ...byCreation(instant, { since: '2.52' }) }
const all = lists({ key: 'messages', fields, filters }, fields, 'ShareMessage')

export const messageRoutes = {
  'GET /messages': { summary: 'List messages about work that failed', since: '2.37', ...all },
  'GET /messages/:id': { summary: 'Show a message', since: '2.37', ...shows('message', fields, 'ShareMessage') },
  'DELETE /messages/:id': { summary: 'Delete a message', since: '2.37' },
} satisfies ManilaRoutes
