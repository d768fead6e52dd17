import { BadRow, type Findings, quoted } from '../findings.ts'
import { mentionsAddress, plain, type Table } from '../table.ts'
import { readFlag } from './cells.ts'
import { type Column, cellsOf, columnAt } from './column.ts'
import { isMask, isRange } from './content.ts'
import { type ChosenColumns, destinationOf, type Field, KEYS, knownHeading, SCOPES } from './headings.ts'
import { isRepeatedByNautobot } from './nautobot.ts'
import { recognise } from './recognise.ts'

/** What the rows of a table are. */
export type RowKind = 'addresses' | 'prefixes' | 'ranges'

/** Several columns may have these meanings. */
const REPEATABLE: readonly Field[] = ['device', 'utilized', 'gateway', 'held', 'tag', 'ignore', ...SCOPES]

const GATEWAY = /gateway|passerelle|enlace|шлюз|网关|ゲートウェイ|(^|[^a-z])(d?gw|routers?|hsrp|vrrp|svi)([^a-z]|$)/i

/** Decides what each column is: by the user's flag, else by its heading, else by what it holds. */
export function columnsOf(table: Table, chosen: ChosenColumns, findings: Findings): Column[] {
  const width = table.lines.reduce((most, { cells }) => Math.max(most, cells.length), table.header.length)
  const columns = Array.from({ length: width }, (_, index) => columnAt(table, index)).filter(
    ({ index, sample }) => sample.length > 0 || plain(table.header[index] ?? '') !== '',
  )
  for (const column of columns) {
    const field = chosen.take(column.heading, column.index)
    if (field) Object.assign(column, { field, by: 'flag', rank: -1 })
    else if (isRepeatedByNautobot(column.heading, table.header))
      Object.assign(column, { field: 'ignore', by: 'heading' })
    else Object.assign(column, byHeading(column))
  }
  dropRivals(columns)
  recognise(columns, table.file, findings)
  const unexplained = columns.find(({ by }) => by === null)
  if (table.header.length === 0 && unexplained && !columns.some(({ by }) => by === 'flag')) {
    throw new BadRow('It has no header. Add one, or name its columns by number, as in --column 1=address.')
  }
  if (!columns.some(({ field }) => KEYS.includes(field))) {
    throw new BadRow('No column of it holds addresses or prefixes. If one does, name it: --column HEADING=address.')
  }
  return columns
}

/** A heading is believed unless the cells speak against it: people head names, masks and prefixes with "Network". */
function byHeading(column: Column): Partial<Column> {
  const [cells, heading, { kind }] = [cellsOf(column), plain(column.heading), column.content]
  const as = (field: Field): Partial<Column> => ({ field, by: 'content', rank: 99 })
  // NetBox says yes or no there, or gives a row's id. A spreadsheet says to whom.
  if (heading === 'assigned' && cells.every((cell) => /^\d+$/.test(cell) || readFlag(cell) !== undefined)) {
    return as('ignore')
  }
  const known = knownHeading(column.heading)
  const namesMachines = kind === 'addresses' || (kind === 'text' && cells.some(mentionsAddress))
  if (GATEWAY.test(column.heading) && namesMachines) return { field: 'gateway', by: 'heading' }
  if (!known) return {}
  const { field } = known
  const named = cells.length > 0 && !cells.some((cell) => /\d\.\d+\.\d|:.*:|^\d{8}/.test(cell))
  const isLength = (cell: string): boolean => isMask(cell) || /^\d{1,3}$/.test(cell)
  if (field === 'prefix' && cells.length > 0 && cells.every(isLength)) return heading.endsWith('id') ? {} : as('mask')
  if (named && heading === 'network') return as('vrf')
  if (named && ['start', 'end', 'range'].includes(field) && !cells.some((cell) => cell.startsWith('.'))) return {}
  if (field === 'held' && !cells.some((cell) => isRange(cell) || mentionsAddress(cell))) return {}
  // "DHCP" alone may as well name the server.
  if (heading === 'dhcp' && kind !== 'ranges') return {}
  if (['range', 'namespace'].includes(field) && kind === 'prefixes') return {}
  if (heading === 'utilized' && cells.some((cell) => readFlag(cell) === undefined)) return {}
  if (field === 'name' && kind === 'addresses') return {}
  return { ...known, by: 'heading' }
}

/** Of several columns with one meaning, the best that is filled keeps it. The others become tags. */
function dropRivals(columns: readonly Column[]): void {
  const holdsAny = (column: Column): boolean => column.content.kind !== 'text'
  const beaten = columns.filter((column) => {
    if (REPEATABLE.includes(column.field) || (column.by === 'flag' && KEYS.includes(column.field))) return false
    const rivals = columns.filter((it) => it !== column && it.field === column.field && it.sample.length > 0)
    if (column.sample.length === 0) return rivals.length > 0
    if (rivals.some((it) => plain(it.heading) === plain(column.heading) && it.by !== 'flag')) {
      throw new BadRow(`It has the column ${quoted(column.heading)} twice. Rename or remove one.`)
    }
    // A "Subnet" of names gives way to a column of prefixes, whatever that is called.
    const isKey = KEYS.includes(column.field)
    if (isKey && !cellsOf(column).some((cell) => /\d\.\d|:|^\d{8}/.test(cell)) && columns.some(holdsAny)) return true
    const able = rivals.filter((it) => !isKey || holdsAny(it) || !holdsAny(column))
    return able.some((it) => it.rank < column.rank || (it.rank === column.rank && it.index < column.index))
  })
  for (const column of beaten) Object.assign(column, { field: 'tag', by: null })
}

export function rowKindOf(columns: readonly Column[]): RowKind {
  const has = (...fields: Field[]): boolean => columns.some(({ field }) => fields.includes(field))
  return has('address', 'address6') ? 'addresses' : has('prefix', 'prefix6') ? 'prefixes' : 'ranges'
}

/** Where a column goes, for the report. */
export function useOf({ field, label }: Column, rows: RowKind): string {
  if (field === 'ignore') return 'not kept'
  if (rows === 'ranges') {
    if (field === 'status') return 'pool'
    if (!['start', 'end', 'range', 'held', 'utilized', 'vrf', 'mask', 'gateway', ...SCOPES].includes(field)) {
      return 'not kept'
    }
  }
  return field === 'tag' || isTag(field, rows) ? `tag ${label}:` : destinationOf(field)
}

/** Whether a meaning has no place of its own on this kind of row. */
export function isTag(field: Field, rows: RowKind): boolean {
  if (rows === 'addresses') return ['start', 'end', 'range', 'utilized'].includes(field)
  return rows === 'prefixes' && ['mac', 'device'].includes(field)
}
