import { fromCsv, ownColumns } from '../../export/format.ts'
import { BadRow, Findings, quoted } from '../findings.ts'
import type { Input } from '../import.ts'
import { findMasked } from '../sheets/cells.ts'
import { ChosenColumns } from '../sheets/headings.ts'
import { findHeader } from '../sheets/lines.ts'
import { readRows, type SheetOptions } from '../sheets/read.ts'
import type { PrefixLengths } from '../sheets/row-reader.ts'
import { type Line, LONGEST_PREAMBLE, mentionsAddress, type Sheet, tableBelow } from '../table.ts'
import { readCsv } from './csv.ts'
import { readBytes } from './decode.ts'
import { isWorkbook, readWorkbook } from './workbook.ts'

export interface ReadOptions {
  /** Each as `HEADING=FIELD`. */
  readonly column?: readonly string[]
  readonly prefixLengths?: PrefixLengths
}

/** Reads CSV files and workbooks: Berth's own exports as records, and any other as rows. */
export async function readFiles(
  files: readonly string[],
  { column, prefixLengths = {} }: ReadOptions = {},
): Promise<Input> {
  const findings = new Findings()
  const options = { chosen: new ChosenColumns(column), prefixLengths }
  const parts: Partial<Input>[] = []
  for (const file of files) {
    const sheets = await sheetsOf(file, options.chosen, findings).catch((error: unknown) => {
      if (!(error instanceof BadRow)) throw error
      findings.fault(file, error.message)
      return []
    })
    for (const sheet of sheets)
      parts.push(findings.attempt(sheet.where, () => readSheet(sheet, options, findings)) ?? {})
  }
  for (const flag of options.chosen.unused()) findings.fault('--column', `No file has the column of ${quoted(flag)}.`)
  return {
    records: parts.flatMap((part) => part.records ?? []),
    rows: parts.flatMap((part) => part.rows ?? []),
    findings,
  }
}

async function sheetsOf(file: string, chosen: ChosenColumns, findings: Findings): Promise<Sheet[]> {
  const bytes = readBytes(file)
  const score = (lines: readonly Line[]): number => (ownHeader(lines) < 0 ? findHeader(lines, chosen).score : 1000)
  if (!isWorkbook(bytes)) return [readCsv(file, bytes, score, findings)]
  // Workbooks have cover sheets, legends and change logs. A sheet with a heading for addresses is none of those.
  const all = await readWorkbook(file, bytes, findings)
  const isPlan = ({ lines }: Sheet): boolean =>
    ownHeader(lines) >= 0 ||
    findHeader(lines, chosen).index >= 0 ||
    lines.some(({ cells }) => cells.some((cell) => mentionsAddress(cell) && findMasked(cell)))
  const sheets = all.filter(isPlan)
  if (sheets.length === 0) throw new BadRow('None of its sheets holds addresses or prefixes.')
  for (const { where, lines } of all.filter((sheet) => !sheets.includes(sheet))) {
    if (lines.length > 0) findings.leaveOut(where, 'A sheet with no addresses')
  }
  return sheets
}

function readSheet(sheet: Sheet, options: SheetOptions, findings: Findings): Partial<Input> {
  const own = ownHeader(sheet.lines)
  if (own < 0) return { rows: readRows(sheet, options, findings) }
  return { records: fromCsv(tableBelow(sheet, own, findings), findings) }
}

function ownHeader(lines: readonly Line[]): number {
  return lines.slice(0, LONGEST_PREAMBLE).findIndex(({ cells }) => ownColumns(cells) > 0)
}
