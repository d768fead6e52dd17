import type { Domain } from '../platform/domain.ts'
import { countEach, countedResources } from '../platform/quota/counted.ts'
import { quotaSettings, quotas } from '../platform/quota/model.ts'
import { applyQuotaTask } from '../platform/quota/quotas.ts'
import { backfills } from '../platform/quota/usage.ts'
import { shareableTypes } from '../platform/rbac/shareable.ts'
import { allocationSettings } from './allocation/settings.ts'
import { checkLanes } from './check/lanes.ts'
import { checkNetworks } from './check/networks.ts'
import { checkSubnetPools } from './check/pools.ts'
import { chargedPorts, checkQuotas } from './check/quota.ts'
import { checkAddressScopes } from './check/scopes.ts'
import { checkTopologies } from './check/topology.ts'
import { networks, ports, segments, subnets } from './model.ts'
import { networkCreator } from './networks.ts'
import { addressScopes, subnetPools } from './pools/model.ts'
import { scopeSharing } from './pools/scopes.ts'
import { poolSharing } from './pools/sharing.ts'
import { addressQuotaMigration, chargeOlderPorts } from './ports/address-quota.ts'
import { addSlaacAddressesTask, networkChangedTask } from './ports/follow-up.ts'
import { portCreator } from './ports/ports.ts'
import { releaseAddressesTask } from './ports/release.ts'
import { segmentRanges } from './segments/ranges/model.ts'
import { segmentSettings } from './segments/ranges/settings.ts'
import { networkSettings } from './settings.ts'
import { networkSharing } from './sharing.ts'
import { subnetCreator } from './subnets/create.ts'
import { retireNetworkTask, retireSubnetTask } from './subnets/retirement.ts'
import { cidrMigration } from './subnets/subnets.ts'

export const networkDomain: Domain = {
  collections: [networks, segments, subnets, ports, subnetPools, addressScopes, segmentRanges, quotas],
  settings: [allocationSettings, networkSettings, quotaSettings, segmentSettings],
  checks: {
    networks: checkNetworks,
    topologies: checkTopologies,
    lanes: checkLanes,
    quotas: checkQuotas,
    'subnet pools': checkSubnetPools,
    'address scopes': checkAddressScopes,
  },
  hooks: [
    shareableTypes.with(networkSharing),
    shareableTypes.with(poolSharing),
    shareableTypes.with(scopeSharing),
    countEach('network', networks),
    countEach('subnet', subnets),
    countEach('subnetpool', subnetPools),
    countedResources.with({ resource: 'port', units: (scan) => chargedPorts(scan).map(({ projectId }) => projectId) }),
    countedResources.with({
      resource: 'ipv4_address',
      units: (scan) => scan.all(ports).flatMap(({ data }) => Array(data.chargedAddresses).fill(data.projectId)),
    }),
    backfills.with({ resource: 'ipv4_address', complete: chargeOlderPorts }),
  ],
  migrations: [addressQuotaMigration, cidrMigration],
  derived: ['address', 'mac', 'segmentation', 'prefixes', 'scope_pools', 'topology', 'slot', 'page', 'usage'],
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
