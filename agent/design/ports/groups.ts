import type { EnforcedGroup, EnforcedRule } from '../../../contract/native/bound-ports.ts'
import { formatAddress } from '../../../core/ip/address.ts'
import { prefix } from '../../../core/ip/prefix.ts'
import { union } from '../../../core/ip/range.ts'
import type { Chain } from '../../blueprint.ts'
import { numberToken } from '../../render/tokens.ts'
import { idToken } from '../values.ts'
import type { Ip, Side } from './remotes.ts'

export type Direction = EnforcedRule['direction']

/** Answers the name of the chain that accepts the members of a remote group or an address group. */
type RemoteChain = (id: string, ip: Ip, side: Side) => string

const ICMP: Record<Ip, { protocol: number; header: string; replies: Record<number, number> }> = {
  ip: { protocol: 1, header: 'icmp', replies: { 8: 0, 13: 14, 15: 16, 17: 18 } },
  ip6: { protocol: 58, header: 'icmpv6', replies: { 128: 129, 139: 140 } },
}

/** `meta l4proto` looks past these. */
const EXTENSION_HEADERS = [0, 43, 44, 51, 60]

const LATER_FRAGMENT: Record<Ip, string> = { ip: 'ip frag-off & 0x1fff != 0', ip6: 'frag frag-off != 0' }

/**
 * Accepts what a group's rules of one direction allow or, with `replies`, the answers to that. Answers are checked like
 * any other packet, so a connection ends in the very transaction that removes its rule, or its peer from a remote group.
 * Rules that differ only in their prefix become one lookup.
 */
export function groupChain(group: EnforcedGroup, direction: Direction, replies: boolean, remote: RemoteChain): Chain {
  const side: Side = (direction === 'ingress') === replies ? 'daddr' : 'saddr'
  const rules = new Set<string>()
  const prefixes = new Map<string, { ip: Ip; blocks: string[] }>()
  for (const rule of group.rules.filter((each) => each.direction === direction)) {
    const ip = rule.ip_version === 4 ? 'ip' : 'ip6'
    const { remote_ip_prefix: block } = rule
    const members = rule.remote_group_id ?? rule.remote_address_group_id
    for (const match of matchesOf(rule, ip, replies)) {
      if (block === null) rules.add(`${match} ${members ? `jump ${remote(members, ip, side)}` : 'accept'}`)
      else if (!prefixes.get(match)?.blocks.push(block)) prefixes.set(match, { ip, blocks: [block] })
    }
  }
  for (const [match, { ip, blocks }] of prefixes) rules.add(`${match} ${ip} ${side} ${rangesOf(ip, blocks)} accept`)
  return { name: `group_${idToken(group.id)}_${direction}${replies ? '_replies' : ''}`, rules: [...rules].sort() }
}

/** All of a rule but its remote end. Only a first fragment has ports, and the others are of no use without it. */
function matchesOf(rule: EnforcedRule, ip: Ip, replies: boolean): string[] {
  const { port_range_min: min, port_range_max: max } = rule
  // In Neutron, `icmp` in an IPv6 rule means ICMPv6.
  const protocol = rule.protocol === ICMP.ip.protocol ? ICMP[ip].protocol : rule.protocol
  if (protocol === null) return [`meta protocol ${ip}`]
  const field = ip === 'ip6' && EXTENSION_HEADERS.includes(protocol) ? 'ip6 nexthdr' : 'meta l4proto'
  const any = `meta protocol ${ip} ${field} ${numberToken(protocol)}`
  if (min === null && max === null) return [any]
  const fragments = `${any} ${LATER_FRAGMENT[ip]}`
  const icmp = ICMP[ip]
  if (protocol !== icmp.protocol) {
    const ports = new Set([min ?? 0, max ?? 65_535].map(numberToken))
    return [`${any} th ${replies ? 'sport' : 'dport'} ${[...ports].join('-')}`, fragments]
  }
  if (min === null) throw new Error('A rule has an ICMP code but no type.')
  const type = replies ? icmp.replies[min] : min
  if (type === undefined) return []
  const code = max === null ? '' : ` ${icmp.header} code ${numberToken(max)}`
  return [`${any} ${icmp.header} type ${numberToken(type)}${code}`, fragments]
}

function rangesOf(ip: Ip, blocks: readonly string[]): string {
  const family = ip === 'ip' ? 4 : 6
  const parsed = blocks.map(prefix)
  if (parsed.some((block) => block.family !== family)) throw new Error(`An IPv${family} rule has another prefix.`)
  const ranges = union(parsed).map(({ first, last }) =>
    [...new Set([first, last])].map((value) => formatAddress({ family, value })).join('-'),
  )
  return ranges.length === 1 ? ranges.join('') : `{ ${ranges.join(', ')} }`
}
