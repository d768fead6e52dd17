import { formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix, netmask, prefix } from '../../../core/ip/prefix.ts'
import type { AddressSet, Chain } from '../../blueprint.ts'
import { addressToken } from '../../render/tokens.ts'
import { idToken, isV6 } from '../values.ts'

export type Ip = 'ip' | 'ip6'

/** Where a packet has the address of the other end. */
export type Side = 'saddr' | 'daddr'

export interface Remote {
  /** Each accepts a packet that has a member's address on that side. */
  readonly chains: Readonly<Record<Side, Chain>>
  readonly sets: readonly AddressSet[]
}

/**
 * The members of a remote group or an address group, as a hash set for each prefix length. An interval set would refuse
 * blocks that overlap, and nft reads all of one to add an element.
 */
export function designRemote(id: string, addresses: readonly string[], ip: Ip): Remote {
  const known = designed.get(addresses) ?? new Map<string, Remote>()
  const remote = known.get(`${id} ${ip}`) ?? remoteOf(id, addresses, ip)
  designed.set(addresses, known.set(`${id} ${ip}`, remote))
  return remote
}

/** By the list of members. A pass knows an unchanged set by its identity, and does not compare its elements. */
const designed = new WeakMap<readonly string[], Map<string, Remote>>()

function remoteOf(id: string, addresses: readonly string[], ip: Ip): Remote {
  const stem = `remote_${idToken(id)}_${ip}`
  const hosts = new Set<string>()
  const blocks = new Map<number, { mask: string; bases: Set<string> }>()
  for (const text of addresses) {
    if (isV6(text) !== (ip === 'ip6')) continue
    const block = addressToken(text).includes('/') ? prefix(text) : undefined
    const base = block ? formatPrefix(block).replace(/\/.*/, '') : text
    if (!block || block.first === block.last) hosts.add(base)
    else if (!blocks.get(block.length)?.bases.add(base)) {
      blocks.set(block.length, { mask: formatAddress(netmask(block)), bases: new Set([base]) })
    }
  }
  const type = ip === 'ip' ? 'ipv4_addr' : 'ipv6_addr'
  const lookups = [
    { mask: '', name: stem, elements: hosts },
    ...[...blocks]
      .sort(([a], [b]) => a - b)
      .map(([length, { mask, bases }]) => ({ mask: ` & ${mask}`, name: `${stem}_${length}`, elements: bases })),
  ]
  const chain = (side: Side): Chain => ({
    name: `${stem}_${side}`,
    rules: lookups.map(({ mask, name }) => `${ip} ${side}${mask} @${name} accept`),
  })
  return {
    chains: { saddr: chain('saddr'), daddr: chain('daddr') },
    sets: lookups.map(({ name, elements }) => ({ name, type, elements })),
  }
}
