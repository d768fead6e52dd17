import { requireTarget } from '../platform/check/derived.ts'
import { drop, put } from '../platform/check/finding.ts'
import type { Scan } from '../platform/check/scan.ts'
import { groupBy } from '../platform/group-by.ts'
import { checkLostPorts } from './lost-ports.ts'
import { floatingIps, instances, type VnicCount, vnicCounts, vnics } from './model.ts'
import { projectRowId } from './plugins/association.ts'

/**
 * Checks the references between instances, VNICs and floating addresses, and each project's VNIC count. A reference to
 * a deleted network is no fault: see model.ts.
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
  checkVnicCounts(scan)
  checkLostPorts(scan)
}

function checkVnicCounts(scan: Scan): void {
  const vnicsOf = groupBy(scan.all(vnics), ({ data }) => data.projectId)
  const counters = new Map(scan.all(vnicCounts).map(({ data }) => [data.projectId, data]))
  for (const projectId of new Set([...vnicsOf.keys(), ...counters.keys()])) {
    const [owned, counter] = [vnicsOf.get(projectId) ?? [], counters.get(projectId)]
    if (owned.length === counter?.vnics) continue
    const id = counter?.id ?? projectRowId(projectId)
    const key = vnicCounts.key(id)
    const message = `Project ${projectId} has ${owned.length} VNIC(s), but ${counter?.vnics ?? 0} are tallied.`
    const [first] = owned
    if (!first) {
      scan.report('count', key, message, [key], [drop(key)])
      continue
    }
    const { service, createdAt } = first.data
    const blank = { id, revision: 1, createdAt, updatedAt: createdAt, projectId, service }
    const right: VnicCount = { ...blank, ...counter, vnics: owned.length }
    scan.report('count', key, message, [key, first], [put(key, right)])
  }
}
