import { type Address, type Family, formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix, holds, hostRange, type Prefix, prefixAround } from '../../../core/ip/prefix.ts'
import { covers } from '../../../core/ip/range.ts'
import { BadRow, type Findings, quoted } from '../findings.ts'
import {
  endsOf,
  itemsOf,
  type Masked,
  readFlag,
  readMac,
  readMasked,
  readPrefix,
  readShort,
  readSpan,
} from './cells.ts'
import { isRange } from './content.ts'
import type { RangeRow, Row } from './rows.ts'
import type { Values } from './values.ts'

/** The length of a prefix for which the file gives none. */
export type PrefixLengths = Partial<Record<Family, number>>

export interface Surroundings {
  /** The subnets that the title above the row names. */
  readonly blocks: readonly Prefix[]
  readonly mask?: string
  readonly prefixLengths: PrefixLengths
}

const UNASSIGNED = /^(dhcp|dynamic|tb[ad]|\?+)$/i
const NO_GATEWAY = /^((directly )?connected|direct|on.?link|no gateway)$/i

/** Reads one row as addresses, prefixes or ranges. */
export class RowReader {
  private readonly values: Values
  private readonly around: Surroundings
  private readonly findings: Findings

  constructor(values: Values, around: Surroundings, findings: Findings) {
    this.values = values
    this.around = around
    this.findings = findings
  }

  addresses(): Row[] {
    const { address, address6, prefix, prefix6, mac, status = '' } = this.values.cells
    const free = /^(free|available|unused)$/i.test(status)
    const cells = [address, address6].flatMap((cell) => (cell && !UNASSIGNED.test(cell) ? itemsOf(cell) : []))
    if (cells.length === 0) {
      if (address || address6 || free) return this.leaveOut('It has no address of its own')
      return prefix || prefix6 ? this.prefixes() : this.missing('address')
    }
    if (free) this.findings.leaveOut(this.values.where, 'Marked as free, so no port is made')
    // The columns for the mask, the gateway and the MAC describe a row's first address.
    const [first = '', ...others] = cells
    const masked = this.masked(endsOrSelf(first)[0] ?? first, true)
    const near = masked.block ?? prefixAround(masked.address, 24)
    const main = { gateways: this.gateways(masked.block, masked.address), mac: mac && readMac(mac), ...masked }
    return [
      ...this.holder(first, main, free),
      ...others.flatMap((cell) => {
        const [start = ''] = endsOrSelf(cell)
        const own = /^\.?\d{1,3}$/.test(start) ? readShort(start, near) : this.masked(start, false)
        return this.holder(cell, own, free)
      }),
      ...this.heldRanges(masked.block ? [masked.block] : []),
    ]
  }

  prefixes(): Row[] {
    const { prefix, prefix6, status = '', start, end, range } = this.values.cells
    if (prefix?.endsWith('(folder)')) return this.leaveOut('A folder, which Berth has no place for')
    const cells = [prefix, prefix6].flatMap((cell) => (cell && !UNASSIGNED.test(cell) ? itemsOf(cell) : []))
    if (cells.length === 0)
      return prefix || prefix6 ? this.leaveOut('It has no prefix of its own') : this.missing('prefix')
    const blocks = cells.map((cell, n) => this.prefix(cell, n === 0))
    const [first] = blocks as [Prefix]
    const details = this.values.details()
    const container = /^container$/i.test(status) || details.tags.some((tag) => /^type:container$/i.test(tag))
    const gateways = this.gateways(first)
    const rows = blocks.map((block): Row => {
      const ownerOf = (gateway: Address): Prefix =>
        blocks.find((each) => holds(each, gateway)) ?? blocks.find((each) => each.family === gateway.family) ?? first
      const own = gateways.filter((gateway) => ownerOf(gateway) === block)
      return { kind: 'prefix', ...this.located(own), ...details, block, container, heldBack: this.heldBack() }
    })
    const pools = start || end || range ? this.spans(first) : []
    const partial = pools.filter(({ address, last }) => !covers({ first: address.value, last }, hostRange(first)))
    return [...rows, ...partial.map((pool) => ({ ...pool, block: first })), ...this.heldRanges(blocks)]
  }

  ranges(): Row[] {
    const [near] = this.around.blocks
    return this.spans(near).map((span) => ({ ...span, gateways: this.gateways(span.block), heldBack: this.heldBack() }))
  }

  /** A port for an address. A range in its place is somebody's too, and is held back. */
  private holder(cell: string, at: Masked & { gateways?: Address[]; mac?: string }, free: boolean): Row[] {
    const { device = '', role = '' } = this.values.cells
    const { mac, gateways, ...masked } = at
    const located = Object.assign(this.located(gateways), masked)
    if (isRange(cell)) {
      const { last } = readSpan(endsOf(cell), '', at.block ?? prefixAround(at.address, 24))
      return free ? [] : [{ kind: 'range', ...located, last, heldBack: 'A range that is in use' }]
    }
    const shared = /^(anycast|vip|vrrp|hsrp|glbp|carp)$/i.test(role)
    const details = this.values.details()
    return [{ kind: 'address', ...located, ...details, mac, device: this.values.fitted(device), shared, free }]
  }

  /** An address with its subnet: from the row's prefix, else from a mask, else from the title. */
  private masked(cell: string, isFirst: boolean): Masked {
    const { prefix, prefix6, mask } = this.values.cells
    const isShort = /^\.\d{1,3}$/.test(cell)
    const near = isShort ? (prefix ? this.prefix(prefix, true) : this.around.blocks[0]) : undefined
    const own = near ? readShort(cell, near) : readMasked(cell, isFirst ? mask : '')
    const { address } = own
    const named = (address.family === 6 && prefix6) || (isFirst ? prefix : undefined)
    if (!named) {
      const titled = own.block ?? this.around.blocks.find((block) => holds(block, address))
      const { mask: usual } = this.around
      return { address, block: titled ?? (usual && address.family === 4 ? readMasked(cell, usual).block : undefined) }
    }
    const block =
      named.includes('/') || !own.block ? this.prefix(named, isFirst) : readPrefix(named, `${own.block.length}`)
    if (holds(block, address)) return { address, block }
    throw new BadRow(`${formatAddress(address)} lies outside its subnet ${formatPrefix(block)}.`)
  }

  private prefix(cell: string, isFirst: boolean): Prefix {
    const { address, block } = readMasked(cell)
    const given = isFirst ? this.values.cells.mask : undefined
    const usual = (address.family === 4 ? this.around.mask : undefined) ?? this.around.prefixLengths[address.family]
    return readPrefix(cell, given ?? (block ? '' : `${usual ?? ''}`))
  }

  private spans(near?: Prefix): RangeRow[] {
    const { range, start, end, mask } = this.values.cells
    const ends = range ? itemsOf(range).map(endsOf) : [[start, end]]
    return ends.map((each) => ({ kind: 'range', ...this.located(), ...readSpan(each, mask, near) }))
  }

  /** What the row says that a DHCP server, or somebody else, hands out. */
  private heldRanges(blocks: readonly Prefix[]): RangeRow[] {
    const { heldStart, heldEnd } = this.values.cells
    const cells = this.values.lists.held.filter((cell) => readFlag(cell) !== false).flatMap(itemsOf)
    const ends = [...cells.map(endsOrSelf), ...(heldStart || heldEnd ? [[heldStart, heldEnd]] : [])]
    return ends.map(([start, end = start, extra]) => {
      const whole = start === end && start?.includes('/') ? readPrefix(start, '') : undefined
      const span = whole
        ? { address: { family: whole.family, value: whole.first }, last: whole.last }
        : readSpan([start, end, extra], '', blocks[0])
      const block = blocks.find((each) => holds(each, span.address))
      if (!block && blocks.length > 0) {
        throw new BadRow(
          `${formatAddress(span.address)} lies outside its subnet ${blocks.map(formatPrefix).join(', ')}.`,
        )
      }
      return { kind: 'range', ...this.located(), ...span, block, heldBack: 'A range for DHCP, or a reserved one' }
    })
  }

  private heldBack(): string | undefined {
    const { utilized, status = '' } = this.values.cells
    if (utilized && !readFlag(utilized)) throw new BadRow(`${quoted(utilized)} must be true or false.`)
    if (utilized) return 'Marked as utilized'
    const [word] = /^(reserved|deprecated|utili[sz]ed|full)$/i.exec(status) ?? []
    return word && `Its status is ${word.toLowerCase()}`
  }

  /** A column names gateways, or says whether the row's own address is one. */
  private gateways(near?: Prefix, own?: Address): Address[] {
    return this.values.lists.gateway.flatMap((cell) => {
      const flag = readFlag(cell)
      if (flag === false || NO_GATEWAY.test(cell)) return []
      if (flag && own) return own
      return itemsOf(cell.replace(/ ?\([^()]*\)/g, '')).map((item) => readShort(item, near).address)
    })
  }

  private located(gateways: readonly Address[] = []): Pick<Row, 'where' | 'space' | 'gateways'> {
    return { where: this.values.where, space: this.values.space, gateways }
  }

  private missing(what: string): [] {
    if (this.values.hasPlaceholder) return this.leaveOut(`It has no ${what} of its own`)
    throw new BadRow(`It has no ${what}.`)
  }

  private leaveOut(reason: string): [] {
    this.findings.leaveOut(this.values.where, reason)
    return []
  }
}

function endsOrSelf(cell: string): string[] {
  return isRange(cell) ? endsOf(cell) : [cell]
}
