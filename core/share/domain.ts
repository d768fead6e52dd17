import { portHolders } from '../network/ports/held.ts'
import type { Domain } from '../platform/domain.ts'
import { indexMigration } from '../platform/tasks/migrations.ts'
import { checkShareConfig } from './backends/config-check.ts'
import { serviceNetworks } from './backends/helpers/service-network.ts'
import { backendStates } from './backends/pools.ts'
import { isPluginSection } from './backends/sections.ts'
import { checkShares } from './check.ts'
import { EXPIRY_FAMILY } from './counts.ts'
import { hostWork } from './jobs/host-work.ts'
import { spreadJobs } from './jobs/jobs.ts'
import { provisionShare, removeShare } from './jobs/shares.ts'
import { messageSweep, userMessages } from './messages/messages.ts'
import { accessRules, securityServices, shareNetworks, shareServers, shares, snapshots } from './model.ts'
import { abandonedSubnetSweep } from './networks/abandoned-subnets.ts'
import { changeNetwork } from './networks/change.ts'
import { quotaMigrations } from './quotas/backfill.ts'
import { deleteServer } from './servers/delete.ts'
import { alignFlatNetworks, flatNetworkSweep } from './servers/flat-sweep.ts'
import { forwarderPorts, serverPorts } from './servers/held-ports.ts'
import { moveSweep, moveTask, noticeMoves } from './servers/move.ts'
import { idleServerSweep } from './servers/servers.ts'
import { setUpServer } from './servers/setup.ts'
import { exportTopic, storageTopic } from './servers/topics.ts'
import { updateServer } from './servers/update.ts'
import { manilaQuotaSettings, neutronSettings, shareSettings } from './settings.ts'
import { convertJob } from './shares/convert.ts'
import { manageJob, unmanageJob } from './shares/manage.ts'
import { recycleBinSweep } from './shares/recycle-bin.ts'
import { resizeJob } from './shares/resize.ts'
import { revertJob } from './shares/revert.ts'
import { syncRule } from './shares/rules/rules.ts'
import { removeSnapshot, takeSnapshot } from './shares/snapshots.ts'
import { groupTypes } from './types/group-types.ts'
import { shareTypes } from './types/types.ts'

export const shareDomain: Domain = {
  collections: [
    shareTypes,
    groupTypes,
    securityServices,
    shareNetworks,
    shareServers,
    shares,
    snapshots,
    accessRules,
    userMessages,
    backendStates,
    serviceNetworks,
  ],
  tasks: [
    setUpServer,
    updateServer,
    deleteServer,
    changeNetwork,
    provisionShare,
    removeShare,
    resizeJob,
    revertJob,
    convertJob,
    moveTask,
    manageJob,
    unmanageJob,
    takeSnapshot,
    removeSnapshot,
    syncRule,
    hostWork,
    spreadJobs,
  ],
  migrations: [
    ...quotaMigrations,
    indexMigration(shares, 'failed'),
    indexMigration(shares, 'serverless'),
    indexMigration(shareServers, 'failed'),
  ],
  settings: [shareSettings, manilaQuotaSettings, neutronSettings],
  reactions: [storageTopic.reaction, exportTopic.reaction],
  sweeps: [idleServerSweep, abandonedSubnetSweep, flatNetworkSweep, moveSweep, messageSweep, recycleBinSweep],
  checks: { shares: checkShares },
  derived: ['share_usage', 'share_type.usage', 'share_roster', EXPIRY_FAMILY],
  hooks: [portHolders.with(serverPorts), portHolders.with(forwarderPorts)],
  checkConfig: checkShareConfig,
  ownsSection: isPluginSection,
  async configApplied(ctx) {
    await noticeMoves(ctx)
    await alignFlatNetworks(ctx)
  },
}
