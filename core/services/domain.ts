import { portHolders } from '../network/ports/held.ts'
import type { Domain } from '../platform/domain.ts'
import { checkServices } from './check.ts'
import { cleanup } from './cleanup.ts'
import { floatingTopic, plumbingTopic, serviceNetworkSignal } from './compute/topics.ts'
import { floatingPorts, vnicPorts } from './held-ports.ts'
import * as model from './model.ts'
import { abandonNetwork } from './networks/create.ts'
import { enabledNames, findService } from './plugins/registry.ts'
import { DEFAULT_SERVICE, serviceSettings } from './settings.ts'

export const servicesDomain: Domain = {
  collections: [
    model.serviceLists,
    model.associations,
    model.vnicCounts,
    model.serviceNetworks,
    model.serviceRecords,
    model.vnics,
    model.instances,
    model.floatingIps,
  ],
  tasks: [abandonNetwork],
  settings: [serviceSettings],
  reactions: [cleanup, plumbingTopic.reaction, floatingTopic.reaction, serviceNetworkSignal.reaction],
  checks: { services: checkServices },
  derived: ['vnic_tally'],
  hooks: [portHolders.with(vnicPorts), portHolders.with(floatingPorts)],
  async checkConfig(ctx, next) {
    const name = next.services?.default_network_service ?? DEFAULT_SERVICE
    const enabled = await enabledNames(ctx)
    if (enabled.includes(findService(ctx, name)?.name ?? '')) return []
    return [`[services] default_network_service: ${name} is not enabled. Choose one of ${enabled.join(', ')}.`]
  },
}
