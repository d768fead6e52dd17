/*
 * The allocator
 *
 * Many instances, which cannot talk to each other, must hand out addresses from one subnet without giving any twice.
 * A lock or a counter would put them all in one queue, and looking for a gap among the addresses in use gets slower as
 * the subnet fills. So what is stored is the free space, and it is dealt out like cards: an address belongs for ever to
 * lane `address mod 64`.
 *
 *   10.0.0.0/24    lane 2 holds   .2    .66   .130  .194     free: positions 2 to 3    (.2 and .66 are held)
 *                  lane 3 holds   .3    .67   .131  .195     no item yet: all of it is free
 *
 * A lane is one item, a list of free runs (free-tree.ts), so an empty /8 or /64 is as small as an empty /24. Pools are
 * not stored in it. They are a window applied on reading, and reshaping them moves nothing.
 *
 * An allocation reads one lane and writes it back, on condition that it has not changed, in the transaction that stores
 * the port. Each instance keeps to a lane of its own (store/slots.ts), so they seldom meet. When its lane is dry it tries a
 * few others, and then reads all 64 in one call. That is the most it ever reads, however large or full the subnet is.
 *
 * Only a DHCP port, which is rare, always reads all 64 and takes the lowest address. Berth makes it unasked, and people
 * who pick addresses by hand expect it at the start of the pool, where Neutron puts it.
 *
 * A released address goes back as a run with the time of its release, and is passed over until it has rested. It is
 * taken early only when no lane has anything else, the longest-rested first.
 *
 * Lanes read at different moments can all look dry although one address was free throughout, hopping between them. So
 * before "full" is said they are read again, at one instant, and must be unchanged.
 */

import { LRUCache } from 'lru-cache'
import { address, formatAddress } from '../../ip/address.ts'
import { perInstance } from '../../platform/context.ts'
import { chunks, getRow, getRows, snapshotRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { shuffled, slotOf } from '../../platform/store/slots.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { type FixedIp, isSelfAddressed, type Subnet } from '../model.ts'
import { addressTaken, claimAddress, releaseAddress } from './claims.ts'
import { geometryOf, type Head, Lane, laneKey, laneOf } from './lane.ts'
import { restedBy } from './settings.ts'

/** The port that an address is for. */
export interface Holder {
  readonly portId: string
  readonly dhcp: boolean
}

/** Where this instance last saw free addresses in a subnet. It only orders the search, so it may be wrong. */
interface Hints {
  /** The lanes not known to be exhausted. */
  open: number[]
  /** The lane that each slot drew from last. */
  readonly bySlot: Map<number, number>
}

const SINGLE_TRIES = 3
const hintCache = perInstance(() => new LRUCache<string, Hints>({ max: 2000 }))

/** The address space as one transaction sees and changes it. The caller must hold the network's guard. */
export class Allocator {
  private readonly tx: Transaction
  private readonly lanes = new Map<string, Lane>()

  static of(tx: Transaction): Allocator {
    return tx.once('allocator', () => new Allocator(tx))
  }

  private constructor(tx: Transaction) {
    this.tx = tx
    tx.beforeCommit(() => this.watchRaces())
  }

  /** A free address from the pools of one of the subnets, earlier ones preferred. Nothing is taken yet. */
  async choose(subnets: readonly Subnet[], { dhcp }: Holder): Promise<FixedIp | undefined> {
    const likelyDry = (subnet: Subnet): number => Number(this.hints(subnet).open.length === 0)
    for (const subnet of subnets.toSorted((a, b) => likelyDry(a) - likelyDry(b))) {
      const value = await (dhcp ? this.lowestRested(subnet) : this.rested(subnet))
      if (value !== undefined) return fixedIp(subnet, value)
    }
    for (const subnet of subnets) {
      const value = await this.resting(subnet)
      if (value !== undefined) return fixedIp(subnet, value)
    }
    return undefined
  }

  /** Call this before reporting that {@link choose} found nothing. It makes the plan retry if that may be untrue. */
  async confirmFull(): Promise<void> {
    for (const lanes of chunks([...this.lanes.values()], 100)) {
      const keys = lanes.map((lane) => lane.key)
      const rows = await snapshotRows(this.tx.ctx, keys)
      if (lanes.some((lane, n) => lane.row?.stamp !== rows[n]?.stamp))
        throw new Retry('addresses were released or taken meanwhile')
    }
  }

  async take(subnet: Subnet, text: string, holder: Holder): Promise<void> {
    claimAddress(this.tx, subnet.id, text, holder.portId)
    await this.change(subnet, text, { used: 1, dhcp: Number(holder.dhcp) }, async (lane, position) => {
      if (!(await lane.tree.take(position))) throw addressTaken(subnet.id, text)
    })
  }

  /** Pass `rest: false` for an address that no client ever saw: it can be reused at once. */
  async release(subnet: Subnet, text: string, holder: Holder, { rest = true } = {}): Promise<void> {
    releaseAddress(this.tx, subnet.id, text)
    await this.change(subnet, text, { used: -1, dhcp: -Number(holder.dhcp) }, async (lane, position) => {
      // Free already: the port or the lane was read in the middle of another transaction.
      if (!(await lane.tree.give(position, rest ? this.tx.ctx.clock.now() : 0)))
        throw new Retry(`${text} is held, but subnet ${subnet.id} counts it as free`)
    })
  }

  /** Records that the holder of an address has become a DHCP port, or has stopped being one. */
  recount(subnet: Subnet, text: string, dhcp: boolean): Promise<void> {
    return this.change(subnet, text, { used: 0, dhcp: dhcp ? 1 : -1 }, async () => {})
  }

  private async change(
    subnet: Subnet,
    text: string,
    counts: { used: number; dhcp: number },
    edit: (lane: Lane, position: bigint) => Promise<void>,
  ): Promise<void> {
    // A SLAAC address is derived from the MAC, which is already unique, so the lane only counts it.
    if (isSelfAddressed(subnet)) return this.tx.count(laneKey(subnet, slotOf(this.tx).number), { add: counts })
    const { value } = address(text)
    const lane = await this.lane(subnet, laneOf(value))
    await edit(lane, lane.positionOf(value))
    lane.save(counts)
  }

  private async rested(subnet: Subnet): Promise<bigint | undefined> {
    const { ctx } = this.tx
    const hints = this.hints(subnet)
    const slot = slotOf(this.tx).number
    const draw = async (lane: Lane): Promise<bigint | undefined> => {
      const position = await lane.tree.firstRested(lane.window)
      if (position === undefined) hints.open = hints.open.filter((number) => number !== lane.number)
      else hints.bySlot.set(slot, lane.number)
      return position === undefined ? undefined : lane.addressAt(position)
    }
    for (let tries = 0; tries < SINGLE_TRIES && hints.open.length > 0; tries++) {
      const value = await draw(await this.lane(subnet, this.likelyLane(hints, slot)))
      if (value !== undefined) return value
    }
    const likely = (await this.readAllLanes(subnet)).filter((lane) => lane.tree.mayHaveRested(lane.window))
    hints.open = likely.map((lane) => lane.number)
    for (const lane of shuffled(ctx, likely)) {
      const value = await draw(lane)
      if (value !== undefined) return value
    }
    return undefined
  }

  private async lowestRested(subnet: Subnet): Promise<bigint | undefined> {
    const firsts = await Promise.all(
      (await this.readAllLanes(subnet)).map(async (lane) => {
        const position = await lane.tree.firstRested(lane.window)
        return position === undefined ? [] : [lane.addressAt(position)]
      }),
    )
    return firsts.flat().sort((a, b) => (a < b ? -1 : 1))[0]
  }

  /** The slot's last lane or its own; else one that no other slot of this instance draws from; else any. */
  private likelyLane({ open, bySlot }: Hints, slot: number): number {
    const usual = bySlot.get(slot) ?? slot
    if (open.includes(usual)) return usual
    const busy = new Set(bySlot.values())
    const quiet = open.filter((lane) => !busy.has(lane))
    const choices = quiet.length > 0 ? quiet : open
    return choices[this.tx.ctx.random.below(choices.length)] ?? usual
  }

  private async resting(subnet: Subnet): Promise<bigint | undefined> {
    const lanes = (await this.readAllLanes(subnet))
      .map((lane) => ({ lane, earliest: lane.tree.earliestRelease(lane.window) }))
      .filter(({ earliest }) => earliest < Number.POSITIVE_INFINITY)
    // Concurrent requests would all pick the oldest release, so after a lost race any lane will do.
    const racing = this.tx.attempt > 1
    let best: { value: bigint; since: number } | undefined
    for (const { lane, earliest } of racing
      ? shuffled(this.tx.ctx, lanes)
      : lanes.sort((a, b) => a.earliest - b.earliest)) {
      if (best && (racing || best.since <= earliest)) break
      const run = await lane.tree.longestFree(lane.window)
      if (run && (!best || run.since < best.since)) best = { value: lane.addressAt(run.first), since: run.since }
    }
    return best?.value
  }

  private async lane(subnet: Subnet, number: number): Promise<Lane> {
    const known = this.lanes.get(`${subnet.id} ${number}`)
    return known ?? this.open(subnet, number, await getRow<Head>(this.tx.ctx, laneKey(subnet, number)))
  }

  /** Every lane that has an address in a pool, with one call for those not read yet. */
  private async readAllLanes(subnet: Subnet): Promise<Lane[]> {
    const { poolLanes } = geometryOf(subnet)
    const unread = poolLanes.filter((number) => !this.lanes.has(`${subnet.id} ${number}`))
    const keys = unread.map((number) => laneKey(subnet, number))
    const rows = await getRows<Head>(this.tx.ctx, keys)
    for (const [n, number] of unread.entries()) await this.open(subnet, number, rows[n])
    return poolLanes.flatMap((number) => this.lanes.get(`${subnet.id} ${number}`) ?? [])
  }

  private async open(subnet: Subnet, number: number, row: Lane['row']): Promise<Lane> {
    const lane = new Lane(this.tx, subnet, number, row, await restedBy(this.tx.ctx))
    this.lanes.set(`${subnet.id} ${number}`, lane)
    return lane
  }

  private hints(subnet: Subnet): Hints {
    const cache = hintCache(this.tx.ctx)
    const key = `${subnet.id} ${subnet.createdAt} ${subnet.revision}`
    const hints = cache.get(key) ?? { open: [...geometryOf(subnet).poolLanes], bySlot: new Map() }
    cache.set(key, hints)
    return hints
  }

  private watchRaces(): void {
    const slot = slotOf(this.tx)
    this.tx.onEnd(({ committed, lost }) => {
      if (!committed && [...this.lanes.values()].some((lane) => lost(lane.key))) slot.leave()
    })
  }
}

function fixedIp({ id, family }: Subnet, value: bigint): FixedIp {
  return { subnetId: id, address: formatAddress({ family, value }) }
}
