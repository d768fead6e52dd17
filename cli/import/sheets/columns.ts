import { BadRow, quoted } from '../findings.ts'
import { plain, type Table } from '../table.ts'
import { readFlag } from './cells.ts'

/** For each meaning: where it goes, and its headings in NetBox, phpIPAM and spreadsheets, the most specific first. */
const MEANINGS = {
  address: ['address', 'ipaddress address ip ipaddr ipaddresses addresses ipv4address ipv4 hostip hostaddress'],
  address6: ['address', 'ipv6address ipv6'],
  prefix: ['subnet', 'prefix prefixflat cidr subnet network networkaddress subnetaddress aggregate'],
  mask: ['subnet', 'mask netmask subnetmask prefixlength prefixlen masklength bits'],
  start: ['pool', 'startaddress startip start rangestart firstaddress firstip'],
  end: ['pool', 'endaddress endip end rangeend lastaddress lastip'],
  range: ['pool', 'range iprange addressrange'],
  full: ['pool', 'markutilized markedutilized markpopulated markedpopulated'],
  vrf: ['network', 'vrf vrfname networkname'],
  gateway: ['gateway', 'gateway isgateway defaultgateway gatewayip gw'],
  tenant: ['project', 'tenant project'],
  name: ['name', 'dnsname hostname fqdn name host'],
  description: ['description', 'description desc'],
  mac: ['MAC', 'mac macaddress macaddr hardwareaddress'],
  device: ['device_id', 'device virtualmachine devicevm vm parent'],
  status: ['tag status:', 'status state ipstate tag'],
  role: ['tag role:', 'role'],
  tags: ['tags', 'tags'],
} as const

export type Meaning = keyof typeof MEANINGS

/** What the other system worked out or counted for itself. */
const DERIVED = 'id pk children depth size family utilization created lastupdated mastersubnet'.split(' ')

/** Several columns may have these meanings. The first cell that is filled counts, and any other becomes a tag. */
const REPEATABLE: readonly Meaning[] = ['device', 'full']
const KEYS: readonly Meaning[] = ['address', 'address6', 'prefix', 'start', 'range']

const BY_HEADING = new Map(
  Object.entries(MEANINGS).flatMap(([meaning, [, headings]]) =>
    headings.split(' ').map((heading, rank) => [heading, { meaning: meaning as Meaning, rank }] as const),
  ),
)

export interface Column {
  readonly index: number
  readonly heading: string
  /** The name of the tag that the column becomes if it has no meaning. */
  readonly label: string
  readonly meaning?: Meaning | 'derived'
}

/** How many columns of a header are known, if one of them holds addresses. */
export function knownColumns(header: readonly string[]): number {
  const meanings = header.flatMap((heading) => BY_HEADING.get(plain(heading))?.meaning ?? [])
  return meanings.some((meaning) => KEYS.includes(meaning)) ? meanings.length : 0
}

export function columnsOf({ header, lines }: Table): Column[] {
  const guesses = header.map((heading, index) => {
    const cells = lines.flatMap((line) => line.cells[index] || [])
    return { index, heading, empty: cells.length === 0, ...guess(plain(heading), cells) }
  })
  return guesses.flatMap(({ index, heading, empty, meaning, rank = 0 }): Column[] => {
    if (empty && plain(heading) === '') return []
    const rivals = guesses.filter((other) => other.index !== index && other.meaning === meaning && !other.empty)
    const single = meaning !== undefined && meaning !== 'derived' && !REPEATABLE.includes(meaning)
    if (single && !empty && rivals.some((other) => plain(other.heading) === plain(heading))) {
      throw new BadRow(`It has the column ${quoted(heading)} twice. Rename or remove one.`)
    }
    const beaten = single && rivals.some((other) => empty || (other.rank ?? 0) < rank)
    const label =
      heading
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join('_') ?? `column_${index + 1}`
    return [{ index, heading: heading || label, label, meaning: beaten ? undefined : meaning }]
  })
}

/** People head names, masks and prefixes alike with "Network", "Subnet" or "CIDR", so there the cells decide. */
function guess(heading: string, cells: readonly string[]): Pick<Column, 'meaning'> & { rank?: number } {
  // NetBox says yes or no there; a spreadsheet says to whom.
  const flag = heading === 'assigned' && cells.every((cell) => /^[-–—]$/.test(cell) || readFlag(cell) !== undefined)
  if (flag || DERIVED.includes(heading)) return { meaning: 'derived' }
  const known = BY_HEADING.get(heading)
  if (!known || cells.length === 0) return { ...known }
  if (known.meaning === 'prefix' && cells.every((cell) => /^(\/?\d{1,3}|255\.[\d.]+)$/.test(cell))) {
    return { meaning: 'mask', rank: 99 }
  }
  const named = !cells.some((cell) => /\d\.\d+\.\d|:.*:|^\d{8}/.test(cell))
  if (named && heading === 'network') return { meaning: 'vrf', rank: 99 }
  return named && ['start', 'end', 'range'].includes(heading) ? {} : known
}

/** Where a column goes, in a file whose rows are of one kind. */
export function useOf({ meaning, label }: Column, rows: 'addresses' | 'prefixes' | 'ranges'): string {
  if (meaning === 'derived') return 'not kept'
  if (rows === 'ranges') {
    if (meaning === 'status') return 'pool'
    if (!meaning || !['start', 'end', 'range', 'full', 'vrf', 'mask'].includes(meaning)) return 'not kept'
  }
  return meaning && !isTag(meaning, rows) ? MEANINGS[meaning][0] : `tag ${label}:`
}

/** Whether a meaning has no place of its own on this kind of row. */
export function isTag(meaning: Meaning, rows: string): boolean {
  if (rows === 'addresses') return ['start', 'end', 'range', 'full'].includes(meaning)
  return rows === 'prefixes' && ['mac', 'device', 'full'].includes(meaning)
}
