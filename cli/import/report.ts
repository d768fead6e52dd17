import { printable } from '../output.ts'
import type { Report } from './import.ts'

const PLACES_SHOWN = 3
const BAR_WIDTH = 30

/** A report for people, but for its faults. `--json` has every place to which a note applies. */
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
  const tally = (which: 'new' | 'present'): string =>
    counts
      .filter((each) => each[which] > 0)
      .map((each) => plural(each[which], each.kind.replace('_', ' ')))
      .join(', ')
  if (tally('present')) lines.push(`There already: ${tally('present')}.`)
  lines.push(`${written ? 'Imported' : 'Would import'}: ${tally('new') || 'nothing new'}.`)
  return lines.map(printable).join('\n')
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}

/** A bar that is redrawn on a terminal. Anywhere else, a plain line for each tenth of the work. */
export function progressOn(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'>): (done: number, total: number) => void {
  let shown = -1
  return (done, total) => {
    const step = Math.floor((done / total) * (stream.isTTY ? 100 : 10))
    if (total === 0 || step === shown) return
    shown = step
    const text = `${done.toLocaleString('en')} of ${plural(total, 'record')}`
    if (!stream.isTTY) return void (done > 0 && (total > 100 || done === total) && stream.write(`${text}\n`))
    const bar = '#'.repeat(Math.floor((done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')
    stream.write(`\r[${bar}] ${text}${done === total ? '\n' : ''}`)
  }
}
