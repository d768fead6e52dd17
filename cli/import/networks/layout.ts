import type { InventoryRecord } from '../../../client/inventory.ts'
import { type Address, BITS, formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix, holds, hostRange, type Prefix, prefix, prefixAround } from '../../../core/ip/prefix.ts'
import { contains, type Range } from '../../../core/ip/range.ts'
import { Blocks } from '../blocks.ts'
import { BadRow, type Findings } from '../findings.ts'
import type { PrefixLengths } from '../sheets/row-reader.ts'
import type { AddressRow, PrefixRow, RangeRow, Row } from '../sheets/rows.ts'
import { distinctPrefixes, NESTED_ADVICE, type Nested, signsOfUse } from './nesting.ts'

/** A subnet as the rows describe it. */
export interface Draft {
  readonly block: Prefix
  /** Empty for a subnet of the deployment that no row concerns. */
  where: string
  readonly existing?: InventoryRecord<'subnet'>
  /** Missing if the subnet follows from an address. */
  readonly row?: PrefixRow
  readonly container?: Prefix
  gateway?: string
  readonly pools: Range[]
  readonly heldBack: Range[]
}

export interface LayoutOptions {
  readonly nested?: Nested
  readonly prefixLengths?: PrefixLengths
}

/** An address that lies in a container but in none of its children gets a subnet no wider than this. */
const WIDEST_INFERRED_SUBNET = { 4: 24, 6: 64 }

const LINK_LOCAL = prefix('fe80::/10')

/** Fits one network's nested prefixes into subnets that do not overlap, so that every address and range lies in one. */
export class Layout {
  /** Each address that is to have a port, with its subnet. */
  readonly addresses = new Map<AddressRow, Draft>()
  private readonly drafts = new Blocks<Draft>()
  private readonly containers = new Blocks<PrefixRow>()
  private readonly options: LayoutOptions
  private readonly findings: Findings

  constructor(
    rows: readonly Row[],
    subnets: readonly InventoryRecord<'subnet'>[],
    options: LayoutOptions,
    findings: Findings,
  ) {
    this.options = options
    this.findings = findings
    for (const existing of subnets) this.add({ block: prefix(existing.cidr), where: '', existing })
    this.declare(rows)
    const placed = rows.filter((row) => row.kind !== 'prefix')
    this.infer(placed)
    for (const row of placed) findings.attempt(row.where, () => this.place(row))
    for (const { where, gateways } of this.containers.values()) {
      for (const gateway of gateways) this.holdBack(this.drafts.holding(gateway), only(gateway), where, 'A gateway')
    }
  }

  /** Those that the rows concern. */
  get subnets(): Draft[] {
    return this.drafts.values().filter(({ where }) => where !== '')
  }

  /** Makes each listed prefix a subnet or a container, the widest first. */
  private declare(rows: readonly Row[]): void {
    const { drafts, containers, findings } = this
    const { nested } = this.options
    const listed = distinctPrefixes(rows, findings)
    const isInSubnet = ({ address }: AddressRow | RangeRow, outer: PrefixRow): boolean =>
      (drafts.holding(address)?.block.length ?? 0) > outer.block.length
    const signs = signsOfUse(listed, rows, isInSubnet)
    for (const row of listed.values().sort((a, b) => a.block.length - b.block.length)) {
      const { block, where } = row
      const [cidr, outer] = [formatPrefix(block), drafts.around(block)]
      const isSame = outer?.block.length === block.length
      const inner = drafts.inside(block) ?? listed.inside(block)
      const sign = inner && !row.container ? signs.get(row) : undefined
      const keepsOuter = nested === 'outer' && !drafts.inside(block)
      if (outer && !isSame && !row.container) {
        const within = `${cidr} lies within subnet ${formatPrefix(outer.block)}`
        if (nested !== 'outer')
          findings.fault(where, `${within} of the deployment. --nested outer holds it back there.`)
        else this.holdBack(outer, block, `${where} (${cidr})`, 'A prefix within a subnet, which makes none of its own')
      } else if (!isSame && (row.container || (inner && !(sign && keepsOuter)))) {
        containers.set(block, row)
        if (inner && sign && nested !== 'inner') {
          const held = `${formatPrefix(inner.block)} (${inner.where || 'in the deployment'})`
          findings.fault(where, `${cidr} holds ${held}, but is in use itself: it has ${sign}. ${NESTED_ADVICE}`)
        } else findings.leaveOut(`${where} (${cidr})`, "A container: it is kept only as its subnets' tag container:")
      } else {
        const draft = this.add({ ...outer, block, where, row, container: containers.around(block)?.block })
        if (row.heldBack) this.holdBack(draft, block, `${where} (${cidr})`, `${row.heldBack}, so it has no pool`)
        findings.attempt(where, () => this.setGateways(draft, row))
      }
    }
  }

  /** Makes subnets for the addresses and ranges that lie in none. */
  private infer(rows: readonly (AddressRow | RangeRow)[]): void {
    const { drafts, findings } = this
    const { nested, prefixLengths } = this.options
    // A /32 and an address without a mask come last, to find the /24 that another address has named.
    const turnOf = ({ block }: AddressRow | RangeRow): number => {
      if (!block || block.length === BITS[block.family]) return 1000
      return nested === 'inner' ? -block.length : block.length
    }
    const fromMasks = new Set<Draft>()
    for (const row of rows.toSorted((a, b) => turnOf(a) - turnOf(b))) {
      const holder = drafts.holding(row.address)
      if (holder) {
        if (!row.block || row.block.length <= holder.block.length || turnOf(row) === 1000) continue
        const clash = `Its subnet ${formatPrefix(row.block)} lies within ${formatPrefix(holder.block)} (${holder.where})`
        if (!nested && fromMasks.delete(holder)) findings.fault(row.where, `${clash}. ${NESTED_ADVICE}`)
        else findings.note(row.where, 'Its mask is narrower than that of the subnet in which it lies')
        continue
      }
      const container = this.containers.holding(row.address)
      const usual = prefixLengths?.[row.address.family]
      const widest = row.block ?? (usual === undefined ? container?.block : prefixAround(row.address, usual))
      if (!widest) continue
      // A mask that takes in other subnets is a container's, also if that was listed in an earlier import.
      const isContained = drafts.inside(widest) || (container && widest.length <= container.block.length)
      const longest = Math.max(widest.length, WIDEST_INFERRED_SUBNET[widest.family])
      const block = isContained ? this.freeBlock(row.address, longest) : widest
      const draft = this.add({ block, where: row.where, container: container?.block })
      if (!isContained) fromMasks.add(draft)
      const place = `${row.where} (${formatPrefix(block)})`
      const why = container ? 'In a container but in none of its children' : 'In no listed prefix'
      findings.note(place, `${why}, so a subnet is made for it`)
      if (container?.heldBack) this.holdBack(draft, block, place, 'Its container is held back, so it has no pool')
    }
  }

  /** The widest block from `length` on that overlaps no subnet, and in which a machine can have the address. */
  private freeBlock(at: Address, length: number): Prefix {
    const block = prefixAround(at, length)
    const fits = !this.drafts.inside(block) && contains(hostRange(block), at.value)
    return fits || length === BITS[at.family] ? block : this.freeBlock(at, length + 1)
  }

  private place(row: RangeRow | AddressRow): void {
    const subnet = this.drafts.holding(row.address)
    if (!subnet && row.kind === 'address' && row.free) return
    if (!subnet) {
      const advice = 'Give it a mask, import its prefix in the same VRF, or add --prefix-length.'
      throw new BadRow(`${formatAddress(row.address)} lies in no subnet. ${advice}`)
    }
    subnet.where ||= row.where
    this.setGateways(subnet, row)
    if (row.kind === 'address') return void (row.free || this.addresses.set(row, subnet))
    const range = { first: row.address.value, last: row.last }
    if (!contains(subnet.block, row.last)) {
      throw new BadRow(`The range runs past the end of ${formatPrefix(subnet.block)}. Split it.`)
    }
    const text = `${formatAddress(row.address)}-${formatAddress({ ...row.address, value: row.last })}`
    if (row.heldBack) this.holdBack(subnet, range, `${row.where} (${text})`, row.heldBack)
    else subnet.pools.push(range)
  }

  /** A subnet has one gateway. Any other that is named for it is held back. */
  private setGateways(subnet: Draft, { where, gateways, block }: Row): void {
    for (const gateway of gateways) {
      const text = formatAddress(gateway)
      const isOwn = holds(subnet.block, gateway) || (subnet.block.family === 6 && holds(LINK_LOCAL, gateway))
      // The row's own subnet may have been cut up, or be one of two.
      const other = isOwn ? subnet : this.drafts.holding(gateway)
      if (!isOwn && !(block && holds(block, gateway)) && (gateway.family === subnet.block.family || !other)) {
        throw new BadRow(`The gateway ${text} lies outside ${formatPrefix(subnet.block)}.`)
      }
      if (!other) continue
      other.where ||= where
      other.gateway ??= other.existing?.gateway ?? text
      if (other.gateway === text) continue
      this.holdBack(
        other,
        only(gateway),
        `${where} (${text})`,
        'A further gateway of a subnet, which can have only one',
      )
    }
  }

  private holdBack(subnet: Draft | undefined, { first, last }: Range, where: string, reason: string): void {
    if (!subnet || subnet.heldBack.some((range) => range.first === first && range.last === last)) return
    subnet.where ||= where
    subnet.heldBack.push({ first, last })
    this.findings.holdBack(where, reason)
  }

  private add(fields: Omit<Draft, 'pools' | 'heldBack'>): Draft {
    const draft = { ...fields, pools: [], heldBack: [] }
    this.drafts.set(draft.block, draft)
    return draft
  }
}

function only({ value }: Address): Range {
  return { first: value, last: value }
}
