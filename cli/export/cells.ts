// A spreadsheet runs a cell that begins with =, +, - or @, and one that splits on another separator finds the beginning
// of a cell after a semicolon, a tab or a line break too. An apostrophe in each such place keeps the text as text. One
// that was there already is doubled, so that reading can drop exactly those that writing added.

const FORMULA = '[\\s"]*[=+\\-@＝＋－＠\']'
const INNER = new RegExp(`([;\\t\\r\\n])(?=${FORMULA})`, 'g')

/** Also text that reading would otherwise trim, take for an absent value, or suspect of a stray quote. */
const NEEDS_MARK = new RegExp(`^${FORMULA}|^$|[\\r\\n]|^[\\s\\p{Cf}]|[\\s\\p{Cf}]$`, 'u')

/** Text as a cell that no spreadsheet runs. */
export function escapeCell(text: string): string {
  const inner = text.replace(INNER, "$1'")
  if (!NEEDS_MARK.test(text)) return inner
  return /[\s\p{Cf}']$/u.test(text) ? `'${inner}'` : `'${inner}`
}

/** Undoes {@link escapeCell}. */
export function unescapeCell(cell: string): string {
  const inner = cell.startsWith("'") ? cell.slice(1).replace(/'$/, '') : cell
  return inner.replace(/([;\t\r\n])'/g, '$1')
}
