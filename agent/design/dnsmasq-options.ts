import { isIP } from 'node:net'
import ipaddr from 'ipaddr.js'
import type { DhcpLease } from '../../client/hosts.ts'
import { isDnsName } from '../../core/ip/dns.ts'
import { METADATA_ADDRESS } from '../metadata/config.ts'
import { addressToken, numberToken } from '../render/tokens.ts'
import type { Served } from './dnsmasq.ts'
import { isV6 } from './values.ts'

export interface OptionLines {
  readonly lines: readonly string[]
  readonly warnings: readonly string[]
}

/** Ironic tells iPXE from the firmware that loads it with option names such as `tag:!ipxe,67`. */
export const IPXE_TAGS = ['dhcp-match=set:ipxe,175', 'dhcp-userclass=set:ipxe6,iPXE']

const OPTION_NAME = /^(tag:!?ipxe6?,)?(?:option6?:)?([a-z][a-z0-9-]{0,39}|[1-9]\d{0,4})$/i
const LONGEST_VALUE = 255
/** dnsmasq reads 1,024 bytes of a line at a time, and would take the rest for another option. */
const LONGEST_LINE = 1000
const MOST_RESOLVERS = 15

export function subnetOptions(subnet: Served, mtu: number, metadata: boolean): OptionLines {
  const line = (option: string, values: readonly string[]): string => [`tag:${subnet.tag}`, option, ...values].join(',')
  // An option with no value is not sent. Without the line, dnsmasq would name itself.
  const resolvers = subnet.dns_nameservers
    .filter((server) => isV6(server) === (subnet.ip_version === 6) && !isUnspecified(server))
    .slice(0, MOST_RESOLVERS)
    .map((server) => bracketed(addressToken(server)))
  if (subnet.ip_version === 6) return { lines: [line('option6:dns-server', resolvers)], warnings: [] }
  const { routes, warnings } = classlessRoutes(subnet, metadata)
  const lines = [
    line('option:router', subnet.gateway_ip ? [addressToken(subnet.gateway_ip)] : []),
    line('option:dns-server', resolvers),
    line('option:mtu', [numberToken(mtu)]),
    // 249 is the same for Windows.
    ...(routes ? [line('121', [routes]), line('249', [routes])] : []),
  ]
  return { lines, warnings }
}

/** A name is sent as an option, since dnsmasq's hosts file would take one such as `ignore` or `45m` for a keyword. */
export function nameOptions(names: Pick<DhcpLease, 'dns_name' | 'dns_domain'>, tag: string): OptionLines {
  const { dns_name: name = '', dns_domain: chosen = '' } = names
  const [host = '', ...rest] = isDnsName(name) ? name.split('.') : []
  const domain = (name.endsWith('.') ? rest.join('.') : chosen).replace(/\.$/, '')
  const options = [
    ...(host ? [`12,"${host}"`] : []),
    ...(isDnsName(domain) ? [`option:domain-name,"${domain}"`, `option6:domain-search,${domain}`] : []),
  ]
  return { lines: options.map((option) => `tag:${tag},${option}`), warnings: [] }
}

/** A port's extra options. One that could be read as anything but one option with one value is left out. */
export function portOptions({ port_id, extra_dhcp_opts }: DhcpLease, tag: string): OptionLines {
  const lines: string[] = []
  const warnings: string[] = []
  for (const { opt_name, opt_value, ip_version } of extra_dhcp_opts) {
    const [, condition = '', name] = OPTION_NAME.exec(opt_name) ?? []
    const prefix = ip_version === 6 ? 'option6:' : /^\d+$/.test(name ?? '') ? '' : 'option:'
    const line = `tag:${tag},${condition}${prefix}${name}${opt_value === '' ? '' : `,${optionValue(opt_value)}`}`
    const fault =
      (!name && 'its name is neither a word nor a number') ||
      (/\p{Cc}/u.test(opt_value) && 'its value has a control character') ||
      (Buffer.byteLength(line) > LONGEST_LINE && 'its value is too long')
    if (fault) warnings.push(`Option ${JSON.stringify(opt_name)} of port ${port_id} is not served: ${fault}.`)
    else lines.push(line)
  }
  return { lines, warnings }
}

/** Addresses, numbers and lists of names stay bare, for dnsmasq to encode by the option's type. The rest is text. */
function optionValue(value: string): string {
  const items = value.split(',').map((item) => item.trim())
  if (items.every((item) => isIP(item) !== 0 && !item.includes('%'))) return items.map(bracketed).join(',')
  return /^[\w.:/,[\]-]+$/.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`
}

/** RFC 3442's encoding, in hex. A client that takes it ignores the router option, so the default route is in it too. */
function classlessRoutes(subnet: Served, metadata: boolean): { routes?: string; warnings: string[] } {
  const given = subnet.host_routes.filter(({ destination, nexthop }) => !isV6(destination) && !isV6(nexthop))
  const implied = (destination: string, nexthop: string | null): typeof given =>
    nexthop && !given.some((route) => route.destination === destination) ? [{ destination, nexthop }] : []
  const first = implied(`${METADATA_ADDRESS}/32`, metadata ? subnet.own : null)
  if (first.length + given.length === 0) return { warnings: [] }
  const encode = ({ destination, nexthop }: (typeof given)[number]): number[] => {
    const [block, length] = ipaddr.parseCIDR(destination)
    return [length, ...block.toByteArray().slice(0, Math.ceil(length / 8)), ...ipaddr.parse(nexthop).toByteArray()]
  }
  const last = implied('0.0.0.0/0', subnet.gateway_ip).flatMap(encode)
  const bytes: number[] = []
  const dropped: string[] = []
  for (const route of [...first, ...given]) {
    if (bytes.length + encode(route).length + last.length <= LONGEST_VALUE) bytes.push(...encode(route))
    else dropped.push(route.destination)
  }
  const warning = `Subnet ${subnet.id} has more routes than DHCP can carry. Not served: ${dropped.join(', ')}.`
  return {
    routes: [...bytes, ...last].map((byte) => byte.toString(16).padStart(2, '0')).join(':'),
    warnings: dropped.length > 0 ? [warning] : [],
  }
}

function bracketed(address: string): string {
  return isV6(address) ? `[${address}]` : address
}

function isUnspecified(address: string): boolean {
  return address === '0.0.0.0' || address === '::'
}
