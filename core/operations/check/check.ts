import { checkHosts } from '../../dhcp/check.ts'
import { domains } from '../../domains.ts'
import { checkIdentity } from '../../identity/check.ts'
import { checkLanes } from '../../network/check/lanes.ts'
import { checkNetworks } from '../../network/check/networks.ts'
import { checkSubnetPools } from '../../network/check/pools.ts'
import { checkQuotas } from '../../network/check/quota.ts'
import { checkTopologies } from '../../network/check/topology.ts'
import type { Finding } from '../../platform/check/finding.ts'
import { Survey } from '../../platform/check/snapshot.ts'
import type { AnyCollection, Domain } from '../../platform/domain.ts'
import type { Row } from '../../platform/store/item.ts'
import { familyOf } from '../../platform/store/item.ts'
import { migrationKey, type Progress } from '../../platform/tasks/migrations.ts'
import { checkServices } from '../../services/check.ts'
import { checkShares } from '../../share/check.ts'
import { checkIndexes, checkShapes, checkUnfinished } from './collections.ts'

/** Resources are the truth. Each rule works out from them what something else must hold, and compares. */
const RULES: Record<string, (survey: Survey, collections: readonly AnyCollection[]) => void> = {
  resources: checkShapes,
  indexes: checkIndexes,
  'unfinished work': checkUnfinished,
  identity: checkIdentity,
  networks: checkNetworks,
  topologies: checkTopologies,
  lanes: checkLanes,
  quotas: checkQuotas,
  'subnet pools': checkSubnetPools,
  hosts: checkHosts,
  services: checkServices,
  shares: checkShares,
}

export function everyCollection(): AnyCollection[] {
  return domains().flatMap((domain) => domain.collections ?? [])
}

/** What is wrong with a table whose rows were all read at one instant. For one that is in use, see live.ts. */
export function check(rows: Iterable<Row>, checked: readonly Domain[] = domains()): Finding[] {
  const survey = new Survey()
  for (const row of rows) survey.add(row)
  return judge(survey, checked)
}

/** {@link check}, for rows that were gathered as they came. */
export function judge(survey: Survey, checked: readonly Domain[] = domains()): Finding[] {
  const collections = checked.flatMap((domain) => domain.collections ?? [])
  for (const [name, rule] of Object.entries(RULES)) {
    try {
      rule(survey, collections)
    } catch (error) {
      const message = `The check of ${name} stopped at an item that makes no sense: ${(error as Error).message}`
      survey.report('unreadable', { pk: name, sk: '' }, message, [])
    }
  }
  const unfinished = checked
    .flatMap((domain) => domain.migrations ?? [])
    .flatMap(({ name, builds }) => (survey.get<Progress>(migrationKey(name))?.data.done ? [] : builds))
  const findings = survey.findings.filter(({ key }) => !unfinished.includes(familyOf(key)))
  // What looks left over may belong to the resource that cannot be read.
  const blind = findings.some(({ code }) => code === 'unreadable')
  return blind ? findings.map((finding) => ({ ...finding, repair: undefined })) : findings
}
