import ipaddr from 'ipaddr.js'
import type { VnicFilter } from '../../client/services-types.ts'
import { addressToken, deviceToken, macToken } from './tokens.ts'

/** The EtherType with which a hypervisor announces a guest that has migrated. */
export const RARP = '0x8035'

/**
 * The nftables rules, in the bridge family, for frames that come from a VNIC. They let through only its own MAC and
 * addresses, keep it from posing as a DHCP server or router, and end in `drop`.
 */
export function antiSpoofingRules({ mac_address, allowed, firewall }: VnicFilter): string[] {
  if (!firewall) return ['accept']
  const own = macToken(mac_address)
  if (allowed === null) return [`ether saddr ${own} accept`, 'drop']
  const sources = [...allowed, { mac_address: own, address: linkLocal(own) }].map((source) => ({
    mac: macToken(source.mac_address),
    address: addressToken(source.address),
  }))
  const v4 = sources.filter(({ address }) => !address.includes(':'))
  const v6 = sources.filter(({ address }) => address.includes(':'))
  return [
    // A tag would carry the frame into another project's VLAN.
    'ether type { 8021q, 8021ad } drop',
    // A DHCP client takes an answer from any source port.
    'udp dport { 68, 546 } drop',
    'icmpv6 type { nd-router-advert, nd-redirect } drop',
    `ether saddr ${own} ether type ${RARP} accept`,
    // What a machine sends before it has an address.
    `ether saddr ${own} ip saddr 0.0.0.0 udp sport 68 udp dport 67 accept`,
    `ether saddr ${own} arp saddr ether ${own} arp saddr ip 0.0.0.0 accept`,
    `ether saddr ${own} ip6 saddr :: icmpv6 type { nd-neighbor-solicit, nd-router-solicit, mld-listener-report, mld2-listener-report } accept`,
    ...v4.flatMap(({ mac, address }) => [
      `ether saddr ${mac} arp saddr ether ${mac} arp saddr ip ${address} accept`,
      `ether saddr ${mac} ip saddr ${address} accept`,
    ]),
    // A neighbour advertisement claims its target, whatever its source. Older nftables has no name for that field.
    `icmpv6 type nd-neighbor-advert ${targetOutside(v6.map(({ address }) => address))} drop`,
    ...v6.map(({ mac, address }) => `ether saddr ${mac} ip6 saddr ${address} accept`),
    'drop',
  ]
}

/** A script for `nft -f` that filters each VNIC in a table of its own, and replaces that table if it exists. */
export function renderFirewall(vnics: readonly VnicFilter[]): string {
  return vnics
    .flatMap((vnic) => {
      const tap = deviceToken(vnic.tap)
      const table = `table bridge berth_${tap}`
      return [
        table,
        `delete ${table}`,
        `${table} {`,
        '  chain from_vnic {',
        ...antiSpoofingRules(vnic).map((rule) => `    ${rule}`),
        '  }',
        '  chain prerouting {',
        '    type filter hook prerouting priority -200; policy accept;',
        `    iifname "${tap}" jump from_vnic`,
        '  }',
        '}',
      ]
    })
    .map((line) => `${line}\n`)
    .join('')
}

/** The target lies 64 bits into the ICMPv6 header. It takes a set, since a rule holds only about 60 comparisons. */
function targetOutside(blocks: readonly string[]): string {
  const merged: Span[] = []
  for (const span of blocks.map(spanOf).sort((a, b) => Number(a.first - b.first))) {
    const previous = merged.at(-1)
    if (!previous || span.first > previous.last + 1n) merged.push(span)
    else if (span.last > previous.last) previous.last = span.last
  }
  const hex = (value: bigint): string => `0x${value.toString(16)}`
  const items = merged.map(({ first, last }) => (first === last ? hex(first) : `${hex(first)}-${hex(last)}`))
  return `@th,64,128 != { ${items.join(', ')} }`
}

interface Span {
  first: bigint
  last: bigint
}

function spanOf(block: string): Span {
  const [base, length] = ipaddr.IPv6.parseCIDR(block.includes('/') ? block : `${block}/128`)
  const hostBits = (1n << BigInt(128 - length)) - 1n
  const value = base.parts.reduce((sum, part) => (sum << 16n) | BigInt(part), 0n)
  return { first: value & ~hostBits, last: value | hostBits }
}

function linkLocal(mac: string): string {
  const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = mac.split(':').map((octet) => Number.parseInt(octet, 16))
  return ipaddr.fromByteArray([0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f]).toString()
}
