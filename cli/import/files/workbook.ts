import { unzipSync } from 'fflate'
import { type CellValue, EncryptedFileError, read, type Sheet as Worksheet } from 'hucre'
import { BadRow, type Findings } from '../findings.ts'
import { type Sheet, trimmed } from '../table.ts'

/** A sheet of 100,000 rows and 20 columns is about this large. */
export const MAX_UNPACKED_MB = 100

const ZIP = '504b0304'
const COMPOUND_FILE = 'd0cf11e0'

/** No deflated byte unpacks to more than this many. */
const DEFLATE_RATIO = 1032

export function isWorkbook(bytes: Buffer): boolean {
  return [ZIP, COMPOUND_FILE].includes(bytes.toString('hex', 0, 4))
}

/** Every sheet of an .xlsx, .xls, .xlsb or .ods file, hidden ones too. */
export async function readWorkbook(file: string, bytes: Buffer, findings: Findings): Promise<Sheet[]> {
  try {
    const megabytes = Math.ceil(unpackedSize(bytes) / 1e6)
    if (megabytes > MAX_UNPACKED_MB) {
      const advice = 'Split it, or save its sheets as CSV.'
      throw new BadRow(`It unpacks to ${megabytes} MB, and a workbook may have ${MAX_UNPACKED_MB}. ${advice}`)
    }
    return (await read(bytes)).sheets.map((sheet) => sheetOf(file, sheet, findings))
  } catch (error) {
    if (error instanceof BadRow) throw error
    const cause = error instanceof EncryptedFileError ? 'it is damaged or has a password' : (error as Error).message
    throw new BadRow(`It cannot be read as a workbook (${cause}). Save it again as .xlsx or CSV, with no password.`)
  }
}

/** From the archive's directory. The reader holds each part to the size that it states, unless that is zero. */
function unpackedSize(bytes: Buffer): number {
  if (bytes.toString('hex', 0, 4) !== ZIP) return bytes.length
  let total = 0
  unzipSync(bytes, {
    filter({ originalSize, size }) {
      total += originalSize || size * DEFLATE_RATIO
      return false
    },
  })
  return total
}

function sheetOf(file: string, { name, rows, merges = [], cells }: Worksheet, findings: Findings): Sheet {
  const where = `${file}[${name}]`
  const texts = rows.map((row) => (row.some((value) => value !== null) ? row.map(textOf) : []))
  // A cell that is merged downwards, such as a VRF beside its subnets, holds for each of its rows.
  for (const { startRow, endRow, startCol } of merges) {
    const text = texts[startRow]?.[startCol] ?? ''
    for (const row of texts.slice(startRow + 1, endRow + 1)) if (row.some(Boolean)) row[startCol] = text
  }
  for (const [position, { formula, value }] of cells ?? []) {
    if (!formula || value !== null) continue
    const advice = 'Open the workbook in a spreadsheet program, and save it.'
    findings.fault(`${where}:${Number.parseInt(position, 10) + 1}`, `A formula has no stored result. ${advice}`)
  }
  const lines = texts.flatMap((row, n) => (row.some(Boolean) ? { where: `${where}:${n + 1}`, cells: row } : []))
  return { where, name, lines }
}

function textOf(value: CellValue): string {
  if (value instanceof Date) return value.toJSON()?.replace(/T00:00:00.000Z$|\.000Z$/, '') ?? ''
  return trimmed(String(value ?? ''))
}
