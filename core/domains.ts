import { dhcpDomain } from './dhcp/domain.ts'
import { hostsDomain } from './hosts/domain.ts'
import { identityDomain } from './identity/domain.ts'
import { networkDomain } from './network/domain.ts'
import { novaDomain } from './nova/domain.ts'
import { placementDomain } from './placement/domain.ts'
import { configRecords } from './platform/config/record.ts'
import type { Domain } from './platform/domain.ts'
import { pulseReaction, pulseSweep } from './platform/events/pulse.ts'
import { eventSettings } from './platform/events/settings.ts'
import { countEach } from './platform/quota/counted.ts'
import { checkPolicies } from './platform/rbac/check.ts'
import { dropPoliciesTask } from './platform/rbac/grants.ts'
import { rbacPolicies } from './platform/rbac/model.ts'
import { searchDomain } from './search/domain.ts'
import { securityDomain } from './security/domain.ts'
import { servicesDomain } from './services/domain.ts'
import { shareDomain } from './share/domain.ts'
import { webhookDomain } from './webhooks/domain.ts'

/** The task that delivers events is not here: it is made with the consumers that it serves. */
const platformDomain: Domain = {
  collections: [configRecords, rbacPolicies],
  settings: [eventSettings],
  sweeps: [pulseSweep],
  reactions: [pulseReaction],
  tasks: [dropPoliciesTask],
  checks: { 'RBAC policies': checkPolicies },
  hooks: [countEach('rbac_policy', rbacPolicies)],
}

/** Every part of Berth. */
export const DOMAINS: readonly Domain[] = [
  identityDomain,
  networkDomain,
  hostsDomain,
  dhcpDomain,
  securityDomain,
  placementDomain,
  novaDomain,
  servicesDomain,
  shareDomain,
  searchDomain,
  webhookDomain,
  platformDomain,
]
