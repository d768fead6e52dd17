import type { Findings } from '../findings.ts'
import { isWhole, type Line, plain, type Sheet, type Table } from '../table.ts'
import type { ChosenColumns } from './headings.ts'
import { findHeader, rolesOf } from './lines.ts'
import { type Title, TitleReader } from './titles.ts'

/** The rows of a sheet that have one header. It may be repeated, as in phpIPAM's block for each subnet. */
export interface TitledTable extends Table {
  readonly lines: Line[]
  /** Each title with the rows below it, if any. Rows that have no title have an empty one. */
  readonly blocks: Map<Title, Line[]>
}

/** Splits a sheet into tables, and gives each row the title above it. */
export function tablesOf(sheet: Sheet, chosen: ChosenColumns, findings: Findings): TitledTable[] {
  const { index: first } = findHeader(sheet.lines, chosen)
  const roles = rolesOf(sheet.lines, first, chosen)
  const tables = new Map<string, TitledTable>()
  const tableWith = (header: readonly string[], where: string): TitledTable => {
    const key = header.map(plain).join().replace(/,+$/, '')
    const table = tables.get(key) ?? {
      file: tables.size > 0 ? where : sheet.where,
      header,
      lines: [],
      blocks: new Map(),
    }
    tables.set(key, table)
    return table
  }
  const titles = new TitleReader(sheet, first, findings)
  let table = tableWith(sheet.lines[first]?.cells ?? [], sheet.where)
  const openBlocks = (): void => {
    for (const title of titles.take()) table.blocks.set(title, [])
  }
  for (const [n, line] of sheet.lines.entries()) {
    if (roles[n] === 'comment') findings.leaveOut(line.where, 'A comment, and passed over')
    else if (roles[n] === 'title') titles.add(line, n)
    else if (roles[n] === 'header') {
      table = tableWith(line.cells, line.where)
      openBlocks()
    } else if (isWhole(line, table.header.length || line.cells.length, sheet, findings)) {
      openBlocks()
      const block = table.blocks.get(titles.current) ?? []
      table.blocks.set(titles.current, block)
      block.push(line)
      table.lines.push(line)
    }
  }
  openBlocks()
  return [...tables.values()]
}
