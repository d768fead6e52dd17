import { prefix } from '../../ip/prefix.ts'
import { overlaps } from '../../ip/range.ts'
import { networks } from '../../network/model.ts'
import { deleteNetwork } from '../../network/networks.ts'
import type { Topology } from '../../network/topology/topology.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { isRefusal, refusal } from '../../platform/errors.ts'
import { AS_STORED, firstAnswer, recordResult, replaying } from '../../platform/store/idempotency.ts'
import { type Key, keyPart, type Row } from '../../platform/store/item.ts'
import { collect, getRow, snapshotRows } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import { Transaction, transact } from '../../platform/store/transaction.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { enqueue, LEASE_MS, type Task, type TaskType } from '../../platform/tasks/task.ts'
import { serviceError } from '../errors.ts'
import { type ServiceNetwork, serviceNetworks } from '../model.ts'
import type { NetworkService } from '../plugin.ts'
import { type Blueprint, build, dryRun, partsOf } from './blueprint.ts'
import { forgetNetwork, networkOf, requireGatewayHost, type ServedNetwork } from './networks.ts'
import { planCreateRecord } from './records.ts'

// A network and its subnets take several transactions. The first stores a leased task that would undo them, and the
// last deletes that task, so a request that loses a race or crashes leaves nothing behind. Undoing emits events, so
// every error that can be foreseen is raised before the first commit.

const NEWEST = { pk: 'services', sk: 'newest-network' }

export const abandonNetwork: TaskType<null> = {
  type: 'service_network.abandon',
  async run(ctx, { subject }) {
    await deleteNetwork(ctx, subject).catch((error) => {
      if (!isRefusal(error, 'network_not_found')) throw error
    })
    await forgetNetwork(ctx, subject)
  },
}

interface Steps<T> {
  /** Decides what to build, in the first transaction. */
  reserve(tx: Transaction, id: string): Promise<Blueprint>
  /** Returns the result, in the last transaction. */
  finish(tx: Transaction, built: Topology, blueprint: Blueprint): Promise<T>
  /** Returns the result for a repeated request, whose idempotency record holds only the id. */
  read(id: string): Promise<T>
}

/** Makes a network with its subnets, all or nothing. It honours the idempotency key. */
export async function buildNetwork<T extends Topology>(ctx: Context, projectId: string, steps: Steps<T>): Promise<T> {
  const first = await firstAnswer<string>(ctx)
  if (first) return steps.read(first.result)
  const id = ctx.random.uuid()
  const inner = elevated(ctx)
  const answer = await replaying<T | string>(ctx, AS_STORED, async () => {
    const { blueprint, parts, lease } = await transact(inner, async (tx) => {
      const lease = enqueue(tx, abandonNetwork, { subject: id, input: null, leased: true })
      try {
        const blueprint = await steps.reserve(tx, id)
        const parts = partsOf(ctx, id, projectId, blueprint)
        await dryRun(inner, parts)
        return { blueprint, parts, lease }
      } finally {
        await waitForOriginal(tx, ctx, lease)
      }
    })
    try {
      const built = await build({ ...inner, fence: lease }, parts)
      return await transact({ ...inner, idempotency: ctx.idempotency, fence: lease }, async (tx) => {
        const result = await steps.finish(tx, built, blueprint)
        tx.remove(lease)
        recordResult(tx, id)
        return result
      })
    } catch (error) {
      // The undo is conditional on the lease too: if the last transaction committed despite the error, nothing is
      // undone.
      await runLeased(inner, abandonNetwork, lease)
      throw error
    }
  })
  return typeof answer === 'string' ? steps.read(answer) : answer
}

/**
 * A repeated request that arrives while the original is still building would conflict with what that has reserved. So
 * it retries until the original's task has ended, and then returns the original's result.
 */
async function waitForOriginal(tx: Transaction, ctx: Context, lease: Row<Task>): Promise<void> {
  if (!ctx.idempotency) return
  const key = { pk: `service_build#${keyPart(ctx.idempotency.key)}`, sk: 'task' }
  const [original] = await snapshotRows<Key>(ctx, [key])
  if (original && (await snapshotRows(ctx, [original.data]))[0])
    throw new Retry('an earlier request with this Idempotency-Key is still at work')
  if (original && (await firstAnswer(ctx))) throw refusal('conflict', 'This request was a repeat.')
  tx.save(key, original, { pk: lease.pk, sk: lease.sk }, { expiresAt: ctx.clock.now() + LEASE_MS })
}

/**
 * Makes a network of a service. `choose` sees every other service network, those being built included, and what it picks
 * is reserved before anyone else chooses. That read is the cost: it grows with the number of service networks.
 */
export function createServiceNetwork(
  ctx: Context,
  service: NetworkService,
  projectId: string,
  choose: (others: readonly ServiceNetwork[]) => Blueprint,
): Promise<ServedNetwork> {
  const planRecord = async (tx: Transaction, networkId: string, { record }: Blueprint): Promise<unknown> =>
    record && planCreateRecord(tx, { service: service.name, projectId, ...record, networkId })
  return buildNetwork(ctx, projectId, {
    async reserve(tx, id) {
      const others = await lockNetworks(tx, id)
      const spec = choose(others)
      const { gatewayHost = null, dhcpServer = null, firewall = true, vpn = null, segment } = spec
      const routedCidrs = service.service?.gateway ? (spec.subnets ?? []).map(({ cidr }) => cidr) : []
      if (gatewayHost !== null) {
        const fabric = { type: segment?.type ?? 'vxlan', physicalNetwork: segment?.physicalNetwork ?? null }
        await requireGatewayHost(ctx, service, gatewayHost, [fabric])
      }
      const network: ServiceNetwork = {
        ...newResource(ctx, id),
        ...{ service: service.name, projectId: spec.shared ? null : projectId, vlan: segment?.segmentationId ?? null },
        ...{ routedCidrs, gatewayHost, vpn, dhcpServer, firewall, building: true },
      }
      for (const other of others) requireNoOverlap(network, other)
      // A dry run: this transaction is never committed.
      await planRecord(new Transaction(tx.ctx, 1), id, spec)
      serviceNetworks.insert(tx, network)
      return { ...spec, dhcp: Boolean(service.service?.dhcp) && spec.dhcp !== false && dhcpServer === null }
    },
    async finish(tx, built, blueprint) {
      const { id } = built.network
      const [row, network] = await Promise.all([serviceNetworks.get(ctx, id), networks.get(ctx, id)])
      if (!row || !network || network.data.retiring) {
        throw refusal('conflict', `Network ${id} was deleted while it was being made. Create it again.`)
      }
      tx.assert(network, network)
      const served = serviceNetworks.update(tx, row, { ...row.data, building: undefined }).data
      await planRecord(tx, id, blueprint)
      return { ...built, network: network.data, served }
    },
    read: (id) => networkOf(ctx, service.name, id),
  })
}

/** Every live service network, read so that no other can be added before this transaction commits. */
async function lockNetworks(tx: Transaction, id: string): Promise<ServiceNetwork[]> {
  const { ctx } = tx
  const lock = await getRow<string>(ctx, NEWEST)
  tx.save(NEWEST, lock, id)
  // The lock serializes additions, so only the newest can be half applied and missing from a listing.
  const newest = await snapshotRows<ServiceNetwork>(ctx, lock ? [serviceNetworks.key(lock.data)] : [])
  const rows = [...newest, ...(await collect(serviceNetworks.all(ctx)))].flatMap((row) => row?.data ?? [])
  const all = new Map(rows.map((network) => [network.id, network]))
  const live = (await networks.getMany(ctx, [...all.keys()])).filter(({ data }) => !data.retiring)
  const ids = new Set(live.map(({ data }) => data.id))
  return [...all.values()].filter((network) => network.building || ids.has(network.id))
}

/** A gateway host has one routing table, and one set of ports for each of its addresses. */
function requireNoOverlap(network: ServiceNetwork, other: ServiceNetwork): void {
  for (const mine of network.routedCidrs.map((cidr) => ({ cidr, block: prefix(cidr) }))) {
    const theirs = other.routedCidrs.find((cidr) => {
      const block = prefix(cidr)
      return block.family === mine.block.family && overlaps(block, mine.block)
    })
    if (!theirs) continue
    const message = `${mine.cidr} overlaps ${theirs} of network ${other.id}, and gateway hosts route both. Choose another.`
    throw serviceError('service_subnet_overlaps', message)
  }
  const { vpn } = network
  if (vpn && vpn.address === other.vpn?.address && vpn.port === other.vpn.port) {
    const message = `${vpn.address} port ${vpn.port} is the VPN endpoint of network ${other.id}. Choose another port.`
    throw serviceError('vpn_endpoint_taken', message)
  }
}
