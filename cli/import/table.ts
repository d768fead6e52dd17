import type { Findings } from './findings.ts'

/** A row that is not blank. */
export interface Line {
  readonly where: string
  readonly cells: readonly string[]
}

/** A CSV file, or one sheet of a workbook. */
export interface Sheet {
  readonly where: string
  readonly lines: readonly Line[]
  /** Only in a workbook. */
  readonly name?: string
  /** Only in a CSV file. */
  readonly separator?: string
}

export interface Table {
  readonly file: string
  readonly header: readonly string[]
  readonly lines: readonly Line[]
}

/** A header is looked for in this many rows. */
export const LONGEST_PREAMBLE = 50

const ADDRESS_LIKE = /\d\.\d+\.\d+\.\d|[0-9a-f]:[0-9a-f]*:/i
const PADDING = /^[\s\u200b-\u200f\u2060]+|(?<![\s\u200b-\u200f\u2060])[\s\u200b-\u200f\u2060]+$/g

/** Letter case, spaces and punctuation do not matter in a header. */
export function plain(heading: string): string {
  return heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
}

/** Without spaces around it, also invisible ones. */
export function trimmed(cell: string): string {
  return cell.replace(PADDING, '')
}

export function mentionsAddress(cell: string): boolean {
  return ADDRESS_LIKE.test(cell)
}

export function isComment({ cells }: Line): boolean {
  return (cells[0] ?? '').startsWith('#') && !cells.slice(1).some(mentionsAddress)
}

export function isSameHeader(cells: readonly string[], header: readonly string[]): boolean {
  return plain(cells[0] ?? '') === plain(header[0] ?? '') && cells.map(plain).join() === header.map(plain).join()
}

/** Reports a row of a CSV file whose separators or quotes have shifted its cells. */
export function isWhole({ where, cells }: Line, width: number, { separator }: Sheet, findings: Findings): boolean {
  if (separator === undefined) return true
  if (cells.slice(width).some(Boolean)) {
    const advice = `Put text that holds ${separator === '\t' ? 'a tab' : `'${separator}'`} in double quotes.`
    findings.fault(where, `It has ${cells.length} cells, and the header has ${width}. ${advice}`)
  } else if (cells.some((cell) => swallowsRow(cell, separator, width))) {
    findings.fault(where, 'A double quote opens here and takes in the next row. Close it, or remove it.')
  } else return true
  return false
}

/** A cell may hold line breaks, but not one followed by what is plainly a row. One that Berth exported is marked. */
function swallowsRow(cell: string, separator: string, width: number): boolean {
  if (cell.startsWith("'") || !/[\r\n]/.test(cell)) return false
  const [, ...later] = cell.split(/[\r\n]+/)
  return later.some((line) => {
    const parts = line.split(separator)
    return parts.length > 1 && parts.length >= width - 1 && mentionsAddress(line)
  })
}

/** Reports a row above the first header. One that looks like data is a fault. */
export function passOver({ where, cells }: Line, header: Line, findings: Findings): void {
  const filled = cells.filter(Boolean)
  if (filled.length > 1 && !filled[0]?.endsWith(':') && filled.some((cell) => /^(\d+\.){3}[\d/]+$/.test(cell))) {
    findings.fault(where, `It lies above the header on ${header.where}. Give it a header, or remove it.`)
  } else findings.leaveOut(where, 'Above the header, and passed over')
}

/** The sheet as one table, whose header is the line at `index`. */
export function tableBelow(sheet: Sheet, index: number, findings: Findings): Table {
  const top = sheet.lines[index] ?? { where: sheet.where, cells: [] }
  const lines = sheet.lines.filter((line, n) => {
    if (n < index) return passOver(line, top, findings)
    if (isComment(line)) return findings.leaveOut(line.where, 'A comment, and passed over')
    return !isSameHeader(line.cells, top.cells) && isWhole(line, top.cells.length, sheet, findings)
  })
  return { file: sheet.where, header: top.cells, lines }
}

export function filledOf({ cells }: Line): string[] {
  return cells.filter(Boolean)
}
