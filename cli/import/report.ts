import { plural, printable } from '../output.ts'
import type { Report } from './import.ts'

const PLACES_SHOWN = 3

/** The report as text, without its faults. `--json` has every place to which a note applies. */
export function describe({ written, counts, columns, notes }: Report): string {
  const lines: string[] = []
  for (const file of new Set(columns.map((each) => each.file))) {
    const own = columns.filter((each) => each.file === file)
    const width = Math.max(...own.map(({ column }) => column.length))
    lines.push(`Columns of ${file}`, ...own.map(({ column, use }) => `  ${column.padEnd(width)}  ->  ${use}`))
  }
  if (notes.length > 0) lines.push('Notes')
  for (const { note, where } of notes) {
    const more = where.length > PLACES_SHOWN ? ` and ${where.length - PLACES_SHOWN} more` : ''
    lines.push(`  ${note}`, `    ${where.slice(0, PLACES_SHOWN).join(', ')}${more}`)
  }
  const summary = (which: 'new' | 'present'): string =>
    counts
      .filter((each) => each[which] > 0)
      .map((each) => plural(each[which], each.kind.replace('_', ' ')))
      .join(', ')
  if (summary('present')) lines.push(`There already: ${summary('present')}.`)
  lines.push(`${written ? 'Imported' : 'Would import'}: ${summary('new') || 'nothing new'}.`)
  return lines.map(printable).join('\n')
}
