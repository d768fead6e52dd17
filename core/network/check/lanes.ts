import { address, formatAddress } from '../../ip/address.ts'
import { clip, compareRanges, type RangeSet, subtract, totalSize, union } from '../../ip/range.ts'
import { differences } from '../../platform/check/derived.ts'
import { drop, put } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { groupBy } from '../../platform/group-by.ts'
import type { Row } from '../../platform/store/item.ts'
import { sumOf } from '../../platform/store/item.ts'
import { EVERY_SLOT, SLOTS } from '../../platform/store/slots.ts'
import type { Run } from '../allocation/free-tree.ts'
import {
  geometryOf,
  type Head,
  LANE_PREFIX,
  laneKey,
  laneOf,
  type Page,
  pageKey,
  positions,
} from '../allocation/lane.ts'
import { isSelfAddressed, networks, type Subnet, subnets } from '../model.ts'
import { holdings } from './holdings.ts'
import { buildTree, readRuns } from './lane-trees.ts'

interface Held {
  readonly subnetId: string
  readonly value: bigint
  readonly dhcp: boolean
}

/** The free addresses in a subnet's lanes are exactly those that no port holds, and the lanes' counts are right. */
export function checkLanes(scan: Scan): void {
  const everyHeld = holdings(scan).map(({ subnetId, address: text, dhcp }) => ({
    subnetId,
    value: address(text).value,
    dhcp,
  }))
  const heldIn = groupBy(everyHeld, ({ subnetId }) => subnetId)
  const pagesIn = groupBy(scan.family<Page>('page'), ({ pk }) => pk)
  for (const row of scan.all(subnets)) {
    const subnet = row.data
    const held = heldIn.get(subnet.id) ?? []
    // An empty subnet that is being deleted loses its lanes in several steps.
    if (held.length === 0 && (subnet.retiring || scan.find(networks, subnet.networkId)?.data.retiring)) continue
    if (isSelfAddressed(subnet)) {
      checkCounters(scan, row, held)
      continue
    }
    const byLane = groupBy(held, ({ value }) => laneOf(value))
    for (const lane of EVERY_SLOT) {
      checkLane(scan, row, lane, byLane.get(lane) ?? [], pagesIn.get(pageKey(subnet.id, lane, 0).pk) ?? [])
    }
  }
  const heads = scan.family('slot').filter(({ sk }) => sk.startsWith(LANE_PREFIX))
  for (const row of [...heads, ...scan.family('page')]) {
    const id = (row.sk.startsWith(LANE_PREFIX) ? row.sk : row.pk).split('#')[1] ?? ''
    if (scan.find(subnets, id)) continue
    const message = `This is left of subnet ${id}, which does not exist.`
    scan.report('lane', row, message, [row, subnets.key(id)], heldIn.has(id) ? undefined : [drop(row)])
  }
}

function countsOf(held: readonly Held[]): Row['counts'] {
  return { used: held.length, dhcp: held.filter(({ dhcp }) => dhcp).length }
}

/** On a SLAAC subnet the lanes only hold counts, and any lane may count any address. */
function checkCounters(scan: Scan, subnet: Row<Subnet>, held: readonly Held[]): void {
  const keys = EVERY_SLOT.map((lane) => laneKey(subnet.data, lane))
  const rows = keys.map((key) => scan.get(key))
  const faults = differences({ used: sumOf(rows, 'used'), dhcp: sumOf(rows, 'dhcp') }, countsOf(held))
  if (!faults) return
  const repair = keys.map((key, lane) => (lane === 0 ? put(key, undefined, countsOf(held)) : drop(key)))
  scan.report('count', subnet, `Subnet ${subnet.data.id} is miscounted. ${faults}`, [subnet, ...keys], repair)
}

function checkLane(scan: Scan, row: Row<Subnet>, lane: number, held: readonly Held[], pages: Row<Page>[]): void {
  const subnet = row.data
  const key = laneKey(subnet, lane)
  const head = scan.get<Head>(key)
  if (!head && held.length === 0 && pages.length === 0) return
  const { block, origin } = geometryOf(subnet)
  const whole = positions([block], origin, lane)
  const taken = union(held.map(({ value }) => (value - origin) / BigInt(SLOTS)).map((at) => ({ first: at, last: at })))
  const free = subtract(whole, taken)
  const some = (set: RangeSet): string => {
    const value = origin + BigInt(lane) + (set[0]?.first ?? 0n) * BigInt(SLOTS)
    const others = totalSize(set) - 1n
    return formatAddress({ family: subnet.family, value }) + (others > 0n ? ` and ${others} more` : '')
  }

  let runs: Run[] = []
  let fault: string | undefined
  try {
    if (head) runs = readRuns(head.data, pages)
    const stored = union(runs)
    if (!head) fault = 'is missing'
    else if (!sameSet(stored, free)) {
      const [offered, lost] = [subtract(stored, free), subtract(free, stored)]
      fault = offered.length > 0 ? `offers ${some(offered)}, which is not free` : `has lost ${some(lost)}`
    }
  } catch (error) {
    fault = `is damaged: ${(error as Error).message}`
  }

  const name = `Lane ${lane} of subnet ${subnet.id}`
  const counts = countsOf(held)
  if (fault) {
    const tree = buildTree(keepingRest(free, runs), head?.data, pages)
    const written = [...tree.pages].map(([number, page]) => put(pageKey(subnet.id, lane, number), page))
    const repair = [...written, ...pages.map(drop), put(key, tree.head, counts)]
    scan.report('lane', key, `${name} ${fault}.`, [row, key], repair)
  } else if (head) {
    const faults = differences(head.counts, counts)
    if (faults) scan.report('count', key, `${name} is miscounted. ${faults}`, [key], [put(key, head.data, counts)])
  }
}

function sameSet(a: RangeSet, b: RangeSet): boolean {
  return a.length === b.length && a.every(({ first, last }, n) => first === b[n]?.first && last === b[n]?.last)
}

/** The free positions as runs, keeping the release times of those that were resting. */
function keepingRest(free: RangeSet, old: readonly Run[]): Run[] {
  const resting = old.flatMap((run) =>
    run.since > 0 ? clip(free, run).map((part) => ({ ...part, since: run.since })) : [],
  )
  const rested = subtract(free, union(resting)).map((part) => ({ ...part, since: 0 }))
  return [...resting, ...rested].sort(compareRanges)
}
