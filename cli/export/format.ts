import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'csv-stringify/sync'
import * as v from 'valibot'
import type { InventoryRecord, Kind } from '../../client/inventory.ts'
import { KINDS, RECORDS } from '../../contract/inventory/records.ts'
import { BadRow, type Findings, quoted, type Sourced } from '../import/findings.ts'
import { readFlag } from '../import/sheets/cells.ts'
import { plain, type Table } from '../import/table.ts'
import { escapeCell, unescapeCell } from './cells.ts'

// Berth's own CSV: one table for every kind of record, whose columns are the records' fields.

/** In this order for ever, as scripts may go by position. A new field's column comes after them. */
const LEADING = `kind name addresses cidr mac host description tags id network_id enabled bridge_mappings
  tunnel_types tunnel_ip zone dhcp dhcp_enabled dhcp_description project_id type physical_network
  first last prefixes min_length default_length max_length quota shared is_default admin_state_up
  external mtu zone_hints segmentation_id segment_id subnet_pool_id gateway pools dns_servers
  host_routes ipv6_ra_mode ipv6_address_mode service_types allocation device_id device_owner
  bound_segment_id vnic_type profile dhcp_options address_pairs`.split(/\s+/)
const FIELDS = KINDS.flatMap((kind) => Object.keys(RECORDS[kind].entries))
const COLUMNS = [...new Set([...LEADING, ...FIELDS])].filter((name) => name !== 'first_segment')
const BY_HEADING = new Map(COLUMNS.map((name) => [plain(name), name]))

/** Lists whose items hold no space. Other lists, and objects, are JSON. */
const WORD_LISTS = ['addresses', 'dns_servers', 'prefixes', 'security_groups', 'tunnel_types']

type Schema = v.GenericSchema & { readonly wrapped?: Schema }

function schemaOf(kind: Kind, name: string): Schema | undefined {
  return (RECORDS[kind].entries as Record<string, Schema>)[name]
}

function typeOf(schema: Schema): string {
  return schema.wrapped ? typeOf(schema.wrapped) : schema.type
}

/** The byte order mark is what makes Excel read UTF-8. */
export function toCsv(records: readonly InventoryRecord[]): string {
  const rows = records.map((record) => COLUMNS.map((name) => cellOf(record, name)))
  return stringify([COLUMNS, ...rows], { bom: true, quoted_match: /[;|\t\r]/ })
}

function cellOf(record: InventoryRecord, name: string): string {
  const value: unknown = Reflect.get(record, name)
  const schema = schemaOf(record.kind, name)
  if (!schema || value === undefined) return ''
  if (typeof value === 'boolean' || typeof value === 'number') return String(value)
  if ((!value || typeof value === 'object') && isDeepStrictEqual(value, v.getDefault(schema))) return ''
  if (typeof value === 'string') return escapeCell(value)
  return escapeCell(Array.isArray(value) && WORD_LISTS.includes(name) ? value.join(' ') : JSON.stringify(value))
}

/** How many of Berth's own columns a header has, if it is one of an export. */
export function ownColumns(header: readonly string[]): number {
  const names = header.flatMap((heading) => BY_HEADING.get(plain(heading)) ?? [])
  return ['kind', 'id', 'network_id'].every((name) => names.includes(name)) ? names.length : 0
}

export function fromCsv({ file, header, lines }: Table, findings: Findings): Sourced[] {
  const names = header.map((heading) => BY_HEADING.get(plain(heading)))
  const twice = names.find((name, n) => name !== undefined && names.indexOf(name) !== n)
  if (twice) throw new BadRow(`It has the column ${twice} twice. Remove one.`)
  for (const [n, heading] of header.entries()) {
    if (names[n] || !lines.some(({ cells }) => cells[n])) continue
    findings.note(file, `An export has no column ${quoted(heading)}, so it is not imported`)
  }
  return lines.flatMap(({ where, cells }) => {
    const fields = findings.attempt(where, () => {
      // A row that was cut off would be read as one with default values.
      if (cells.length <= names.findLastIndex(Boolean)) throw new BadRow('It has fewer cells than the header.')
      const given = cells[names.indexOf('kind')] ?? ''
      const kind = KINDS.find((each) => plain(each) === plain(given))
      if (!kind) throw new BadRow(`The kind ${quoted(given)} is none of ${KINDS.join(', ')}.`)
      const values = names.flatMap((name, n) => (name && cells[n] ? [[name, readCell(kind, name, cells[n])]] : []))
      return { ...Object.fromEntries(values), kind }
    })
    return fields ? findings.record(where, fields) : []
  })
}

function readCell(kind: Kind, name: string, cell: string): unknown {
  const schema = schemaOf(kind, name)
  if (!schema) throw new BadRow(`A ${kind} has no ${name}. Empty that cell.`)
  const text = unescapeCell(cell)
  if (WORD_LISTS.includes(name)) return text.toLowerCase().split(/\s+/).filter(Boolean)
  switch (typeOf(schema)) {
    case 'boolean':
      return readFlag(text) ?? text
    case 'picklist':
      return text.toLowerCase()
    case 'number':
      return /^\d+(\.0+)?$/.test(text) ? Number(text) : text
    case 'array':
    case 'record':
      try {
        return JSON.parse(text)
      } catch {
        throw new BadRow(`The ${name} ${quoted(text)} must be JSON.`)
      }
    default:
      return text
  }
}
