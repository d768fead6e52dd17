import { LRUCache } from 'lru-cache'
import { address } from '../../ip/address.ts'
import { type Prefix, prefix } from '../../ip/prefix.ts'
import { type RangeSet, union } from '../../ip/range.ts'
import { perInstance } from '../../platform/context.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { getRow } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { EVERY_SLOT, SLOTS } from '../../platform/store/slots.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import type { Subnet } from '../model.ts'
import { decodeNode, encodeNode, FreeTree, type Node, type PageRef, type Pages } from './free-tree.ts'
import { slotPartition } from './keys.ts'

/** A lane's main item. Its counts are `used`, the addresses held, and `dhcp`, how many of those by DHCP ports. */
export interface Head {
  readonly root: string
  /** Rises with every write, and names the pages written with it. */
  readonly version: number
  readonly nextPage: number
  /** Distinguishes its pages from those of an earlier lane that had the same keys and version numbers. */
  readonly generation?: string
}

export interface Page {
  readonly node: string
  readonly version: number
}

export const LANE_PREFIX = 'lane#'
const STRIDE = BigInt(SLOTS)

export function laneKey({ id, networkId }: Pick<Subnet, 'id' | 'networkId'>, lane: number): Key {
  return { pk: slotPartition(networkId, lane), sk: LANE_PREFIX + id }
}

export function pageKey(subnetId: string, lane: number, page: number): Key {
  return { pk: `page#${subnetId}#${lane}`, sk: String(page) }
}

export function laneOf(value: bigint): number {
  return Number(value % STRIDE)
}

/** A subnet's addresses as numbers. */
export interface Geometry {
  readonly block: Prefix
  readonly pools: RangeSet
  /** The address at position 0 of lane 0. */
  readonly origin: bigint
  /** The lanes that hold some address of a pool. */
  readonly poolLanes: readonly number[]
}

const geometries = new WeakMap<Subnet, Geometry>()

export function geometryOf(subnet: Subnet): Geometry {
  const known = geometries.get(subnet)
  if (known) return known
  const block = prefix(subnet.cidr)
  const pools = union(subnet.pools.map(({ start, end }) => ({ first: address(start).value, last: address(end).value })))
  const origin = block.first - (block.first % STRIDE)
  const poolLanes = EVERY_SLOT.filter((lane) => positions(pools, origin, lane).length > 0)
  const geometry = { block, pools, origin, poolLanes }
  geometries.set(subnet, geometry)
  return geometry
}

/** The positions at which a lane has the addresses of a set. */
export function positions(set: RangeSet, origin: bigint, lane: number): RangeSet {
  const above = (value: bigint): bigint => (value - origin - BigInt(lane) + STRIDE - 1n) / STRIDE
  const ranges = set.map(({ first, last }) => ({ first: above(first), last: above(last + 1n) - 1n }))
  return union(ranges.filter(({ first, last }) => first <= last))
}

const pageCache = perInstance(() => new LRUCache<string, Node>({ max: 2000 }))

/** One lane of one subnet, as one transaction sees and changes it. A lane with no item is wholly free. */
export class Lane implements Pages {
  readonly key: Key
  readonly number: number
  readonly row: Row<Head> | undefined
  readonly tree: FreeTree
  /** The positions that lie in the subnet's pools. */
  readonly window: RangeSet
  private readonly tx: Transaction
  private readonly subnetId: string
  private readonly firstAddress: bigint
  private readonly version: number
  private readonly generation: string
  private readonly written = new Map<number, Node>()
  private readonly counts: { used: number; dhcp: number }
  private nextPage: number

  constructor(tx: Transaction, subnet: Subnet, number: number, row: Row<Head> | undefined, restedBy: number) {
    const { block, pools, origin } = geometryOf(subnet)
    const whole = (): Node => positions([block], origin, number).map((range) => ({ ...range, since: 0 }))
    this.tx = tx
    this.key = laneKey(subnet, number)
    this.subnetId = subnet.id
    this.number = number
    this.row = row
    this.firstAddress = origin + BigInt(number)
    this.version = (row?.data.version ?? 0) + 1
    this.generation = row?.data.generation ?? tx.stamp.slice(-10)
    this.nextPage = row?.data.nextPage ?? 0
    this.counts = { used: row?.counts.used ?? 0, dhcp: row?.counts.dhcp ?? 0 }
    this.window = positions(pools, origin, number)
    this.tree = new FreeTree(row ? decodeNode(row.data.root) : whole(), this, restedBy)
  }

  addressAt(position: bigint): bigint {
    return this.firstAddress + position * STRIDE
  }

  positionOf(value: bigint): bigint {
    return (value - this.firstAddress) / STRIDE
  }

  /** Adds to the counts, and plans the write of the head. That write's condition also protects the pages. */
  save(change: { used: number; dhcp: number }): void {
    this.counts.used += change.used
    this.counts.dhcp += change.dhcp
    const { version, nextPage, generation } = this
    const head: Head = { root: encodeNode(this.tree.root), version, nextPage, generation }
    this.tx.save(this.key, this.row, head, { counts: { ...this.counts } })
  }

  async read({ page, version }: PageRef): Promise<Node> {
    const known = this.written.get(page) ?? pageCache(this.tx.ctx).get(this.cacheKey(page, version))
    if (known) return known
    const row = await getRow<Page>(this.tx.ctx, pageKey(this.subnetId, this.number, page))
    if (row?.data.version !== version)
      throw new Retry(`a page of the free space of subnet ${this.subnetId} is not current`)
    const node = decodeNode(row.data.node)
    pageCache(this.tx.ctx).set(this.cacheKey(page, version), node)
    return node
  }

  write(node: Node, page = this.nextPage++): PageRef {
    const { tx, version } = this
    if (!this.written.has(page)) {
      tx.onEnd(({ committed }) => {
        if (committed) pageCache(tx.ctx).set(this.cacheKey(page, version), this.written.get(page))
      })
    }
    this.written.set(page, node)
    tx.overwrite<Page>(pageKey(this.subnetId, this.number, page), { node: encodeNode(node), version })
    return { page, version }
  }

  drop(page: number): void {
    this.tx.discard(pageKey(this.subnetId, this.number, page))
  }

  private cacheKey(page: number, version: number): string {
    return `${this.subnetId} ${this.number} ${this.generation} ${page} ${version}`
  }
}
