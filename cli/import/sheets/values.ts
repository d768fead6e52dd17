import type { Findings } from '../findings.ts'
import type { Line } from '../table.ts'
import { isPlaceholder, readFlag } from './cells.ts'
import type { Column } from './column.ts'
import { type Field, type Meaning, SCOPES } from './headings.ts'
import { isTag, type RowKind } from './meanings.ts'
import type { Details, Space } from './rows.ts'
import type { Facts } from './titles.ts'

const LONGEST_TEXT = 255

/** In these, "n/a" is nobody's name. */
const TYPED: readonly Field[] = [
  ...(['address', 'address6', 'prefix', 'prefix6', 'mac', 'mask', 'gateway', 'rd'] as const),
  ...(['start', 'end', 'range', 'held', 'heldStart', 'heldEnd'] as const),
]

/** These are acted on, and kept as tags too. */
const ALSO_TAGS: readonly Field[] = [...SCOPES, 'utilized', 'held']

/** The cells of one row by their meaning. What the row leaves open is taken from the title above it. */
export class Values {
  readonly where: string
  readonly cells: Partial<Record<Meaning, string>> = {}
  /** The meanings for which every column counts. */
  readonly lists = { gateway: [] as string[], held: [] as string[] }
  /** A cell for an address or prefix says that there is none. */
  readonly hasPlaceholder: boolean = false
  readonly space: Space
  private readonly others: string[] = []
  private readonly findings: Findings

  constructor(
    columns: readonly Pick<Column, 'index' | 'field' | 'label'>[],
    line: Line,
    title: Facts,
    kind: RowKind,
    findings: Findings,
  ) {
    this.where = line.where
    this.findings = findings
    for (const { index, field, label } of columns) {
      const cell = line.cells[index] ?? ''
      if (field === 'ignore' || cell === '') continue
      if (/^[-–—]$/.test(cell) || (isPlaceholder(cell) && (label === 'vlan' || TYPED.includes(field)))) {
        this.hasPlaceholder ||= /^(address|prefix)/.test(field)
      } else if (field !== 'utilized' || readFlag(cell) !== false) this.add(field, label, cell, kind)
    }
    for (const meaning of [...SCOPES, 'vrf', 'tenant'] as const) {
      if (title[meaning] && !this.cells[meaning]) this.add(meaning, meaning, title[meaning], kind)
    }
    const scopes = SCOPES.filter((scope) => this.cells[scope] || columns.some(({ field }) => field === scope))
    this.space = { vrf: this.nameOf('vrf'), ...Object.fromEntries(scopes.map((scope) => [scope, this.nameOf(scope)])) }
  }

  details(...moreTags: string[]): Details {
    const { name = '', description = '', tenant = '', status, role, tags = '' } = this.cells
    const all = [
      ...(status ? [`status:${status.toLowerCase()}`] : []),
      ...(role ? [`role:${role.toLowerCase()}`] : []),
      ...tags.split(',').flatMap((tag) => tag.trim() || []),
      ...[...this.others, ...moreTags].sort(),
    ]
    return {
      name: this.fitted(name),
      description: this.fitted(description),
      tenant,
      tags: [...new Set(all.map((tag) => this.fitted(tag)))],
    }
  }

  fitted(text: string): string {
    if (text.length <= LONGEST_TEXT || [...text].length <= LONGEST_TEXT) return text
    this.findings.note(this.where, `Text is cut to ${LONGEST_TEXT} characters`)
    return `${[...text].slice(0, LONGEST_TEXT - 1).join('')}…`
  }

  private add(field: Exclude<Field, 'ignore'>, label: string, cell: string, kind: RowKind): void {
    if (field === 'gateway' || field === 'held') this.lists[field].push(cell)
    else if (field === 'tag' || isTag(field, kind) || this.cells[field])
      return void this.others.push(`${label}:${cell}`)
    else this.cells[field] = cell
    if (ALSO_TAGS.includes(field)) this.others.push(`${label}:${cell}`)
  }

  private nameOf(part: keyof Space): string {
    const name = (this.cells[part] ?? '').normalize('NFKC').replace(/\s+/g, ' ')
    return /^(global|default)$/i.test(name) ? '' : name
  }
}
