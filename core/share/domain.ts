import { configRecords } from '../config/record.ts'
import type { Domain } from '../domain.ts'
import { abandonedSubnetSweep } from './abandoned-subnets.ts'
import { syncRule } from './access-rules.ts'
import { checkShareConfig } from './config-check.ts'
import { forwarderPorts, serverPorts } from './held-ports.ts'
import { hostWork } from './host-work.ts'
import { spreadJobs } from './jobs.ts'
import { messageSweep, userMessages } from './messages.ts'
import { accessRules, shareNetworks, shareServers, shares, snapshots } from './model.ts'
import { changeNetwork } from './network-change.ts'
import { flatNetworkSweep } from './network-helpers/flat-sweep.ts'
import { serviceNetworks } from './network-helpers/service-network.ts'
import { backendStates } from './pools.ts'
import { securityServices } from './security-services.ts'
import { deleteServer } from './server-delete.ts'
import { setUpServer } from './server-setup.ts'
import { updateServer } from './server-update.ts'
import { idleServerSweep } from './servers.ts'
import { shareSettings } from './settings.ts'
import { provisionShare, removeShare } from './share-jobs.ts'
import { removeSnapshot, takeSnapshot } from './snapshots.ts'
import { shareTypes } from './types.ts'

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
