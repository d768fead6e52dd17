import { requireTarget } from '../platform/check/derived.ts'
import { drop, put } from '../platform/check/finding.ts'
import type { Scan } from '../platform/check/scan.ts'
import { groupBy } from '../platform/events/consumer.ts'
import { derivedId } from '../platform/store/resource.ts'
import { floatingIps, instances, type Tally, tallies, vnics } from './model.ts'

/**
 * Instances, VNICs and floating addresses name each other truly, and VNICs are tallied. That one names a port or a
 * network which is gone is no fault: see core/services/model.ts.
 */
export function checkServices(scan: Scan): void {
  for (const vnic of scan.all(vnics)) {
    requireTarget(scan, vnic, instances, vnic.data.instanceId)
    requireTarget(scan, vnic, floatingIps, vnic.data.floatingIpId)
  }
  for (const instance of scan.all(instances)) {
    for (const { id } of instance.data.vnics) requireTarget(scan, instance, vnics, id)
  }
  for (const floating of scan.all(floatingIps)) requireTarget(scan, floating, vnics, floating.data.target?.vnicId)
  checkTallies(scan)
}

function checkTallies(scan: Scan): void {
  const vnicsOf = groupBy(scan.all(vnics), ({ data }) => data.projectId)
  const tallyOf = new Map(scan.all(tallies).map(({ data }) => [data.projectId, data]))
  for (const projectId of new Set([...vnicsOf.keys(), ...tallyOf.keys()])) {
    const [owned, tally] = [vnicsOf.get(projectId) ?? [], tallyOf.get(projectId)]
    if (owned.length === tally?.vnics) continue
    const id = tally?.id ?? derivedId('project_service', projectId)
    const key = tallies.key(id)
    const message = `Project ${projectId} has ${owned.length} VNIC(s), but ${tally?.vnics ?? 0} are tallied.`
    const [first] = owned
    if (!first) {
      scan.report('count', key, message, [key], [drop(key)])
      continue
    }
    const { service, createdAt } = first.data
    const right: Tally = {
      id,
      revision: 1,
      createdAt,
      updatedAt: createdAt,
      projectId,
      service,
      ...tally,
      vnics: owned.length,
    }
    scan.report('count', key, message, [key, first], [put(key, right)])
  }
}
