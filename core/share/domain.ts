import { configRecords } from '../platform/config/record.ts'
import type { Domain } from '../platform/domain.ts'
import { checkShareConfig } from './backends/config-check.ts'
import { serviceNetworks } from './backends/helpers/service-network.ts'
import { backendStates } from './backends/pools.ts'
import { hostWork } from './jobs/host-work.ts'
import { spreadJobs } from './jobs/jobs.ts'
import { provisionShare, removeShare } from './jobs/shares.ts'
import { messageSweep, userMessages } from './messages.ts'
import { accessRules, shareNetworks, shareServers, shares, snapshots } from './model.ts'
import { abandonedSubnetSweep } from './networks/abandoned-subnets.ts'
import { changeNetwork } from './networks/change.ts'
import { securityServices } from './networks/security-services.ts'
import { deleteServer } from './servers/delete.ts'
import { flatNetworkSweep } from './servers/flat-sweep.ts'
import { forwarderPorts, serverPorts } from './servers/held-ports.ts'
import { idleServerSweep } from './servers/servers.ts'
import { setUpServer } from './servers/setup.ts'
import { updateServer } from './servers/update.ts'
import { shareSettings } from './settings.ts'
import { syncRule } from './shares/rules/rules.ts'
import { removeSnapshot, takeSnapshot } from './shares/snapshots.ts'
import { shareTypes } from './types/types.ts'

export const shareDomain: Domain = {
  collections: [
    shareTypes,
    securityServices,
    shareNetworks,
    shareServers,
    shares,
    snapshots,
    accessRules,
    userMessages,
    backendStates,
    serviceNetworks,
    configRecords,
  ],
  tasks: [
    setUpServer,
    updateServer,
    deleteServer,
    changeNetwork,
    provisionShare,
    removeShare,
    takeSnapshot,
    removeSnapshot,
    syncRule,
    hostWork,
    spreadJobs,
  ],
  settings: [shareSettings],
  sweeps: [idleServerSweep, abandonedSubnetSweep, flatNetworkSweep, messageSweep],
  portHolders: [serverPorts, forwarderPorts],
  checkConfig: checkShareConfig,
}
