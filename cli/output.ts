import Table from 'cli-table3'
import type { Command } from 'commander'
import { toJson } from '../contract/json.ts'

/** A table's columns: each heading with the way to its cell. */
export type Columns<T> = Readonly<Record<string, (row: T) => unknown>>

/** Columns that show these fields as they are, headed by their names. */
export function columnsFor<Field extends string>(fields: readonly Field[]): Columns<Readonly<Record<Field, unknown>>> {
  return Object.fromEntries(fields.map((field) => [field.replaceAll('_', ' '), (row) => row[field]]))
}

/** Sorts h2 before h10. */
export const naturalOrder = new Intl.Collator('en', { numeric: true }).compare

const LINES = ['top', 'bottom', 'left', 'right', 'mid'].flatMap((side) =>
  ['', '-mid', '-left', '-right'].map((joint) => [side + joint, '']),
)

/** Prints `data` under `--json`, and otherwise the text. Users' text in it needs {@link printable}, for line breaks. */
export function print(command: Command, data: unknown, text: string): void {
  console.log(command.optsWithGlobals().json ? printableJson(data, 2) : printableLines(text))
}

export function printTable<T>(command: Command, rows: readonly T[], columns: Columns<T>): void {
  const headings = Object.keys(columns).map((heading) => heading.toUpperCase())
  const cells = (row: T): string[] => Object.values(columns).map((read) => cell(read(row)))
  console.log(command.optsWithGlobals().json ? printableJson(rows, 2) : aligned([headings, ...rows.map(cells)]))
}

/** One thing, a field to a line. */
export function printRecord(command: Command, record: object): void {
  print(command, record, aligned(Object.entries(record).map(([name, value]) => [printable(name), cell(value)])))
}

/** For `.addHelpText('after', examples(…))`. */
export function examples(...commands: readonly string[]): string {
  return `\nExamples:\n${commands.map((command) => `  ${command}`).join('\n')}`
}

/** Shows control characters as escapes, so that a name cannot steer the terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** JSON leaves the controls above 0x7e as they are. Escaped, they still read back the same. */
export function printableJson(data: unknown, indent?: number): string {
  return printableLines(toJson(data ?? null, indent))
}

/** For text whose own line breaks and tabs are meant. */
export function printableLines(text: string): string {
  return text.replace(/[^\n\t]+/g, printable)
}

function cell(value: unknown): string {
  if (Array.isArray(value)) return value.map(cell).join(', ') || '-'
  if (value === null || value === undefined || value === '') return '-'
  return printable(typeof value === 'object' ? toJson(value) : String(value))
}

function aligned(rows: readonly string[][]): string {
  const style = { 'padding-left': 0, 'padding-right': 0, head: [], border: [] }
  const table = new Table({ chars: { ...Object.fromEntries(LINES), middle: '  ' }, style })
  table.push(...rows)
  return table.toString().replace(/ +$/gm, '')
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}
