import { quoted } from '../findings.ts'
import { plain } from '../table.ts'

/** For each meaning: where it goes, and its headings in other systems and spreadsheets, the most specific first. */
const MEANINGS = {
  address: ['address', 'ipaddress address ip ipaddr ipaddresses addresses ipv4address ipv4 hostip hostaddress'],
  address6: ['address', 'ipv6address ipv6'],
  prefix: [
    'subnet',
    `prefix prefixflat cidr subnet network networkaddress subnetaddress aggregate ipv4prefix ipv4subnet ipv4network
     ipv4cidr ipsubnet cidrblock subnetcidr addressprefix subnetid networkid parentnetwork`,
  ],
  prefix6: ['subnet', 'ipv6prefix ipv6subnet ipv6network ipv6cidr'],
  mask: ['subnet', 'mask netmask subnetmask prefixlength prefixlen masklength bits parentprefixlength'],
  start: ['pool', 'startaddress startip start rangestart firstaddress firstip firstusable firstusableip firsthost'],
  end: ['pool', 'endaddress endip end rangeend lastaddress lastip lastusable lastusableip lasthost'],
  range: ['pool', 'range iprange addressrange usablerange usableiprange hostrange'],
  held: ['held back', 'dhcprange dhcppool dhcpscope dhcp reservedrange reservedips reserved excluded exclusions'],
  heldStart: ['held back', 'dhcpstart dhcprangestart dhcppoolstart dhcpfrom'],
  heldEnd: ['held back', 'dhcpend dhcprangeend dhcppoolend dhcpstop dhcpto'],
  utilized: ['pool', 'markutilized markedutilized markpopulated markedpopulated utilized isfull markasfull'],
  vrf: ['network', 'vrf vrfname networkname routinginstance vpninstance'],
  rd: ['network', 'rd routedistinguisher vrfrd'],
  section: ['network', 'section sectionname'],
  namespace: ['network', 'namespace namespacename parentnamespacename networkview addressspace ipspace vpc vpcid vnet'],
  gateway: ['gateway', 'gateway isgateway defaultgateway gatewayip gw'],
  tenant: ['project', 'tenant project tenantname'],
  name: ['name', 'dnsname hostname fqdn name host'],
  description: ['description', 'description desc'],
  mac: ['MAC', 'mac macaddress macaddr hardwareaddress'],
  device: ['device_id', 'device virtualmachine devicevm vm parent'],
  status: ['tag status:', 'status state ipstate tag statusname'],
  role: ['tag role:', 'role rolename'],
  tags: ['tags', 'tags'],
} as const

export type Meaning = keyof typeof MEANINGS

/** A column has a meaning, or becomes a tag, or is not kept. */
export type Field = Meaning | 'tag' | 'ignore'

/** A table needs one of these. */
export const KEYS: readonly Field[] = ['address', 'address6', 'prefix', 'prefix6', 'start', 'range']

/** With the VRF, these tell address spaces apart. */
export const SCOPES = ['section', 'namespace', 'rd'] as const

/** What the other system worked out or counted for itself. */
const DERIVED = `id pk children depth size family utilization created lastupdated mastersubnet objecttype naturalslug
  ipversion`.split(/\s+/)

export interface Known {
  readonly field: Field
  /** Of two columns with one meaning, the lower rank has it. */
  readonly rank: number
}

const BY_HEADING = new Map<string, Known>([
  ...DERIVED.map((heading) => [heading, { field: 'ignore', rank: 0 }] as const),
  ...Object.entries(MEANINGS).flatMap(([meaning, [, headings]]) =>
    headings.split(/\s+/).map((heading, rank) => [heading, { field: meaning as Meaning, rank }] as const),
  ),
])

export function destinationOf(meaning: Meaning): string {
  return MEANINGS[meaning][0]
}

/** A remark in brackets, as in "Subnet (CIDR)", does not hide a heading. */
export function knownHeading(heading: string): Known | undefined {
  if (heading.length > 60) return undefined
  const exact = BY_HEADING.get(plain(heading))
  const remarked = exact ? undefined : BY_HEADING.get(plain(heading.replace(/\(.*\)|\[.*\]/, '')))
  return exact ?? (remarked && { ...remarked, rank: remarked.rank + 50 })
}

const FIELDS =
  `address prefix mask gateway range start end held utilized vrf rd section namespace tenant name description
  mac device status role tags tag ignore`.split(/\s+/) as Field[]

/** What the user said about columns, with `--column HEADING=FIELD`. A column's number may stand for its heading. */
export class ChosenColumns {
  private readonly fields = new Map<string, Field>()
  private readonly unmatched = new Map<string, string>()

  constructor(flags: readonly string[] = []) {
    for (const flag of flags) {
      const at = flag.lastIndexOf('=')
      const [heading, name] = [plain(flag.slice(0, Math.max(at, 0))), plain(flag.slice(at + 1))]
      const field = FIELDS.find((each) => each === name) ?? BY_HEADING.get(name)?.field
      if (!heading || !field) {
        throw new Error(`--column ${quoted(flag)} must be HEADING=FIELD, with a FIELD of ${FIELDS.join(', ')}.`)
      }
      if ((this.fields.get(heading) ?? field) !== field)
        throw new Error(`--column ${quoted(flag)} contradicts another.`)
      this.fields.set(heading, field)
      this.unmatched.set(heading, flag)
    }
  }

  /** What a cell would mean as a heading. */
  meaningOf(cell: string): Field | undefined {
    const key = plain(cell)
    return (/^\d+$/.test(key) ? undefined : this.fields.get(key)) ?? knownHeading(cell)?.field
  }

  /** The field that was chosen for a table's column. */
  take(heading: string, index: number): Field | undefined {
    const key = [plain(heading), String(index + 1)].find((each) => this.fields.has(each)) ?? ''
    this.unmatched.delete(key)
    return this.fields.get(key)
  }

  /** The flags that no column has taken. */
  unused(): string[] {
    return [...this.unmatched.values()]
  }
}
