import { BITS } from '../../../core/ip/address.ts'
import { holds, type Prefix } from '../../../core/ip/prefix.ts'
import type { Findings } from '../findings.ts'
import type { Line, Sheet } from '../table.ts'
import { readMasked } from './cells.ts'
import { type Column, cellsOf } from './column.ts'
import type { ChosenColumns, Field } from './headings.ts'
import { columnsOf, type RowKind, rowKindOf, useOf } from './meanings.ts'
import { emptyNautobotCells } from './nautobot.ts'
import { type PrefixLengths, RowReader } from './row-reader.ts'
import type { PrefixRow, Row } from './rows.ts'
import { type TitledTable, tablesOf } from './tables.ts'
import { namesPrefix, type Title } from './titles.ts'
import { Values } from './values.ts'

export interface SheetOptions {
  readonly chosen: ChosenColumns
  readonly prefixLengths: PrefixLengths
}

/** The prefixes, ranges and addresses in a sheet from NetBox, Nautobot, phpIPAM or a person. */
export function readRows(sheet: Sheet, options: SheetOptions, findings: Findings): Row[] {
  return tablesOf(sheet, options.chosen, findings).flatMap(
    (table) => findings.attempt(table.file, () => readTable(table, options, findings)) ?? [],
  )
}

function readTable(table: TitledTable, { chosen, prefixLengths }: SheetOptions, findings: Findings): Row[] {
  emptyNautobotCells(table)
  const columns = columnsOf(table, chosen, findings)
  const kind = rowKindOf(columns)
  for (const column of columns) {
    const { heading, by } = column
    const [example = ''] = cellsOf(column)
    findings.columns.push({ file: table.file, column: heading, use: useOf(column, kind), by, example })
  }
  if (table.lines.length === 0) findings.note(table.file, 'A header, but no rows')
  const ordered = columns.toSorted((a, b) => gatewayRank(a) - gatewayRank(b))
  return [...table.blocks].flatMap(([title, lines]) => {
    const titled = findings.attempt(title.where, () => readTitle(title, prefixLengths, findings)) ?? []
    const blocks = titled.flatMap((row) => (row.kind === 'prefix' ? row.block : []))
    const around = { blocks, mask: title.facts.mask, prefixLengths }
    const read = (line: Line): Row[] =>
      new RowReader(new Values(ordered, line, title.facts, kind, findings), around, findings)[kind]()
    const rows = lines.flatMap((line) => findings.attempt(line.where, () => read(line)) ?? [])
    return [...withTitle(titled, rows, kind, findings), ...withGateway(title, rows, findings)]
  })
}

/** The address that routers share is the default gateway, wherever its column stands. */
function gatewayRank({ field, heading }: Column): number {
  return field === 'gateway' && !/^(default )?(gateway|gw)$|vip|virtual|hsrp|vrrp/i.test(heading) ? 1 : 0
}

/** A title that names a subnet is read like a row of prefixes. */
function readTitle({ where, facts }: Title, prefixLengths: PrefixLengths, findings: Findings): Row[] {
  if (!namesPrefix(facts)) return []
  const columns = Object.keys(facts).map((label, index) => ({
    index,
    label,
    field: (label === 'vlan' ? 'tag' : label) as Field,
  }))
  const values = new Values(columns, { where, cells: Object.values(facts) }, {}, 'prefixes', findings)
  return new RowReader(values, { blocks: [], prefixLengths }, findings).prefixes()
}

/** A title's subnet counts if its rows lie in it, or if it has none. Above narrower subnets it is their container. */
function withTitle(titled: readonly Row[], rows: readonly Row[], kind: RowKind, findings: Findings): Row[] {
  const isNarrower = (block: Prefix | undefined, { block: outer }: PrefixRow): boolean =>
    block !== undefined && block.length > outer.length && block.length < BITS[block.family]
  return titled.flatMap((title): Row[] => {
    if (title.kind !== 'prefix') return [title]
    const inside = rows.filter((row) => row.kind !== 'prefix' && holds(title.block, row.address))
    const isDualStack = titled.some((other) => other !== title && other.kind === 'prefix')
    if (kind === 'prefixes' || (rows.length > 0 && inside.length === 0 && !isDualStack)) {
      findings.leaveOut(title.where, 'A title whose prefix is not the subnet of the rows below it')
      return []
    }
    const container = inside.some(({ block }) => isNarrower(block, title))
    const spaces = new Map(inside.map(({ space }) => [JSON.stringify(space), space]))
    return (spaces.size > 0 ? [...spaces.values()] : [title.space]).map((space) => ({
      ...title,
      space,
      container,
      isTitle: true,
    }))
  })
}

/** A title may name the gateway, and leave the subnet to its rows. */
function withGateway({ where, facts }: Title, rows: readonly Row[], findings: Findings): readonly Row[] {
  if (!facts.gateway || namesPrefix(facts)) return rows
  const gateway = findings.attempt(where, () => readMasked(facts.gateway ?? '').address)
  const first = gateway && (rows.find(({ block }) => block && holds(block, gateway)) ?? rows[0])
  return rows.map((row) => (gateway && row === first ? { ...row, gateways: [...row.gateways, gateway] } : row))
}
