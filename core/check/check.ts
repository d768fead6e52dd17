import type { AnyCollection, Domain } from '../domain.ts'
import { domains } from '../domains.ts'
import type { Row } from '../store/item.ts'
import { familyOf } from '../store/item.ts'
import { migrationKey, type Progress } from '../tasks/migrations.ts'
import { checkIndexes, checkShapes, checkUnfinished } from './collections.ts'
import type { Finding } from './finding.ts'
import { checkHosts } from './hosts.ts'
import { checkIdentity } from './identity.ts'
import { checkLanes } from './lanes.ts'
import { checkNetworks } from './network.ts'
import { checkQuotas } from './quota.ts'
import { checkServices } from './services.ts'
import { checkShares } from './share.ts'
import { checkSubnetPools } from './subnet-pools.ts'
import { Survey } from './survey.ts'
import { checkTopologies } from './topology.ts'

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
