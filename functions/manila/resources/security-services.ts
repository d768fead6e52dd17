import * as v from 'valibot'
import { isAdmin } from '../../../core/platform/access.ts'
import { SECURITY_SERVICE_TYPES, type SecurityService } from '../../../core/share/model.ts'
import { getShareNetwork } from '../../../core/share/networks/networks.ts'
import {
  createSecurityService,
  deleteSecurityService,
  getSecurityService,
  listSecurityServices,
  type SecurityServiceChange,
  updateSecurityService,
} from '../../../core/share/networks/security-services.ts'
import { createdAt, type Fields, forAdmins, only, render, since, updatedAt, without } from '../fields.ts'
import { byEach, equals, listedProject } from '../filters.ts'
import { clearable, oneOf, readWrapped } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { type Call, type Handler, type Route, route } from '../route.ts'

const fields: Fields<SecurityService> = {
  id: (service) => service.id,
  name: (service) => service.name,
  description: (service) => service.description,
  type: (service) => service.type,
  status: () => 'new',
  project_id: (service) => service.projectId,
  dns_ip: (service) => service.dnsIp,
  server: (service) => service.server,
  domain: (service) => service.domain,
  user: (service) => service.user,
  password: (service) => service.secrets.password,
  ou: since('2.44', (service) => service.ou),
  created_at: createdAt,
  updated_at: updatedAt,
}

const listing: Listing<SecurityService> = {
  key: 'security_services',
  fields: without(fields, 'password'),
  filters: {
    // A query string ends up in logs, so a password is no filter.
    ...byEach(without(fields, 'password')),
    project_id: forAdmins(equals((service) => service.projectId)),
    share_network_id: equals((service) => service.shareNetworkIds),
  },
  strict: ({ ctx }) => isAdmin(ctx),
}

function listWith(shown: Fields<SecurityService>): Handler {
  return async (call) => {
    const { ctx, query } = call
    const network =
      query.share_network_id === undefined ? undefined : await getShareNetwork(ctx, query.share_network_id)
    const scope = network ? { ids: network.securityServiceIds } : { projectId: listedProject(call) }
    return list(call, listing, () => listSecurityServices(ctx, scope), shown)
  }
}

const change = v.object({
  name: clearable,
  description: clearable,
  dns_ip: clearable,
  server: clearable,
  domain: clearable,
  user: clearable,
  password: clearable,
  ou: clearable,
})

const creation = v.object({
  ...change.entries,
  type: oneOf(SECURITY_SERVICE_TYPES),
})

function toChange({ dns_ip: dnsIp, ...same }: v.InferOutput<typeof change>): SecurityServiceChange {
  return { ...same, dnsIp }
}

function show(call: Call, service: SecurityService): object {
  return { security_service: render(call, fields, service) }
}

export const securityServiceRoutes: Route[] = [
  route('GET /security-services', {}, listWith(only(fields, 'id', 'name', 'type', 'status'))),
  route('GET /security-services/detail', {}, listWith({ ...fields, share_networks: (s) => s.shareNetworkIds })),
  route('GET /security-services/:id', {}, async (call) => show(call, await getSecurityService(call.ctx, call.id))),
  route('POST /security-services', {}, async (call) => {
    const { type, ...sent } = await readWrapped(call, 'security_service', creation, 422)
    return show(call, await createSecurityService(call.ctx, { type, ...toChange(sent) }))
  }),
  route('PUT /security-services/:id', {}, async (call) => {
    const sent = await readWrapped(call, 'security_service', change, 422)
    return show(call, await updateSecurityService(call.ctx, call.id, toChange(sent)))
  }),
  route('DELETE /security-services/:id', { status: 202 }, ({ ctx, id }) => deleteSecurityService(ctx, id)),
]
