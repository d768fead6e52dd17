import { Totals } from '../platform/check/derived.ts'
import type { Survey } from '../platform/check/snapshot.ts'
import { groups, loadKey, seatedHosts } from './model.ts'

/** A host's load is its seats. A seat's port or host may be gone: the scheduler hears of that, and mends it. */
export function checkHosts(survey: Survey): void {
  const loads = new Totals()
  for (const { data } of survey.all(groups)) {
    for (const host of new Set(seatedHosts(data))) loads.add(loadKey(host), { servers: 1 })
  }
  loads.require(survey, 'dhcp_load', ['servers'])
}
