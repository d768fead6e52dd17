import { CsvError, parse } from 'csv-parse/sync'
import { BadRow, type Findings } from '../findings.ts'
import { type Line, LONGEST_PREAMBLE, type Sheet, trimmed } from '../table.ts'
import { decodeSaved } from './decode.ts'

/** How much the first lines of a file look like a table. */
export type TableScore = (lines: readonly Line[]) => number

const SEPARATORS = [',', ';', '\t', '|']

/** Reads a file with the separator that makes the best table of it. */
export function readCsv(file: string, bytes: Buffer, score: TableScore, findings: Findings): Sheet {
  const { text, guessed } = decodeSaved(bytes)
  if (guessed) findings.note(file, 'Not UTF-8, so it is read as Windows-1252')
  if (text.trim() === '') throw new BadRow('It is empty.')
  const scores = SEPARATORS.map((each) => score(split(file, text, each, 2 * LONGEST_PREAMBLE).lines))
  const separator = SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ','
  const { lines, broken } = split(file, text, separator)
  if (broken) findings.fault(broken, 'Its double quotes do not pair up, so the rest of the file is not read.')
  return { where: file, lines, separator }
}

/** `broken` is where reading had to stop. */
function split(file: string, text: string, delimiter: string, to = -1): { lines: Line[]; broken?: string } {
  const lines: Line[] = []
  let number = 1
  const on_record = (record: string[]): undefined => {
    const cells = record.map(trimmed)
    if (cells.some(Boolean)) lines.push({ where: `${file}:${number}`, cells })
    number += 1 + (record.join().match(/\r\n|\r|\n/g)?.length ?? 0)
  }
  try {
    const leniency = { relax_quotes: true, relax_column_count: true, trim: delimiter !== '\t' }
    parse(text, { ...leniency, delimiter, record_delimiter: ['\r\n', '\n', '\r'], to, on_record })
    return { lines }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    return { lines, broken: `${file}:${number}` }
  }
}
