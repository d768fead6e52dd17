import { type Port, ports } from '../network/model.ts'
import { requireMirrors, requireTarget, Totals } from '../platform/check/derived.ts'
import { drop, put } from '../platform/check/finding.ts'
import type { Scan } from '../platform/check/scan.ts'
import { groupBy } from '../platform/group-by.ts'
import { type Key, keyId, keyPart } from '../platform/store/item.ts'
import { usageId } from './backends/backends.ts'
import { forwarderPortsOf, isForwarderPort, serviceNetworks } from './backends/helpers/service-network.ts'
import { EXPIRY_FAMILY, expiryKey, networkTally, shareTally, snapshotTally } from './counts.ts'
import { ruleCounts } from './jobs/rule-states.ts'
import { isRetired } from './members.ts'
import {
  accessRules,
  type ShareServer,
  securityServices,
  shareNetworks,
  shareServers,
  shares,
  snapshots,
} from './model.ts'
import { isAllocatedPort } from './servers/held-ports.ts'
import { shareTypes, typeUsageKey } from './types/types.ts'
import { USAGE_COUNTS, usageKey } from './usage.ts'

/** Checks that everything shares, servers and rules refer to exists, and that the stored counts are right. */
export function checkShares(scan: Scan): void {
  checkReferences(scan)
  checkPorts(scan)
  checkUsage(scan)
  checkTypes(scan)
  checkServerLists(scan)
  checkRecycleBin(scan)
  checkWork(scan)
}

function checkReferences(scan: Scan): void {
  for (const network of scan.all(shareNetworks)) {
    for (const id of network.data.securityServiceIds) requireTarget(scan, network, securityServices, id)
  }
  for (const server of scan.all(shareServers)) {
    if (!isRetired(server.data)) requireTarget(scan, server, shareNetworks, server.data.shareNetworkId)
  }
  for (const share of scan.all(shares)) {
    requireTarget(scan, share, shareTypes, share.data.typeId)
    requireTarget(scan, share, shareNetworks, share.data.shareNetworkId)
    requireTarget(scan, share, shareServers, share.data.serverId)
  }
  for (const snapshot of scan.all(snapshots)) requireTarget(scan, snapshot, shares, snapshot.data.shareId)
  for (const rule of scan.all(accessRules)) {
    requireTarget(scan, rule, shares, rule.data.shareId)
    requireTarget(scan, rule, snapshots, rule.data.snapshotId)
  }
}

function checkPorts(scan: Scan): void {
  const portOf = (id: string): Port | undefined => scan.get<Port>(ports.key(id))?.data
  const report = (holder: Key, portId: string, loss: string, serverId: string): void => {
    const message = `${loss} To restore it, run: berth share-server retry ${serverId}`
    scan.report('dangling', ports.key(portId), message, [holder, ports.key(portId)])
  }
  for (const server of scan.all(shareServers)) {
    const { id } = server.data
    const allocations = server.data.allocations.filter(({ outside }) => !outside)
    for (const { portId, address } of allocations.filter((each) => !isAllocatedPort(portOf(each.portId), id, each))) {
      report(server, portId, `Share server ${id} no longer holds ${address} in port ${portId}.`, id)
    }
  }
  for (const service of scan.all(serviceNetworks).filter(({ data }) => !data.closing)) {
    // A server gets its addresses only after the forwarder has both ports, so only then is a missing port a fault.
    const user = service.data.users
      .map((each) => each.split('/'))
      .find(([serverId = '', subnetId]) => {
        const server = scan.get<ShareServer>(shareServers.key(serverId))?.data
        return server?.allocations.some(({ shareSubnetId }) => shareSubnetId === subnetId)
      })?.[0]
    for (const { portId, subnetId } of forwarderPortsOf(service.data)) {
      if (!user || isForwarderPort(portOf(portId), service.data, subnetId)) continue
      report(service, portId, `The forwarder of share server ${user} no longer holds port ${portId}.`, user)
    }
  }
}

function checkUsage(scan: Scan): void {
  const usage = new Totals()
  const count = (id: string | null, counts: Record<string, number>): void => {
    if (id) usage.add(usageKey(id), counts)
  }
  const tallies = [
    ...scan.all(shares).flatMap(({ data }) => shareTally(data)),
    ...scan.all(snapshots).flatMap(({ data }) => snapshotTally(data)),
    ...scan.all(shareNetworks).flatMap(({ data }) => networkTally(data)),
  ]
  for (const [id, amounts] of tallies) count(id, amounts)
  for (const { data } of scan.all(shareServers)) {
    if (!isRetired(data)) count(data.shareNetworkId, { servers: 1, fixedServers: Number(!data.updateSupport) })
    count(usageId({ name: data.backend }), { servers: 1 })
  }
  for (const { data } of scan.all(accessRules)) {
    count(data.shareId, ruleCounts(data, 1))
  }
  usage.require(scan, 'share_usage', USAGE_COUNTS)
}

/** A type's count exists even at zero: without it the type takes no share. */
function checkTypes(scan: Scan): void {
  const sharesOf = groupBy(scan.all(shares), ({ data }) => data.typeId)
  for (const type of scan.all(shareTypes)) {
    const { id } = type.data
    const key = typeUsageKey(id)
    const [stored, right] = [scan.get(key)?.counts.shares, sharesOf.get(id)?.length ?? 0]
    if (stored === right) continue
    const message = `Share type ${id} has ${right} share(s), but its count is ${stored ?? 'missing'}.`
    scan.report('count', key, message, [type, key], [put(key, undefined, { shares: right })])
  }
}

function checkServerLists(scan: Scan): void {
  const lists = new Map<string, { key: Key; ids: string[] }>()
  for (const key of scan.family('share_roster')) lists.set(keyId(key), { key, ids: [] })
  for (const { data } of scan.all(shareServers).filter((server) => !isRetired(server.data))) {
    const key = { pk: `share_roster#${data.shareNetworkId}`, sk: keyPart(data.projectId) }
    lists.set(keyId(key), { key, ids: [...(lists.get(keyId(key))?.ids ?? []), data.id] })
  }
  for (const { key, ids } of lists.values()) {
    if (scan.get<string[]>(key)?.data.toSorted().join() === ids.toSorted().join()) continue
    const message = "This list of a project's share servers is not of those that it has."
    scan.report('index', key, message, [key], [ids.length > 0 ? put(key, ids) : drop(key)])
  }
}

function checkRecycleBin(scan: Scan): void {
  const wanted = scan.all(shares).flatMap((owner) => {
    const key = expiryKey(owner.data)
    return key ? [{ key, data: owner.data.id, owner, what: 'a time to leave the recycle bin' }] : []
  })
  requireMirrors(scan, 'index', [EXPIRY_FAMILY], wanted)
}

function checkWork(scan: Scan): void {
  for (const share of scan.all(shares)) {
    const { id, work } = share.data
    if (!work || scan.underWay(id)) continue
    const message = `Share ${id} is waiting to ${work.action}, but no task is at it. Retry its failed task.`
    scan.report('abandoned', share, message, [share])
  }
}
