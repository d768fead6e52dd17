import { addressKey, macKey } from '../../network/allocation/claims.ts'
import { isSelfAddressed, ports } from '../../network/model.ts'
import { planCreatePort, planUpdatePort } from '../../network/ports/plans.ts'
import type { Context } from '../../platform/context.ts'
import { getRow } from '../../platform/store/read.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { requireBackend } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import { SERVER_PORT_OWNER, SHARE_PROJECT } from '../backends/helpers/helper.ts'
import { forwarderPortsOf, isForwarderPort, serviceNetworks } from '../backends/helpers/service-network.ts'
import { shareError } from '../errors.ts'
import { dataOf } from '../members.ts'
import { type Allocation, type ShareServer, shareNetworks, shareServers } from '../model.ts'
import { allocationOf } from './allocations.ts'
import { isAllocatedPort } from './held-ports.ts'
import { findSource, type OwnSource } from './sources.ts'

// Ports of servers are now protected (see held-ports.ts). Older data may still have a server whose port was deleted,
// lost its address or was given to another device.

/**
 * Recreates the ports that a running server and its forwarders have lost, and returns whether there were any. A server
 * that gets a different address is marked as having a failed update. Retrying that update tells the driver of the new
 * address, so the change survives a crash.
 */
export async function restorePorts(ctx: Context, id: string): Promise<boolean> {
  const server = (await shareServers.require(ctx, id)).data
  const network = isRunning(server) && (await shareNetworks.get(ctx, server.shareNetworkId))?.data
  if (!network) return false
  const damaged: { portId: string; source: OwnSource; backend: Backend }[] = []
  for (const allocation of server.allocations) {
    const subnet = network.subnets.find((each) => each.id === allocation.shareSubnetId) ?? null
    if (allocation.outside || (allocation.shareSubnetId && !subnet) || (await isIntact(ctx, id, allocation))) continue
    const backend = await requireBackend(ctx, server.backend)
    // The helper makes whatever of its own is missing, forwarders included.
    const source = await findSource(ctx, backend, network, server, { subnet })
    if (source && 'subnet' in source) damaged.push({ portId: allocation.portId, source, backend })
  }
  // Old addresses first, or a port that draws a new one could take that of the next.
  for (const mayMove of [false, true]) {
    for (const each of damaged) await transact(ctx, (tx) => planRestore(tx, id, each, mayMove))
  }
  return damaged.length > 0
}

function isRunning({ pending, failure }: ShareServer): boolean {
  return pending === null && (failure === null || failure.during === 'update')
}

async function isIntact(ctx: Context, serverId: string, allocation: Allocation): Promise<boolean> {
  if (!isAllocatedPort((await ports.get(ctx, allocation.portId))?.data, serverId, allocation)) return false
  for (const service of await dataOf(serviceNetworks.by(ctx, 'user', `${serverId}/${allocation.shareSubnetId}`))) {
    for (const end of forwarderPortsOf(service)) {
      if (!isForwarderPort((await ports.get(ctx, end.portId))?.data, service, end.subnetId)) return false
    }
  }
  return true
}

async function planRestore(
  tx: Transaction,
  serverId: string,
  { portId, source, backend }: { portId: string; source: OwnSource; backend: Backend },
  mayMove: boolean,
): Promise<void> {
  const { ctx } = tx
  const [row, port] = await Promise.all([shareServers.require(ctx, serverId), ports.get(ctx, portId)])
  const server = row.data
  const old = server.allocations.find((allocation) => allocation.portId === portId)
  if (!old || !isRunning(server) || isAllocatedPort(port?.data, serverId, old)) return

  const { id: subnetId, networkId, cidr } = source.subnet
  const claims = [addressKey(subnetId, old.address), macKey(networkId, old.mac)]
  const [addressFree, macFree] = await Promise.all(
    claims.map(async (key) => ((await getRow<string>(ctx, key))?.data ?? portId) === portId),
  )
  const stays = addressFree && cidr === old.cidr
  if (!stays && !mayMove) return
  const fields = {
    deviceOwner: SERVER_PORT_OWNER,
    deviceId: serverId,
    host: backend.host,
    fixedIps: [{ subnetId, address: stays && !isSelfAddressed(source.subnet) ? old.address : undefined }],
  }
  const fresh = { id: portId, networkId, projectId: SHARE_PROJECT, mac: macFree && addressFree ? old.mac : undefined }
  const restored = port
    ? await planUpdatePort(tx, port, fields)
    : await planCreatePort(tx, { ...fields, ...fresh, portSecurity: null })
  const next = allocationOf(source, restored)
  const allocations = server.allocations.map((each) => (each === old ? next : each))
  if (next.address === old.address) return void shareServers.update(tx, row, { ...server, allocations })

  if (!backend.driver.update || !server.updateSupport) {
    const cause = `Share server ${serverId} cannot have ${old.address} back, and cannot be updated to another address.`
    throw shareError('update_unsupported', `${cause} Free that address, and retry.`)
  }
  shareServers.update(tx, row, {
    ...server,
    allocations,
    newSubnetIds: [...new Set([...server.newSubnetIds, ...(old.shareSubnetId ? [old.shareSubnetId] : [])])],
    status: 'error',
    failure: { during: 'update', reason: `It lost ${old.address}, and has yet to take on ${next.address}.` },
  })
}
