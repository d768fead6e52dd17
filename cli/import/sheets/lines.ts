import { filledOf, isComment, isSameHeader, type Line, LONGEST_PREAMBLE } from '../table.ts'
import { findMasked } from './cells.ts'
import { isRange } from './content.ts'
import { type ChosenColumns, KEYS } from './headings.ts'
import { factsOf, isLabelled, prefixesIn } from './titles.ts'

// Tells the lines of a sheet apart: headers, the titles around them, comments and rows.

function holdsAddress({ cells }: Line): boolean {
  return cells.some((cell) => findMasked(cell) !== undefined || isRange(cell))
}

/** Such as "10.0.1.0/24 - Printers", with a remark in another cell. */
function isCaptionWithRemark(line: Line): boolean {
  const [first = '', remark = '', third] = filledOf(line)
  const isCaption = prefixesIn(first).length > 0 && /\s\p{L}{2}/u.test(first) && !findMasked(first)
  return isCaption && third === undefined && !holdsAddress({ ...line, cells: [remark] })
}

/** Whether a line could stand above a header: a label with its value, or one cell that is no machine's address. */
function isTitleLike(line: Line): boolean {
  const [first = '', second] = filledOf(line)
  if (second !== undefined) return isLabelled(line) || isCaptionWithRemark(line)
  return prefixesIn(first).length > 0 || (!holdsAddress(line) && /\p{L}/u.test(first) && !/^[\d.,]+e/i.test(first))
}

/** How many cells of a line are headings, and whether one of them is for addresses. */
function headingsIn(line: Line, chosen: ChosenColumns): { count: number; keyed: boolean } {
  const fields = filledOf(line).flatMap((cell) => chosen.meaningOf(cell) ?? [])
  return { count: fields.length, keyed: fields.some((field) => KEYS.includes(field)) }
}

/** The first header: the line above the data that has most known headings and fits the data best. -1 if none does. */
export function findHeader(lines: readonly Line[], chosen: ChosenColumns): { index: number; score: number } {
  const top = lines.slice(0, LONGEST_PREAMBLE)
  const data = top.find((line) => holdsAddress(line) && !isTitleLike(line)) ?? top.findLast(holdsAddress)
  const narrow = !data || filledOf(data).length === 1
  const scores = top.map((line, n) => {
    if (holdsAddress(line)) return 0
    const { count, keyed } = headingsIn(line, chosen)
    const above = data !== undefined && n < top.indexOf(data)
    const fit = above ? line.cells.filter((cell, index) => cell && data.cells[index]).length : 0
    // A known header below the data begins a later table. It is the first only if the data has none.
    if (data && !above) return keyed && count > 1 ? 0.5 : 0
    if (keyed && (narrow || filledOf(line).length > 1)) return 2 * count + fit
    return (fit > 1 && !isLabelled(line)) || (fit === 1 && narrow && !mentionsPrefix(line)) ? 2 * count + fit : 0
  })
  const score = Math.max(0, ...scores)
  if (score === 0) return { index: -1, score: data ? 0.1 : 0 }
  return { index: narrow && score <= 3 ? scores.lastIndexOf(score) : scores.indexOf(score), score }
}

function mentionsPrefix(line: Line): boolean {
  return line.cells.some((cell) => prefixesIn(cell).length > 0)
}

type Role = 'title' | 'header' | 'comment' | 'row'

/** `first` is the index of the first header. */
export function rolesOf(lines: readonly Line[], first: number, chosen: ChosenColumns): Role[] {
  let header = lines[first]?.cells ?? []
  const roles = lines.map((line, n): Role => {
    if (n <= first) return n === first ? 'header' : 'title'
    if (isComment(line) && !mentionsPrefix(line)) return 'comment'
    if (header.length > 0 && isSameHeader(line.cells, header)) return 'header'
    if (line.cells.some((cell) => /^\d+\.\d+\.\d+\.\d+(\/\d+)?$/.test(cell)) && !isLabelled(line)) return 'row'
    if (isComment(line)) return 'comment'
    const { count, keyed } = headingsIn(line, chosen)
    if (keyed && count > 1 && !holdsAddress(line)) {
      header = line.cells
      return 'header'
    }
    const [only = '', second] = filledOf(line)
    if (second !== undefined) return only.endsWith(':') && /^\p{L}[^:]*:$/u.test(only) ? 'title' : 'row'
    // In a table of one column, a word is a bad address. In any table, so is a mistyped one.
    const isCaption = header.filter(Boolean).length > 1 && !/\d[.,]\d|^[\da-f]*:[\da-f:]*$/i.test(only)
    const isTitle = isCaption || mentionsPrefix(line) || Object.keys(factsOf(line, false)).length > 0
    return isTitle && isTitleLike(line) && !holdsAddress(line) ? 'title' : 'row'
  })
  // Right above a header, a subnet alone on its line is a title too.
  for (let n = lines.length - 2, above = roles.at(-1) === 'header'; n > first; n--) {
    const line = lines[n] as Line
    above = roles[n] === 'header' || (above && isTitleLike(line))
    if (above && roles[n] === 'row' && holdsAddress(line)) roles[n] = 'title'
  }
  return roles
}
