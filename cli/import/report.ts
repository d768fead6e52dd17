import { groupBy } from '../../core/platform/group-by.ts'
import { plural, printable } from '../output.ts'
import { type ColumnUse, type NoteKind, quoted } from './findings.ts'
import type { Report } from './import.ts'
import type { SubnetReport } from './summary.ts'

const PLACES_SHOWN = 3
const SUBNETS_SHOWN = 50
const POOLS_SHOWN = 3

const HEADINGS: Record<NoteKind, string> = { held_back: 'Held back', left_out: 'Left out', note: 'Notes' }
const REASONS = { heading: '', content: 'by what it holds', flag: 'by --column' }

/** The report as text, without its faults. `--json` has every subnet, and every place to which a note applies. */
export function describe({ written, counts, columns, subnets, notes }: Report): string {
  const lines: string[] = []
  for (const [file, own] of groupBy(columns, (each) => each.file)) {
    lines.push(`Columns of ${file}`, ...aligned(own.map(columnCells)))
  }
  for (const [network, own] of groupBy(subnets.slice(0, SUBNETS_SHOWN), (each) => each.network)) {
    lines.push(`Network ${network}`, ...aligned(own.map(subnetCells)))
  }
  if (subnets.length > SUBNETS_SHOWN)
    lines.push(`And ${plural(subnets.length - SUBNETS_SHOWN, 'more subnet')}: see --json.`)
  for (const [kind, heading] of Object.entries(HEADINGS)) {
    const own = notes.filter((each) => each.kind === kind)
    if (own.length > 0) lines.push(heading)
    for (const { note, where } of own) lines.push(`  ${note}`, `    ${firstOf(where, PLACES_SHOWN)}`)
  }
  const summary = (which: 'new' | 'present'): string =>
    counts
      .filter((each) => each[which] > 0)
      .map((each) => plural(each[which], each.kind.replaceAll('_', ' ')))
      .join(', ')
  if (summary('present')) lines.push(`There already: ${summary('present')}.`)
  lines.push(`${written ? 'Imported' : 'Would import'}: ${summary('new') || 'nothing new'}.`)
  return lines.map(printable).join('\n')
}

function columnCells({ column, use, by, example }: ColumnUse): string[] {
  const remarks = [by && REASONS[by], example && `such as ${quoted(example)}`]
  return [column, '->', use, remarks.filter(Boolean).join(', ')]
}

function subnetCells({ cidr, is_new, gateway, pools, project, new_ports }: SubnetReport): string[] {
  const ranges = pools.map(({ start, end }) => `${start}-${end}`)
  return [
    cidr,
    is_new ? 'new' : 'exists',
    gateway ? `gateway ${gateway}` : 'no gateway',
    plural(new_ports, 'new port'),
    project ? `project ${project}` : '',
    ranges.length > 0 ? `hands out ${firstOf(ranges, POOLS_SHOWN)}` : 'hands out nothing',
  ]
}

function firstOf(items: readonly string[], most: number): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '')
}

function aligned(rows: readonly string[][]): string[] {
  const widths = rows[0]?.map((_, n) => Math.max(...rows.map((row) => row[n]?.length ?? 0))) ?? []
  return rows.map((row) =>
    row.reduce((line, cell, n) => (widths[n] ? `${line}  ${cell.padEnd(widths[n])}` : line), '').trimEnd(),
  )
}
