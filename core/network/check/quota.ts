import { put } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { COUNTED, type CountedResource, quotaId, quotas, UNLIMITED } from '../../platform/quota/model.ts'
import { type Account, counterKeys, OWN, VOID } from '../../platform/quota/usage.ts'
import { keyPart, type Row, sumOf } from '../../platform/store/item.ts'
import { type Described, DHCP_OWNER, networks, ports, subnets } from '../model.ts'
import { subnetPools } from '../pools/model.ts'

/** A project's counters add up to what it has, and their allowances to what its limit leaves. */
export function checkQuotas(scan: Scan): void {
  const counted: Partial<Record<CountedResource, Row<Described>[]>> = {
    network: scan.all(networks),
    subnet: scan.all(subnets),
    subnetpool: scan.all(subnetPools),
    port: scan.all(ports).filter(({ data }) => data.deviceOwner !== DHCP_OWNER),
  }
  for (const resource of COUNTED) {
    if (!counted[resource]) continue
    const usage = new Map(scan.all(quotas).map(({ data }) => [data.projectId, 0]))
    for (const { data } of counted[resource]) usage.set(data.projectId, (usage.get(data.projectId) ?? 0) + 1)
    const known = new Set([...usage.keys()].map(keyPart))
    for (const { pk, sk } of scan.family('usage')) {
      const part = pk.split('#')[1] ?? ''
      // A project whose id is stored as a digest can be named only through a resource of its own.
      if (sk === resource && !known.has(part) && keyPart(part) === part) usage.set(part, 0)
    }
    for (const [projectId, used] of usage) checkAccount(scan, { projectId, resource }, used)
  }
}

function checkAccount(scan: Scan, account: Account, used: number): void {
  const { projectId, resource } = account
  const keys = counterKeys(account)
  const counters = keys.map((key) => scan.get(key))
  const quotaKey = quotas.key(quotaId(projectId))
  const report = (code: 'count' | 'allowance', message: string): void => {
    // The next create redistributes allowances that are marked VOID.
    const repair = keys.map((key, n) => put(key, undefined, { used: n === 0 ? used : 0, room: 0, basis: VOID }))
    scan.report(code, keys[0] ?? quotaKey, message, [quotaKey, ...keys], repair)
  }
  const stored = sumOf(counters, 'used')
  const own = scan.find(quotas, quotaId(projectId))?.data.limits[resource]
  if (stored !== used) {
    report('count', `Project ${projectId} has ${used} ${resource}(s), but is charged for ${stored}.`)
  } else if (!scan.underWay(projectId) && !allowancesHold(counters, own, used)) {
    report('allowance', `The ${resource} allowances of project ${projectId} do not follow its quota.`)
  }
}

function allowancesHold(counters: readonly (Row | undefined)[], own: number | undefined, used: number): boolean {
  const bases = new Set(counters.map((counter) => counter?.counts.basis ?? UNLIMITED))
  if (own === undefined ? bases.has(OWN) : [...bases].some((basis) => basis !== OWN && basis !== VOID)) return false
  const [basis = VOID] = bases
  if (bases.size > 1 || basis === VOID || basis === UNLIMITED) return true
  const limit = own === UNLIMITED ? Number.MAX_SAFE_INTEGER : (own ?? basis)
  return counters.reduce((sum, counter) => sum + BigInt(counter?.counts.room ?? 0), BigInt(used)) === BigInt(limit)
}
