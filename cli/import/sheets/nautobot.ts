import { plain, type Table } from '../table.ts'

// Nautobot 2 exports every field of its database. It names a related object as `tenant__name`, and writes a word where
// there is none.

const EMPTY = new Set(['NoObject', 'NULL'])

/** These say again what `prefix` or `address` says. */
const REPEATED = /^(display|host|network|broadcast|(mask|prefix)length|parent(network|prefixlength|id))$/

function isNautobot(header: readonly string[]): boolean {
  return header.some(
    (heading) => plain(heading) === 'naturalslug' || /^(status|parent|namespace|tenant)__\w+$/i.test(heading),
  )
}

export function emptyNautobotCells({ header, lines }: Table): void {
  if (!isNautobot(header)) return
  for (const line of lines) Object.assign(line, { cells: line.cells.map((cell) => (EMPTY.has(cell) ? '' : cell)) })
}

export function isRepeatedByNautobot(heading: string, header: readonly string[]): boolean {
  return REPEATED.test(plain(heading)) && isNautobot(header) && header.some((it) => /^(prefix|address)$/i.test(it))
}
