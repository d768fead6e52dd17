import { Totals } from '../platform/check/derived.ts'
import type { Scan } from '../platform/check/scan.ts'
import { assignedHosts, groups, loadKey } from './model.ts'

/** A host's load must equal its assignments. A missing port or host is no fault: the scheduler repairs that. */
export function checkHosts(scan: Scan): void {
  const loads = new Totals()
  for (const { data } of scan.all(groups)) {
    for (const host of new Set(assignedHosts(data))) loads.add(loadKey(host), { servers: 1 })
  }
  loads.require(scan, 'dhcp_load', ['servers'])
}
