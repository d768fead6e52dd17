import pMap from 'p-map'
import { address } from '../../ip/address.ts'
import { contains, type Range, totalSize } from '../../ip/range.ts'
import { geometryOf, type Head, Lane, laneKey, positions } from '../../network/allocation/lane.ts'
import { restedBy } from '../../network/allocation/settings.ts'
import { ports, type Subnet } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import { FAN_OUT, getRows } from '../../platform/store/read.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import type { Transaction } from '../../platform/store/transaction.ts'

export interface Tally {
  readonly held: bigint
  readonly resting: bigint
}

/** Counts the addresses of one subnet within any range. */
export interface Counter {
  count(range: Range): Promise<Tally>
  /** False if some held addresses are left out. */
  readonly complete: boolean
}

/** Reads the subnet's 64 lanes in one call, and after that only the pages that straddle the end of a range. */
export async function laneCounter(tx: Transaction, subnet: Subnet): Promise<Counter> {
  const keys = EVERY_SLOT.map((lane) => laneKey(subnet, lane))
  const [heads, cutoff] = await Promise.all([getRows<Head>(tx.ctx, keys), restedBy(tx.ctx)])
  const lanes = heads.flatMap((head, number) => (head ? new Lane(tx, subnet, number, head, cutoff) : []))
  const { origin } = geometryOf(subnet)
  async function count(range: Range): Promise<Tally> {
    const sum = { held: 0n, resting: 0n }
    const add = async (lane: Lane): Promise<void> => {
      const window = positions([range], origin, lane.number)
      const { free, resting } = await lane.tree.count(window)
      sum.held += totalSize(window) - free
      sum.resting += resting
    }
    await pMap(lanes, add, { concurrency: FAN_OUT })
    return sum
  }
  return { count, complete: true }
}

const MOST_PORTS = 2000

/** For a SLAAC subnet. Its lanes do not record which addresses are held, so this reads ports. */
export async function portCounter(ctx: Context, subnet: Subnet, mostPorts = MOST_PORTS): Promise<Counter> {
  const held: bigint[] = []
  const count = async (range: Range): Promise<Tally> => ({
    held: BigInt(held.filter((value) => contains(range, value)).length),
    resting: 0n,
  })
  for await (const { data } of ports.by(ctx, 'subnet', subnet.id)) {
    if (held.length >= mostPorts) return { count, complete: false }
    held.push(...data.fixedIps.filter(({ subnetId }) => subnetId === subnet.id).map((ip) => address(ip.address).value))
  }
  return { count, complete: true }
}
