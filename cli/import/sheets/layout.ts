import { isDeepStrictEqual } from 'node:util'
import type { InventoryRecord } from '../../../client/inventory.ts'
import { type Address, address, BITS, formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix, holds, hostRange, type Prefix, prefix, prefixAround } from '../../../core/ip/prefix.ts'
import { clip, contains, type Range, subtract, union } from '../../../core/ip/range.ts'
import type { Pool } from '../../../core/network/model.ts'
import { defaultPools } from '../../../core/network/subnets/shape.ts'
import { Blocks } from '../blocks.ts'
import { BadRow, type Findings } from '../findings.ts'
import type { AddressRow, PrefixRow, RangeRow, Row } from './rows.ts'

/** A subnet as the rows describe it. */
export interface Draft {
  readonly block: Prefix
  readonly where: string
  readonly existing?: InventoryRecord<'subnet'>
  /** Missing if the subnet follows from an address. */
  row?: PrefixRow
  container?: Prefix
  gateway?: string
  readonly ranges: RangeRow[]
}

export interface Layout {
  readonly subnets: readonly Draft[]
  readonly addresses: readonly AddressRow[]
}

/** An address that lies in a container but in none of its children gets a subnet no wider than this. */
const WIDEST_INFERRED_SUBNET = { 4: 24, 6: 64 }

/** Fits one VRF's nested prefixes into subnets that do not overlap, so that every address and range lies in one. */
export function layOut(
  rows: readonly Row[],
  existing: readonly InventoryRecord<'subnet'>[],
  findings: Findings,
): Layout {
  const subnets = new Blocks<Draft>()
  for (const each of existing)
    subnets.set(prefix(each.cidr), { block: prefix(each.cidr), where: '', existing: each, ranges: [] })
  const containers = declare(
    rows.filter((row) => row.kind === 'prefix'),
    subnets,
    findings,
  )

  const placed = rows.filter((row) => row.kind !== 'prefix')
  // From the widest mask down, so that a /32 finds the /24 that another address has named.
  for (const row of placed.toSorted((a, b) => (a.block?.length ?? 129) - (b.block?.length ?? 129))) {
    const container = containers.holding(row.address)?.block
    const widest = row.block ?? container
    if (!widest || subnets.holding(row.address)) continue
    // A mask that takes in other subnets is a container's, also if that was listed in an earlier import.
    const contained =
      subnets.inside(widest) !== undefined || (container !== undefined && widest.length <= container.length)
    const longest = Math.max(widest.length, WIDEST_INFERRED_SUBNET[widest.family])
    const block = contained ? freeBlock(subnets, row.address, longest) : widest
    subnets.set(block, { block, where: row.where, container, ranges: [] })
    const why = container ? 'In a container but in none of its children' : 'In no listed prefix'
    findings.note(`${row.where} (${formatPrefix(block)})`, `${why}, so a subnet is made for it`)
  }

  const touched = new Map<Draft, string>()
  const addresses = placed.flatMap((row) => {
    const subnet = findings.attempt(row.where, () => place(row, subnets))
    if (subnet && !touched.has(subnet)) touched.set(subnet, row.where)
    return subnet && row.kind === 'address' ? row : []
  })
  const drafts = subnets.values().flatMap((draft) => {
    const where = draft.row?.where ?? touched.get(draft)
    return where === undefined ? [] : { ...draft, where }
  })
  return { subnets: drafts, addresses }
}

/** Adds the prefixes that hold no other, and answers the rest. */
function declare(rows: readonly PrefixRow[], subnets: Blocks<Draft>, findings: Findings): Blocks<PrefixRow> {
  const listed = new Blocks<PrefixRow>()
  for (const row of rows) {
    const duplicate = listed.get(row.block)
    if (!duplicate) listed.set(row.block, row)
    else if (!isRepeat(row, duplicate)) findings.fault(row.where, listedTwice(formatPrefix(row.block), duplicate))
  }
  const containers = new Blocks<PrefixRow>()
  for (const row of listed.values().sort((a, b) => a.block.length - b.block.length)) {
    const { block, where } = row
    const outer = subnets.around(block)
    const same = outer?.block.length === block.length
    if (!same && (row.container || listed.inside(block) || subnets.inside(block))) {
      containers.set(block, row)
      findings.note(`${where} (${formatPrefix(block)})`, "A container: it is kept only as its subnets' tag container:")
    } else if (outer && !same) {
      findings.fault(where, `${formatPrefix(block)} lies within subnet ${formatPrefix(outer.block)} of the deployment.`)
    } else {
      const draft: Draft = { block, where, ranges: [], ...outer, row, container: containers.around(block)?.block }
      subnets.set(block, draft)
      findings.attempt(where, () => setGateway(draft, row.gateway))
    }
  }
  return containers
}

export function isRepeat(row: Row, duplicate: Row): boolean {
  return isDeepStrictEqual({ ...row, where: '' }, { ...duplicate, where: '' })
}

export function listedTwice(what: string, duplicate: Row): string {
  return `${what} is also on ${duplicate.where}, with other values. Remove one, or give them different VRFs.`
}

/** The widest block from `length` on that overlaps no subnet, and in which a machine can have the address. */
function freeBlock(subnets: Blocks<Draft>, at: Address, length: number): Prefix {
  const block = prefixAround(at, length)
  const fits = !subnets.inside(block) && contains(hostRange(block), at.value)
  return fits || length === BITS[at.family] ? block : freeBlock(subnets, at, length + 1)
}

function place(row: RangeRow | AddressRow, subnets: Blocks<Draft>): Draft {
  const subnet = subnets.holding(row.address)
  if (!subnet) {
    const advice = 'Give it a mask, or import its prefix in the same VRF.'
    throw new BadRow(`${formatAddress(row.address)} lies in no subnet. ${advice}`)
  }
  if (row.kind === 'address') setGateway(subnet, row.gateway)
  else if (contains(subnet.block, row.last)) subnet.ranges.push(row)
  else throw new BadRow(`The range runs past the end of ${formatPrefix(subnet.block)}. Split it.`)
  return subnet
}

function setGateway(subnet: Draft, gateway: Address | undefined): void {
  if (!gateway) return
  const [text, cidr] = [formatAddress(gateway), formatPrefix(subnet.block)]
  const known = subnet.gateway ?? subnet.existing?.gateway ?? text
  if (known !== text) throw new BadRow(`The gateway of ${cidr} is ${known} already, so it cannot be ${text}.`)
  const linkLocal = holds(prefix('fe80::/10'), gateway)
  if (!holds(subnet.block, gateway) && !linkLocal) throw new BadRow(`The gateway ${text} lies outside ${cidr}.`)
  subnet.gateway = text
}

/**
 * Ranges become the pools, and withheld ones are cut out of them. With no ranges the whole subnet is the pool. Pools that
 * somebody has shaped in the deployment are added to, not replaced. Applying the same rows again changes nothing.
 */
export function shapeOf({ block, existing, ranges, gateway: named }: Draft): {
  gateway: string | null
  pools: readonly Pool[]
} {
  const gateway = named ?? existing?.gateway ?? null
  if (existing && gateway === existing.gateway && ranges.length === 0) return { gateway, pools: existing.pools ?? [] }
  const whole = defaultPools(block, existing?.gateway ?? null)
  const current = existing?.pools ?? whole
  const spans = (withheld: boolean): Range[] =>
    ranges.filter((row) => row.withheld === withheld).map((row) => ({ first: row.address.value, last: row.last }))
  const kept = spans(false).length > 0 && isDeepStrictEqual(current, whole) ? [] : current
  const rangeOf = ({ start, end }: Pool): Range => ({ first: address(start).value, last: address(end).value })
  const holes = union([...spans(true), ...(gateway ? [rangeOf({ start: gateway, end: gateway })] : [])])
  const pools = subtract(clip(union([...kept.map(rangeOf), ...spans(false)]), hostRange(block)), holes)
  const text = (value: bigint): string => formatAddress({ family: block.family, value })
  return { gateway, pools: pools.map(({ first, last }) => ({ start: text(first), end: text(last) })) }
}
