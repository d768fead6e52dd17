import type { Scan } from '../../platform/check/scan.ts'
import { keyId, type Row } from '../../platform/store/item.ts'
import type { Resource } from '../../platform/store/resource.ts'
import { OWN_TASKS, type Task } from '../../platform/tasks/task.ts'
import type { Holder } from '../allocation/allocator.ts'
import { addressKey } from '../allocation/claims.ts'
import { DHCP_OWNER, type FixedIp, ports } from '../model.ts'
import { type Release, releaseAddressesTask } from '../ports/release.ts'

/** An address in use, and the port or task that holds it. */
export interface Holding extends FixedIp, Holder {
  readonly owner: Row<Pick<Resource, 'id'>>
}

/** The addresses of every port, and those that a port has given up and a task has yet to release. */
export function holdings(scan: Scan): Holding[] {
  const held = scan.all(ports).flatMap((owner): Holding[] => {
    const { id: portId, deviceOwner, fixedIps } = owner.data
    return fixedIps.map((fixedIp) => ({ ...fixedIp, portId, dhcp: deviceOwner === DHCP_OWNER, owner }))
  })
  for (const owner of scan.family<Task<Release>>(OWN_TASKS.set)) {
    if (owner.data?.type !== releaseAddressesTask.type) continue
    const { portId, dhcp, fixedIps } = owner.data.input
    const counted = new Set(
      held.filter((each) => each.portId === portId).map((each) => keyId(addressKey(each.subnetId, each.address))),
    )
    for (const fixedIp of fixedIps) {
      const key = addressKey(fixedIp.subnetId, fixedIp.address)
      if (scan.get(key)?.data === portId && !counted.has(keyId(key))) held.push({ ...fixedIp, portId, dhcp, owner })
    }
  }
  return held
}
