import type { securityServiceRoutes } from '../../../contract/manila/resources/security-services.ts'
import { getShareNetwork } from '../../../core/share/networks/networks.ts'
import * as services from '../../../core/share/networks/security-services.ts'
import type { Handlers } from '../dialect.ts'
import { listedProject } from '../input.ts'

const list: Handlers<typeof securityServiceRoutes>['GET /security-services'] = async (call) => {
  const { ctx, query } = call
  const network = query.share_network_id === undefined ? undefined : await getShareNetwork(ctx, query.share_network_id)
  const scope = network ? { ids: network.securityServiceIds } : { projectId: listedProject(call) }
  return () => services.listSecurityServices(ctx, scope)
}

export const securityServiceHandlers: Handlers<typeof securityServiceRoutes> = {
  'GET /security-services': list,
  'GET /security-services/detail': list,
  'GET /security-services/:id': ({ ctx, id }) => services.getSecurityService(ctx, id),
  'POST /security-services': ({ ctx, body: { dns_ip: dnsIp, ...same } }) =>
    services.createSecurityService(ctx, { ...same, dnsIp }),
  'PUT /security-services/:id': ({ ctx, id, body: { dns_ip: dnsIp, ...same } }) =>
    services.updateSecurityService(ctx, id, { ...same, dnsIp }),
  'DELETE /security-services/:id': ({ ctx, id }) => services.deleteSecurityService(ctx, id),
}
