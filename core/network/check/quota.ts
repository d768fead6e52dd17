import { put } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import type { Runtime } from '../../platform/context.ts'
import { countedResources } from '../../platform/quota/counted.ts'
import {
  type Account,
  counterIn,
  counterKeys,
  countName,
  countsOf,
  itemOf,
  OWN,
  VOID,
} from '../../platform/quota/counters.ts'
import { quotaId, quotas, UNLIMITED } from '../../platform/quota/model.ts'
import { keyPart, type Row, sumOf } from '../../platform/store/item.ts'
import { DHCP_OWNER, type Port, ports } from '../model.ts'

/** A project's counters add up to what it has, and their allowances to what its limit leaves. */
export function checkQuotas(scan: Scan, berth: Pick<Runtime, 'domains'>): void {
  for (const { resource, units } of countedResources.all(berth)) {
    const usage = new Map(scan.all(quotas).map(({ data }) => [data.projectId, 0]))
    for (const projectId of units(scan)) usage.set(projectId, (usage.get(projectId) ?? 0) + 1)
    const known = new Set([...usage.keys()].map(keyPart))
    for (const { pk, sk } of scan.family('usage')) {
      const part = pk.split('#')[1] ?? ''
      // A project whose id is stored as a digest can be named only through a resource of its own.
      if (sk === itemOf(resource) && !known.has(part) && keyPart(part) === part) usage.set(part, 0)
    }
    for (const [projectId, used] of usage) checkAccount(scan, { projectId, resource }, used)
  }
}

export function chargedPorts(scan: Scan): Port[] {
  return scan.all(ports).flatMap(({ data }) => (data.deviceOwner === DHCP_OWNER ? [] : data))
}

function checkAccount(scan: Scan, account: Account, used: number): void {
  const { projectId, resource } = account
  const keys = counterKeys(account)
  const counters = keys.map((key) => scan.get(key))
  const quotaKey = quotas.key(quotaId(projectId))
  const report = (code: 'count' | 'allowance', message: string): void => {
    // The next create redistributes allowances that are marked VOID.
    const repair = keys.map((key, n) =>
      put(key, undefined, {
        ...counters[n]?.counts,
        ...countsOf(account, { used: n === 0 ? used : 0, room: 0, basis: VOID }),
      }),
    )
    scan.report(code, keys[0] ?? quotaKey, message, [quotaKey, ...keys], repair)
  }
  const stored = sumOf(counters, countName(account, 'used'))
  const own = scan.find(quotas, quotaId(projectId))?.data.limits[resource]
  if (stored !== used) {
    report('count', `Project ${projectId} has ${used} ${resource}(s), but is charged for ${stored}.`)
  } else if (!scan.underWay(projectId) && !allowancesHold(account, counters, own, used)) {
    report('allowance', `The ${resource} allowances of project ${projectId} do not follow its quota.`)
  }
}

function allowancesHold(
  account: Account,
  counters: readonly (Row | undefined)[],
  own: number | undefined,
  used: number,
): boolean {
  const bases = new Set(counters.map((counter) => counterIn(account, counter).basis))
  if (own === undefined ? bases.has(OWN) : [...bases].some((basis) => basis !== OWN && basis !== VOID)) return false
  const [basis = VOID] = bases
  if (bases.size > 1 || basis === VOID || basis === UNLIMITED) return true
  const limit = own === UNLIMITED ? Number.MAX_SAFE_INTEGER : (own ?? basis)
  return (
    counters.reduce((sum, counter) => sum + BigInt(counterIn(account, counter).room), BigInt(used)) === BigInt(limit)
  )
}
