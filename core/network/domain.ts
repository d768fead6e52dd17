import type { Domain } from '../platform/domain.ts'
import { quotaSettings, quotas } from '../platform/quota/model.ts'
import { applyQuotaTask } from '../platform/quota/quotas.ts'
import { allocationSettings } from './allocation/settings.ts'
import { checkLanes } from './check/lanes.ts'
import { checkNetworks } from './check/networks.ts'
import { checkSubnetPools } from './check/pools.ts'
import { checkQuotas } from './check/quota.ts'
import { checkTopologies } from './check/topology.ts'
import { networks, ports, segments, subnets } from './model.ts'
import { networkCreator } from './networks.ts'
import { subnetPools } from './pools/model.ts'
import { addSlaacAddressesTask, networkChangedTask } from './ports/follow-up.ts'
import { portCreator } from './ports/ports.ts'
import { releaseAddressesTask } from './ports/release.ts'
import { segmentRanges } from './segments/ranges/model.ts'
import { segmentSettings } from './segments/ranges/settings.ts'
import { subnetCreator } from './subnets/create.ts'
import { retireNetworkTask, retireSubnetTask } from './subnets/retirement.ts'
import { networkSettings } from './topology/mtu.ts'

export const networkDomain: Domain = {
  collections: [networks, segments, subnets, ports, subnetPools, segmentRanges, quotas],
  settings: [allocationSettings, networkSettings, quotaSettings, segmentSettings],
  checks: {
    networks: checkNetworks,
    topologies: checkTopologies,
    lanes: checkLanes,
    quotas: checkQuotas,
    'subnet pools': checkSubnetPools,
  },
  derived: ['address', 'mac', 'segmentation', 'prefixes', 'topology', 'slot', 'page', 'usage'],
  tasks: [
    networkCreator.task,
    subnetCreator.task,
    portCreator.task,
    releaseAddressesTask,
    networkChangedTask,
    addSlaacAddressesTask,
    retireSubnetTask,
    retireNetworkTask,
    applyQuotaTask,
  ],
}
