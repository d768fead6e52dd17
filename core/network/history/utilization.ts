import pMap from 'p-map'
import { address } from '../../ip/address.ts'
import { actorOf, type Context, SYSTEM } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { subjectOf } from '../../platform/events/changes.ts'
import type { Consumer } from '../../platform/events/consumer.ts'
import { CROSSING, type Crossing } from '../../platform/events/crossing.ts'
import { DAY_MS, eventSettings } from '../../platform/events/settings.ts'
import { groupBy } from '../../platform/group-by.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { FAN_OUT, getRow, snapshotRows } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { inventories } from '../allocation/inventory.ts'
import { laneKey, laneOf } from '../allocation/lane.ts'
import { type FixedIp, type Port, ports, type Subnet, subnets } from '../model.ts'
import { stagedAddresses } from '../ports/staged.ts'
import { findTopology } from '../topology/topology.ts'

// Measuring a subnet reads up to 64 items. So its gauge stores a margin: how many addresses must be taken or released
// before any threshold can be crossed. Batches only count the margin down; a repeated batch counts twice, which just
// measures sooner. A gauge and its crossings commit together, so concurrent handlers record each crossing exactly once.

export interface Gauge {
  /** The thresholds that were configured, and those of them that the subnet had reached, when it was measured. */
  readonly thresholds: readonly number[]
  readonly reached: readonly number[]
  /** Null if no number of ports could use it up, as in an IPv6 /64. */
  readonly margin: number | null
  readonly crossings: number
}

/** What a batch did to one subnet. */
interface Movement {
  readonly id: string
  readonly networkId: string
  /** Addresses that were taken or given back. */
  readonly addresses: string[]
  /** Its pools changed, or it was deleted. */
  reshaped: boolean
}

const OUT_OF_REACH = 2n ** 32n

export function gaugeKey(subnetId: string): Key {
  return { pk: `gauge#${subnetId}`, sk: 'gauge' }
}

export const utilization: Consumer = {
  name: 'utilization',
  batches(changes) {
    const moving = changes.filter((change) => movementsOf([change]).length > 0)
    return [...groupBy(moving as Change<Port | Subnet>[], (change) => subjectOf(change).networkId).values()]
  },
  async consume(ctx, batch) {
    const { utilization_thresholds: thresholds } = await eventSettings.read(ctx)
    await pMap(movementsOf(batch), (movement) => transact(ctx, (tx) => account(tx, movement, thresholds)), {
      concurrency: FAN_OUT,
    })
    return []
  },
}

function movementsOf(changes: readonly Change[]): Movement[] {
  const movements = new Map<string, Movement>()
  const of = (id: string, networkId: string): Movement => {
    const movement = movements.get(id) ?? { id, networkId, addresses: [], reshaped: false }
    movements.set(id, movement)
    return movement
  }
  for (const change of changes) {
    if (change.kind === subnets.kind) {
      const { before, after } = change as Change<Subnet>
      if (before && JSON.stringify(before.pools) !== JSON.stringify(after?.pools)) {
        of(before.id, before.networkId).reshaped = true
      }
    } else if (change.kind === ports.kind) {
      const { before, after } = change as Change<Port>
      const { networkId } = subjectOf(change as Change<Port>)
      for (const ip of [...onlyIn(before, after), ...onlyIn(after, before)]) {
        of(ip.subnetId, networkId).addresses.push(ip.address)
      }
    }
  }
  return [...movements.values()]
}

function onlyIn(port: Port | undefined, other: Port | undefined): FixedIp[] {
  return port?.fixedIps.filter((ip) => !other?.fixedIps.some((same) => same.address === ip.address)) ?? []
}

async function account(tx: Transaction, movement: Movement, thresholds: readonly number[]): Promise<void> {
  // Read before the subnet is measured, so that a concurrent change of the margin makes this plan retry.
  const gauge = await getRow<Gauge>(tx.ctx, gaugeKey(movement.id))
  if (!gauge && thresholds.length === 0) return
  if (gauge && !movement.reshaped && gauge.data.thresholds.join() === thresholds.join()) {
    if (gauge.data.margin === null) return
    const margin = gauge.data.margin - movement.addresses.length
    if (margin > 0) return void tx.replace<Gauge>(gauge, { ...gauge.data, margin })
  }
  await measure(tx, movement, thresholds, gauge)
}

async function measure(
  tx: Transaction,
  movement: Movement,
  thresholds: readonly number[],
  gauge?: Row<Gauge>,
): Promise<void> {
  const { ctx } = tx
  const [topology, row] = await Promise.all([findTopology(ctx, movement.networkId), subnets.get(ctx, movement.id)])
  if (!topology || !row || row.data.retiring) return gauge && tx.remove(gauge)
  const subnet = row.data
  // A gauge must not outlive its subnet, nor describe pools that have changed.
  tx.assert(row, row)
  await waitForLanes(ctx, movement)
  const earlier = gauge?.data.reached ?? []
  const fill = async (): Promise<{ total: bigint; used: bigint }> => {
    const { total = 0n, free = 0n } = (await inventories(ctx, topology, [subnet])).get(subnet.id) ?? {}
    return { total, used: total - free }
  }
  const { total, used } = await fill()
  const marks =
    total === 0n ? [] : thresholds.map((percent) => ({ percent, at: (total * BigInt(percent) + 99n) / 100n }))
  const passed = marks.filter(({ at }) => used >= at)
  const rising = passed.some(({ percent }) => !earlier.includes(percent))
  // A bulk request that may yet fail must cause no event, so a rise counts only without what is staged.
  const certain = rising ? await withoutBulks(ctx, subnet, fill) : used
  const reached = passed
    .filter(({ percent, at }) => earlier.includes(percent) || certain >= at)
    .map(({ percent }) => percent)
  const nearest = marks
    .map(({ at }) => (used >= at ? used - at + 1n : at - used))
    .reduce((a, b) => (a < b ? a : b), OUT_OF_REACH)

  const up = reached.filter((percent) => !earlier.includes(percent))
  const down = earlier.filter((percent) => thresholds.includes(percent) && !reached.includes(percent)).reverse()
  let crossings = gauge?.data.crossings ?? 0
  for (const threshold of [...up, ...down]) {
    const { id, projectId, networkId, name, cidr } = subnet
    const direction = up.includes(threshold) ? 'up' : 'down'
    const about = { projectId, networkId, name, cidr, threshold, direction } as const
    const crossing: Crossing = { ...newResource(ctx, id, ++crossings), ...about, used: `${used}`, total: `${total}` }
    const labels = {
      kind: CROSSING,
      actor: actorOf({ ...ctx, caller: SYSTEM }),
      expiresAt: crossing.createdAt + DAY_MS,
    }
    tx.overwrite({ pk: `crossing#${id}`, sk: `${tx.stamp}#${threshold}` }, crossing, labels)
  }
  const margin = reached.length < passed.length ? 1 : nearest < OUT_OF_REACH ? Number(nearest) : null
  tx.save<Gauge>(gaugeKey(subnet.id), gauge, { thresholds, reached, margin, crossings })
}

/** Staged addresses are listed before and after the count, since a bulk request may add or erase some meanwhile. */
async function withoutBulks(ctx: Context, subnet: Subnet, fill: () => Promise<{ used: bigint }>): Promise<bigint> {
  const before = await stagedAddresses(ctx, subnet.id)
  const { used } = await fill()
  return used - BigInt(new Set([...before, ...(await stagedAddresses(ctx, subnet.id))]).size)
}

/** A port's change can be streamed before its transaction has written the lane. A transactional read waits for it. */
async function waitForLanes(ctx: Context, movement: Movement): Promise<void> {
  const lanes = new Set(movement.addresses.map((text) => laneOf(address(text).value)))
  // One lane per read: a transactional read of many busy lanes would nearly always conflict.
  await pMap(lanes, (lane) => snapshotRows(ctx, [laneKey(movement, lane)]), { concurrency: FAN_OUT })
}
