import { holds } from '../../../core/ip/prefix.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import { BadRow, type Findings, quoted } from '../findings.ts'
import { type Line, plain } from '../table.ts'
import { findMasked, type Masked } from './cells.ts'
import { type Column, cellsOf } from './column.ts'
import { contentOf } from './content.ts'
import type { Field } from './headings.ts'

// Content fills only the places that headings have left open. A column of addresses beside a known one stays a tag.

/** Addresses under these headings are some other machine's, or follow from the subnet. */
const NOT_THE_ROWS_OWN = /dns|name ?server|ntp|dhcp|relay|helper|broadcast|wildcard|next.?hop|(^|[^a-z])nat([^a-z]|$)/i

const FIELDS = {
  addresses: { 4: 'address', 6: 'address6' },
  prefixes: { 4: 'prefix', 6: 'prefix6' },
} as const

/** Gives meanings to columns by what they hold, and throws where that could be read in two ways. */
export function recognise(columns: readonly Column[], file: string, findings: Findings): void {
  const table = new Recogniser(columns)
  table.findMask()
  table.findMac()
  table.findKeys()
  for (const { heading, content } of table.open().filter((column) => !table.repeatsKey(column))) {
    const field = { addresses: 'address', prefixes: 'prefix', MACs: 'mac', ranges: 'held' }[content.kind as string]
    if (!field) continue
    const advice = `If they belong to the plan, add --column ${quoted(`${heading}=${field}`)}`
    findings.note(file, `The column ${quoted(heading)} holds ${content.kind}, and is only kept as a tag. ${advice}`)
  }
}

class Recogniser {
  private readonly columns: readonly Column[]

  constructor(columns: readonly Column[]) {
    this.columns = columns
  }

  /** The columns about which nothing is decided. */
  open(kind?: string): Column[] {
    return this.columns.filter(
      ({ by, content, heading }) => !by && (kind ?? content.kind) === content.kind && !NOT_THE_ROWS_OWN.test(heading),
    )
  }

  /** A mask in a column of its own tells prefixes from addresses, so this comes first. */
  findMask(): void {
    const keys = this.having('address', 'prefix')
    const needed = keys.length === 0 || keys.some((key) => cellsOf(key).some((cell) => !cell.includes('/')))
    const [first, ...others] = this.open('masks')
    if (first && needed && this.having('mask').length === 0) {
      const length = (mask = ''): number | undefined => findMasked('10.0.0.0', mask)?.block?.length
      const differs = ({ sample, index }: Column): boolean =>
        sample.some(({ cells }) => cells[first.index] && length(cells[first.index]) !== length(cells[index]))
      if (others.some(differs)) throw ambiguous([first, ...others], 'mask')
      assign(first, 'mask')
    }
    for (const column of this.columns.filter(({ content }) => content.kind === 'addresses')) {
      column.content = contentOf(column.sample.map((line) => ({ cell: cellOf(line, column), mask: this.mask(line) })))
    }
    for (const column of this.having('address', 'address6')) {
      // One such row is more likely a mistake than a list of subnets.
      const isList = column.sample.length > 1 || /^ipv[46]$/.test(plain(column.heading))
      if (column.by === 'flag' || column.content.kind !== 'prefixes' || !isList) continue
      const field = FIELDS.prefixes[column.content.family]
      if (this.having(field).length === 0) assign(column, field)
    }
  }

  findMac(): void {
    const [only, other] = this.open('MACs')
    if (only && !other && this.having('mac').length === 0) assign(only, 'mac')
  }

  findKeys(): void {
    if (this.having('address', 'address6').length > 0) {
      const [known] = this.having('address', 'address6')
      this.takeOnePerFamily('prefixes', (column) => known !== undefined && this.liesIn(known, column))
      // A server's other addresses may be anybody's, so only that of the other family is taken.
      for (const family of [4, 6] as const) {
        const [only, other] = this.lacking('addresses', family)
        if (only && !other) assign(only, FIELDS.addresses[family])
      }
      return
    }
    const named = this.having('prefix', 'prefix6', 'start', 'range').length > 0
    this.takeOnePerFamily('prefixes')
    const prefixes = this.having('prefix', 'prefix6')
    if (prefixes.length === 0 && !named) this.takeOnePerFamily('addresses')
    for (const prefix of prefixes) this.findAddressIn(prefix)
  }

  /** Whether a column only says again what the row's address or prefix says. */
  repeatsKey(column: Column): boolean {
    return this.having('address', 'address6', 'prefix', 'prefix6', 'start').some((key) =>
      column.sample.every((line) => {
        const [own, other] = [this.read(line, column), this.read(line, key)]
        return own && other && [other.address.value, other.block?.first, other.block?.last].includes(own.address.value)
      }),
    )
  }

  /** Beside a prefix, addresses that lie in it are its machines if it has several. One for each may be its gateway. */
  private findAddressIn(prefix: Column): void {
    const inside = this.open('addresses').filter((column) => this.liesIn(column, prefix) && !this.repeatsKey(column))
    const [first] = inside
    const varying = inside.filter((column) =>
      [...groupBy(column.sample, (line) => cellOf(line, prefix)).values()].some(
        (lines) => new Set(lines.map((line) => cellOf(line, column))).size > 1,
      ),
    )
    if (varying.length > 1) throw ambiguous(varying, 'address')
    if (varying[0]) assign(varying[0], prefix.field === 'prefix' ? 'address' : 'address6')
    else if (first && this.having('gateway').length === 0) {
      const flags = ['gateway', 'address', 'tag'].map((field) => `--column ${quoted(`${first.heading}=${field}`)}`)
      const what = `${inside.map(({ heading }) => quoted(heading)).join(' and ')} may name the gateway of`
      throw new BadRow(`${what} ${quoted(prefix.heading)}, or a machine in it. Add ${flags.join(', or ')}.`)
    }
  }

  private takeOnePerFamily(kind: keyof typeof FIELDS, fits = (_: Column): boolean => true): void {
    for (const family of [4, 6] as const) {
      const [first, ...rest] = this.lacking(kind, family).filter(fits)
      if (!first) continue
      const others = rest.filter((it) => it.sample.some((line) => cellOf(line, it) !== cellOf(line, first)))
      if (others.length > 0) throw ambiguous([first, ...others], FIELDS[kind][4])
      assign(first, FIELDS[kind][family])
    }
  }

  /** The open columns of this kind and family, unless some column has that place already. */
  private lacking(kind: keyof typeof FIELDS, family: 4 | 6): Column[] {
    const isOfFamily = ({ content }: Column): boolean => 'family' in content && content.family === family
    const holders = this.having(...Object.values(FIELDS[kind]))
    const taken = holders.some(
      (it) => isOfFamily(it) || (it.field === FIELDS[kind][family] && !('family' in it.content)),
    )
    return taken ? [] : this.open(kind).filter(isOfFamily)
  }

  /** Whether most addresses of a column lie in their row's prefix. */
  private liesIn(addresses: Column, prefixes: Column): boolean {
    const inside = addresses.sample.filter((line) => {
      const [address, block] = [this.read(line, addresses)?.address, this.read(line, prefixes)?.block]
      return address && block && holds(block, address)
    })
    return inside.length > addresses.sample.length / 2
  }

  private having(...fields: Field[]): Column[] {
    return this.columns.filter(({ field }) => fields.includes(field))
  }

  private mask(line: Line): string | undefined {
    const [column] = this.having('mask')
    return column && cellOf(line, column)
  }

  private read(line: Line, column: Column): Masked | undefined {
    return findMasked(cellOf(line, column), this.mask(line))
  }
}

function cellOf({ cells }: Line, { index }: Column): string {
  return cells[index] ?? ''
}

function assign(column: Column, field: Field): void {
  Object.assign(column, { field, by: 'content' })
}

function ambiguous(columns: readonly Column[], field: Field): BadRow {
  const names = columns.map(({ heading }) => quoted(heading)).join(' and ')
  const flag = `--column ${quoted(`${columns[0]?.heading}=${field}`)}`
  return new BadRow(
    `The columns ${names} each hold ${columns[0]?.content.kind}. Say which is the ${field}, as in ${flag}.`,
  )
}
