import { hostsDomain } from './hosts/domain.ts'
import { identityDomain } from './identity/domain.ts'
import { networkDomain } from './network/domain.ts'
import { registerPortHolders } from './network/ports/held.ts'
import type { Domain } from './platform/domain.ts'
import { eventsDomain } from './platform/events/domain.ts'
import { servicesDomain } from './services/domain.ts'
import { shareDomain } from './share/domain.ts'

/** A function, because some domains are built on this list themselves. */
export function domains(): readonly Domain[] {
  return [identityDomain, networkDomain, hostsDomain, servicesDomain, shareDomain, eventsDomain]
}

registerPortHolders(domains)
