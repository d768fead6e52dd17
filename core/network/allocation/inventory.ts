import pMap from 'p-map'
import { totalSize } from '../../ip/range.ts'
import type { Context } from '../../platform/context.ts'
import { type Key, keyId, type Row, sumOf } from '../../platform/store/item.ts'
import { chunks, FAN_OUT, getRows, queryRows } from '../../platform/store/read.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { isSelfAddressed, type Network, type Subnet } from '../model.ts'
import { slotPartition } from './keys.ts'
import { geometryOf, type Head, LANE_PREFIX, Lane, laneKey, pageKey, positions } from './lane.ts'
import { restedBy } from './settings.ts'

/** How full a subnet is. The figures are exact whenever no write is in flight. */
export interface Inventory {
  /** The size of the pools. */
  readonly total: bigint
  /** Addresses held by ports, within the pools or not. */
  readonly used: bigint
  /** Of those, the ones held by DHCP ports. */
  readonly dhcp: bigint
  /** Addresses of the pools that no port holds: what automatic allocation can still hand out. */
  readonly free: bigint
  /** Of those, the ones released too recently to be a first choice. */
  readonly resting: bigint
}

/** Up to this many subnets, asking for each of their lanes costs less than listing the network's. */
const FEW_SUBNETS = 8

/** The inventory of each subnet, by id. It reads the lanes that exist, and never a port. */
export function inventories(
  ctx: Context,
  topology: { readonly network: Network; readonly subnets: readonly Subnet[] },
  subnets: readonly Subnet[] = topology.subnets,
): Promise<Map<string, Inventory>> {
  // A read-only plan, so that it is retried if a page changes while it is being read.
  return transact(ctx, async (tx) => {
    const heads = new Map((await readHeads(ctx, topology.network, subnets)).map((row) => [keyId(row), row]))
    const cutoff = await restedBy(ctx)
    const entries = await pMap(
      subnets,
      async (subnet) => {
        const rows = EVERY_SLOT.map((lane) => heads.get(keyId(laneKey(subnet, lane))))
        return [subnet.id, await inventoryOf(tx, subnet, rows, cutoff)] as const
      },
      { concurrency: FAN_OUT },
    )
    return new Map(entries)
  })
}

async function readHeads(ctx: Context, network: Network, subnets: readonly Subnet[]): Promise<Row<Head>[]> {
  if (subnets.length <= FEW_SUBNETS) {
    const keys = subnets.flatMap((subnet) => EVERY_SLOT.map((lane) => laneKey(subnet, lane)))
    return (await getRows<Head>(ctx, keys)).filter((row) => row !== undefined)
  }
  const list = (lane: number): Promise<Row<Head>[]> =>
    queryRows(ctx, slotPartition(network.id, lane), { prefix: LANE_PREFIX })
  return (await pMap(EVERY_SLOT, list, { concurrency: FAN_OUT })).flat()
}

async function inventoryOf(
  tx: Transaction,
  subnet: Subnet,
  rows: readonly (Row<Head> | undefined)[],
  cutoff: number,
): Promise<Inventory> {
  const { pools, origin } = geometryOf(subnet)
  const total = totalSize(pools)
  const [used, dhcp] = [BigInt(sumOf(rows, 'used')), BigInt(sumOf(rows, 'dhcp'))]
  if (isSelfAddressed(subnet)) return { total, used, dhcp, free: total > used ? total - used : 0n, resting: 0n }
  let [free, resting] = [total, 0n]
  for (const [number, row] of rows.entries()) {
    if (!row) continue
    const lane = new Lane(tx, subnet, number, row, cutoff)
    const counted = await lane.tree.count(lane.window)
    free -= totalSize(positions(pools, origin, number)) - counted.free
    resting += counted.resting
  }
  return { total, used, dhcp, free, resting }
}

/**
 * Deletes the lanes of a retiring subnet that has no addresses in use. It can be repeated. `isDue` is checked after
 * each read, and what was read is deleted only if it is unchanged.
 */
export async function dropLanes(ctx: Context, subnet: Subnet, isDue: () => Promise<boolean>): Promise<void> {
  const keys = EVERY_SLOT.map((lane) => laneKey(subnet, lane))
  const drop = (some: readonly Key[]): Promise<void> =>
    transact(ctx, async (tx) => {
      const rows = await getRows(ctx, some)
      if (await isDue()) for (const row of rows) if (row) tx.remove(row)
    })
  for (const [lane, head] of (await getRows<Head | undefined>(ctx, keys)).entries()) {
    const pages = head?.data?.nextPage ? await queryRows(ctx, pageKey(subnet.id, lane, 0).pk) : []
    for (const group of chunks(pages, 90)) await drop(group)
  }
  await drop(keys)
}
