import { BITS, formatAddress } from '../../ip/address.ts'
import { formatPrefix, type Prefix, prefixAround } from '../../ip/prefix.ts'
import { clip, covers, totalSize } from '../../ip/range.ts'
import { addressKey } from '../../network/allocation/claims.ts'
import { type Inventory, inventories } from '../../network/allocation/inventory.ts'
import { guardKey } from '../../network/allocation/keys.ts'
import { geometryOf } from '../../network/allocation/lane.ts'
import { isSelfAddressed, type Port, ports, type Subnet } from '../../network/model.ts'
import { getSubnet } from '../../network/subnets/subnets.ts'
import { getTopology, type Topology } from '../../network/topology/topology.ts'
import { owns } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { sumOf } from '../../platform/store/item.ts'
import { getRows } from '../../platform/store/read.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import { transact } from '../../platform/store/transaction.ts'
import { type Counter, laneCounter, portCounter, type Tally } from './counters.ts'

/** A map has at most 2^8 cells. */
const CELL_BITS = 8
const NOTHING: Tally = { held: 0n, resting: 0n }

export interface Cell extends Tally {
  readonly block: Prefix
  /** How many of its addresses lie in the pools. */
  readonly pooled: bigint
  /** Known only where a cell is one address. */
  readonly port?: Port
}

export interface SubnetMap {
  readonly window: Prefix
  /** Equal blocks that make up the window, in order. */
  readonly cells: readonly Cell[]
  readonly complete: boolean
  /** Of the whole subnet. */
  readonly inventory: Inventory
}

export interface MapRequest {
  /** The whole subnet, unless given. */
  readonly window?: Prefix
  /** Narrows the window for as long as all that is held or resting lies in one cell. A /64 is mostly empty. */
  readonly fit?: boolean
}

/** Counts reveal something about every port on a network, so only those who may see all its ports get them. */
async function ownTopology(ctx: Context, networkId: string): Promise<Topology> {
  const topology = await getTopology(ctx, networkId)
  if (owns(ctx, topology.network)) return topology
  throw refusal('forbidden', `Counting the addresses of network ${networkId} is for its owner, or an admin.`)
}

/** How full each subnet of a network is. */
export async function networkUsage(ctx: Context, networkId: string): Promise<[Subnet, Inventory][]> {
  const topology = await ownTopology(ctx, networkId)
  const counted = await inventories(ctx, topology)
  return topology.subnets.map((subnet) => [subnet, counted.get(subnet.id) as Inventory])
}

/** It reads the network's guards, and no port. */
export async function countPorts(ctx: Context, networkId: string): Promise<number> {
  await ownTopology(ctx, networkId)
  return sumOf(
    await getRows(
      ctx,
      EVERY_SLOT.map((slot) => guardKey(networkId, slot)),
    ),
    'ports',
  )
}

/** Where a subnet's held addresses lie. */
export async function mapSubnet(ctx: Context, id: string, request: MapRequest = {}): Promise<SubnetMap> {
  const subnet = await getSubnet(ctx, id)
  const topology = await ownTopology(ctx, subnet.networkId)
  const { block, pools } = geometryOf(subnet)
  const asked = request.window ?? block
  if (asked.family !== block.family || !covers(block, asked)) {
    throw refusal('invalid', `${formatPrefix(asked)} is not a part of ${subnet.cidr}. Choose a block within it.`)
  }
  // A read-only plan, so that it is retried if a page changes while it is being read.
  const drawing = transact(ctx, async (tx) => {
    const counter = await (isSelfAddressed(subnet) ? portCounter(ctx, subnet) : laneCounter(tx, subnet))
    return { ...(await draw(counter, asked, request.fit === true)), complete: counter.complete }
  })
  const [{ window, tallies, complete }, counted] = await Promise.all([drawing, inventories(ctx, topology, [subnet])])
  const holders = await holdersOf(ctx, subnet, tallies)
  const cells = tallies.map((cell) => ({
    ...cell,
    pooled: totalSize(clip(pools, cell.block)),
    port: holders.get(cell.block.first),
  }))
  return { window, cells, complete, inventory: counted.get(id) as Inventory }
}

type Tallied = Tally & { readonly block: Prefix }

async function draw(counter: Counter, window: Prefix, fit: boolean): Promise<{ window: Prefix; tallies: Tallied[] }> {
  const narrowest = BITS[window.family] - CELL_BITS
  const cellLength = Math.min(window.length, narrowest) + CELL_BITS
  const tallies = await split(counter, window, await counter.count(window), cellLength)
  const [only, another] = tallies.filter((cell) => !isEmpty(cell))
  if (!fit || !only || another || window.length >= narrowest) return { window, tallies }
  const inner = prefixAround({ family: window.family, value: only.block.first }, Math.min(cellLength, narrowest))
  return draw(counter, inner, fit)
}

/** Halves a block until the parts have a length. Only lower halves are counted, and empty ones are not looked into. */
async function split(counter: Counter, block: Prefix, tally: Tally, length: number): Promise<Tallied[]> {
  if (block.length === length) return [{ block, ...tally }]
  const half = (value: bigint): Prefix => prefixAround({ family: block.family, value }, block.length + 1)
  const lower = isEmpty(tally) ? NOTHING : await counter.count(half(block.first))
  const upper = { held: tally.held - lower.held, resting: tally.resting - lower.resting }
  return [
    ...(await split(counter, half(block.first), lower, length)),
    ...(await split(counter, half(block.last), upper, length)),
  ]
}

function isEmpty({ held, resting }: Tally): boolean {
  return held === 0n && resting === 0n
}

/** The ports that hold those cells which are single addresses, by address. */
async function holdersOf(ctx: Context, subnet: Subnet, cells: readonly Tallied[]): Promise<Map<bigint, Port>> {
  const held = cells
    .filter(({ block, held }) => block.first === block.last && held > 0n)
    .map(({ block }) => block.first)
  const keys = held.map((value) => addressKey(subnet.id, formatAddress({ family: subnet.family, value })))
  const claims = await getRows<string>(ctx, keys)
  const rows = await ports.getMany(ctx, [...new Set(claims.flatMap((claim) => claim?.data ?? []))])
  const byId = new Map(rows.map(({ data }) => [data.id, data]))
  return new Map(
    held.flatMap((value, n) => {
      const port = byId.get(claims[n]?.data ?? '')
      return port ? [[value, port] as const] : []
    }),
  )
}
