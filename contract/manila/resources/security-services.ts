import * as v from 'valibot'
import { SECURITY_SERVICE_TYPES, type SecurityService } from '../../../core/share/model.ts'
import * as f from '../fields.ts'
import { byEach, equals } from '../filters.ts'
import { type Listing, lists, type ManilaRoutes, shows, under } from '../route.ts'
import { clearable, oneOf } from '../values.ts'

const fields: f.Fields<SecurityService> = {
  id: f.text((service) => service.id),
  name: f.textOrNull((service) => service.name),
  description: f.textOrNull((service) => service.description),
  type: f.text((service) => service.type),
  status: f.text(() => 'new'),
  project_id: f.text((service) => service.projectId),
  dns_ip: f.textOrNull((service) => service.dnsIp),
  server: f.textOrNull((service) => service.server),
  domain: f.textOrNull((service) => service.domain),
  user: f.textOrNull((service) => service.user),
  password: f.textOrNull((service) => service.secrets.password),
  ou: f.textOrNull((service) => service.ou, { since: '2.44' }),
  created_at: f.createdAt(),
  updated_at: f.updatedAt(),
}

const listing: Listing<SecurityService> = {
  key: 'security_services',
  fields: f.without(fields, 'password'),
  filters: {
    // A query string ends up in logs, so a password is no filter.
    ...byEach(f.without(fields, 'password')),
    project_id: equals((service) => service.projectId, { admin: true }),
    share_network_id: equals((service) => service.shareNetworkIds),
  },
  strict: ({ admin }) => admin,
}

const editable = ['name', 'description', 'dns_ip', 'server', 'domain', 'user', 'password', 'ou'] as const
const entries = v.entriesFromList(editable, clearable)
const change = under('security_service', v.object(entries), 422)
const creation = under('security_service', v.object({ ...entries, type: oneOf(SECURITY_SERVICE_TYPES) }), 422)
const one = shows('security_service', fields, 'ShareSecurityService')
const brief = lists(listing, f.only(fields, 'id', 'name', 'type', 'status'))
const detail = lists(listing, { ...fields, share_networks: f.texts((service) => service.shareNetworkIds) })

export const securityServiceRoutes = {
  'GET /security-services': { summary: 'List security services in brief', ...brief },
  'GET /security-services/detail': { summary: 'List security services', ...detail },
  'GET /security-services/:id': { summary: 'Show a security service', ...one },
  'POST /security-services': { summary: 'Create a security service', ...creation, ...one },
  'PUT /security-services/:id': { summary: 'Change a security service', ...change, ...one },
  'DELETE /security-services/:id': { summary: 'Delete a security service', status: 202 },
} satisfies ManilaRoutes
