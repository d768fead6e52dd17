import { join } from 'node:path'
import ipaddr from 'ipaddr.js'
import type { DhcpLease, DhcpSubnet } from '../../client/hosts.ts'
import type { Daemon } from '../blueprint.ts'
import type { ServedNetwork } from '../desired.ts'
import type { DhcpContext, DhcpDriver } from '../drivers.ts'
import { addressToken, macToken, numberToken } from '../render/tokens.ts'
import { leaseUpkeep } from './dnsmasq-leases.ts'
import { IPXE_TAGS, nameOptions, portOptions, subnetOptions } from './dnsmasq-options.ts'
import { baseOf, prefixLength } from './values.ts'

export const DNSMASQ = ['dnsmasq', '--keep-in-foreground', '--log-facility=-', '--pid-file=']

/** A subnet in which the server has an address. dnsmasq can serve no other. */
export interface Served extends DhcpSubnet {
  readonly tag: string
  readonly own: string
}

/**
 * dnsmasq reads its ports again on a signal, and restarts only when a subnet's range or the link changes. It starts from
 * a lease file in which every port holds its address already, and dnsmasq-leases.ts keeps that so. It is not
 * authoritative: it would then refuse requests meant for the segment's other servers.
 */
export const dnsmasq: DhcpDriver = (server, context) => {
  const subnets = server.subnets.flatMap((subnet, n): Served[] => {
    const own = server.port.fixed_ips.find((ip) => ip.subnet_id === subnet.id)?.ip_address
    return own ? [{ ...subnet, tag: `subnet${n}`, own: addressToken(own) }] : []
  })
  const ports = server.leases
    .filter((lease) => lease.port_id !== server.id)
    .map((lease, n) => ({ lease, tag: `port${n}`, mac: macToken(lease.mac_address), ...leased(lease, subnets) }))
  // Of two lines in this file for one option, dnsmasq takes the later.
  const options = [
    ...subnets.map((subnet) => subnetOptions(subnet, server.mtu, context.metadata)),
    ...subnets.map(({ tag }) => nameOptions({ dns_domain: server.dns_domain }, tag)),
    ...ports.map(({ lease, tag }) => nameOptions(lease, tag)),
    ...ports.map(({ lease, tag }) => portOptions(lease, tag)),
  ]
  const hosts = ports.map(({ mac, tag, v4, v6 }) => [mac, `set:${tag}`, ...v4, ...v6.map((ip) => `[${ip}]`)].join(','))
  const duid = `00:03:00:01:${macToken(server.port.mac_address)}`
  const path = (name: string): string => join(context.folder, name)
  const daemon: Daemon = {
    name: 'dnsmasq',
    device: context.device,
    argv: [
      ...DNSMASQ,
      `--conf-file=${path('dnsmasq.conf')}`,
      `--dhcp-leasefile=${path('leases')}`,
      // A line that dnsmasq rejects is fatal in its configuration, but only logged in these two.
      `--dhcp-hostsfile=${path('hosts')}`,
      `--dhcp-optsfile=${path('options')}`,
    ],
    files: {
      'dnsmasq.conf': text(configuration(server, subnets, context)),
    },
    reload: {
      files: { hosts: text(hosts), options: text(options.flatMap(({ lines }) => lines)) },
      done: `read ${path('options')}`,
    },
    initialFiles: {
      leases: text([
        ...ports.flatMap(({ mac, v4 }) => v4.map((ip) => `0 ${mac} ${ip} * *`)),
        // Made of the port's MAC, so that DHCPv6 clients know the server again on another host.
        `duid ${duid}`,
      ]),
    },
    ready: `read ${path('options')}`,
    complaint: 'cannot read',
    upkeep: leaseUpkeep(ports, subnets, duid),
    probe: { udp: [67, 547] },
  }
  const serves = subnets.some((subnet) => rangeOf(subnet) !== undefined)
  return { daemons: serves ? [daemon] : [], warnings: options.flatMap(({ warnings }) => warnings) }
}

function configuration(server: ServedNetwork, subnets: Served[], context: DhcpContext): string[] {
  const advertises = subnets.some((subnet) => subnet.ipv6_ra_mode !== null)
  return [
    'port=0',
    'no-hosts',
    'no-resolv',
    'no-ping',
    'quiet-ra',
    `interface=${context.device}`,
    'dhcp-ignore-clid',
    'dhcp-ignore-names',
    // Only ports get leases, so no limit is needed. One that followed their number would restart dnsmasq.
    'dhcp-lease-max=16777216',
    ...IPXE_TAGS,
    ...subnets.flatMap((subnet) => {
      const range = rangeOf(subnet)
      return range ? [`dhcp-range=set:${subnet.tag},${range},${numberToken(context.leaseSeconds)}`] : []
    }),
    // A router lifetime of 0: the prefixes are ours to announce, but the default route is the real router's.
    ...(advertises ? ['enable-ra', `ra-param=${context.device},mtu:${numberToken(server.mtu)},60,0`] : []),
  ]
}

function rangeOf({ ip_version, cidr, own, ipv6_ra_mode, ipv6_address_mode }: Served): string | undefined {
  if (ip_version === 4) {
    return `${baseOf(cidr)},static,${ipaddr.IPv4.subnetMaskFromPrefixLength(prefixLength(cidr))}`
  }
  if (ipv6_ra_mode === null && ipv6_address_mode === 'slaac') return undefined
  const mode = ipv6_ra_mode === 'slaac' ? 'ra-only' : ipv6_ra_mode === 'dhcpv6-stateless' ? 'ra-stateless' : 'static'
  // dnsmasq takes nothing wider than a /64.
  const length = Math.max(64, prefixLength(cidr))
  return `${baseOf(`${own}/${length}`)},${mode},${length}`
}

/** DHCPv4 has room for one address. Of IPv6 addresses, a machine makes the SLAAC ones itself. */
function leased({ fixed_ips }: DhcpLease, subnets: readonly Served[]): { v4: string[]; v6: string[] } {
  const within = (fits: (subnet: Served) => boolean): string[] =>
    fixed_ips
      .filter((ip) => subnets.some((subnet) => subnet.id === ip.subnet_id && fits(subnet)))
      .map((ip) => addressToken(ip.ip_address))
  const stateful = ({ ipv6_address_mode, ipv6_ra_mode }: Served): boolean =>
    (ipv6_address_mode ?? ipv6_ra_mode ?? 'dhcpv6-stateful') === 'dhcpv6-stateful'
  return {
    v4: within((subnet) => subnet.ip_version === 4).slice(0, 1),
    // No more fit on a line.
    v6: within((subnet) => subnet.ip_version === 6 && stateful(subnet)).slice(0, 20),
  }
}

function text(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('')
}
