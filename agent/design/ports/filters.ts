import type { EnforcedGroup } from '../../../contract/native/bound-ports.ts'
import type { VnicFilter } from '../../../contract/native/plumbing.ts'
import type { Chain, Table } from '../../blueprint.ts'
import type { Security } from '../../desired-ports.ts'
import { reasonOf } from '../../reason.ts'
import { antiSpoofingRules, RARP } from '../../render/firewall.ts'
import { deviceToken } from '../../render/tokens.ts'
import { type Direction, groupChain } from './groups.ts'
import { designRemote, type Remote } from './remotes.ts'
import type { Tracking } from './tracking.ts'

/** What one tap is held to. */
export interface Filter {
  readonly tap: string
  /** Its own MAC and addresses. Left out without port security, and for a VNIC: the firewall driver has those. */
  readonly sources?: Pick<VnicFilter, 'mac_address' | 'allowed'>
  /** Null if no groups apply. */
  readonly groupIds: readonly string[] | null
  /** Its bridge is the operator's, and carries other networks' VLANs. */
  readonly onTrunk: boolean
}

/** Where a tap's frames are checked. Connections are tracked at priority -200, and br_netfilter runs at 0. */
const STAGES = {
  source: { hook: 'prerouting priority -300', key: 'iifname' },
  egress: { hook: 'prerouting priority 100', key: 'iifname' },
  ingress: { hook: 'postrouting priority -100', key: 'oifname' },
} as const
type Stage = keyof typeof STAGES
type Rules = Partial<Record<Stage, readonly string[]>>
type Parts = [chain: string, ...used: string[]]

const NO_TAGS = 'ether type { 8021q, 8021ad } drop'
const NEIGHBOURS = 'nd-neighbor-solicit, nd-neighbor-advert, mld-listener-query'

/** What passes whatever the groups say: all that it takes to get an address, and to find a neighbour or a router. */
const ALWAYS: Record<Direction, readonly string[]> = {
  egress: [
    `ether type { arp, ${RARP} } accept`,
    'ether type != { ip, ip6 } drop',
    'meta protocol ip udp sport 68 udp dport 67 accept',
    'meta protocol ip6 udp sport 546 udp dport 547 accept',
    `icmpv6 type { ${NEIGHBOURS}, nd-router-solicit, mld-listener-report, mld-listener-done, mld2-listener-report } accept`,
  ],
  ingress: [
    'ether type arp accept',
    'ether type != { ip, ip6 } drop',
    'meta protocol ip udp sport 67 udp dport 68 accept',
    'meta protocol ip6 udp sport 547 udp dport 546 accept',
    `icmpv6 type { ${NEIGHBOURS}, nd-router-advert } accept`,
  ],
}

/** Gathers taps' filters into one bridge table. Taps share the chains of their groups, and groups the sets of members. */
export class FilterTable {
  private readonly security: Security
  private readonly tracking: Tracking | undefined
  private readonly chains = new Map<string, Chain>()
  private readonly groups = new Map<string, Parts>()
  private readonly remotes = new Map<string, Remote>()
  private readonly taps: Record<Stage, string[]> = { source: [], egress: [], ingress: [] }

  constructor(security: Security, tracking: Tracking | undefined) {
    this.security = security
    this.tracking = tracking
  }

  /** Answers the names of the chains and sets that the tap relies on. If it throws, the tap passes nothing. */
  add(filter: Filter): string[] {
    const tap = deviceToken(filter.tap)
    const parts: string[] = []
    try {
      const own = this.place(tap, this.rulesOf(filter, parts))
      return [...own, ...parts]
    } catch (cause) {
      this.place(tap, { source: ['drop'], ingress: ['drop'] })
      throw new Error(`The rules of ${tap} cannot be applied: ${reasonOf(cause)}`, { cause })
    }
  }

  /** None while no tap is filtered. */
  tables(): Table[] {
    const hooked = Object.entries(STAGES).flatMap(([stage, { hook, key }]) => {
      const jumps = this.taps[stage as Stage].toSorted().map((tap) => `"${tap}" : jump ${stage}_${tap}`)
      const rules = [`${key} vmap { ${jumps.join(', ')} }`]
      return jumps.length > 0 ? [{ name: stage, hook: `type filter hook ${hook}`, rules }] : []
    })
    if (hooked.length === 0) return []
    const { chains = [], tables = [] } = this.tracking ?? {}
    const all = [...this.chains.values(), ...chains, ...hooked, this.linkLocalChain()]
    const sets = [...this.remotes.values()].flatMap((remote) => remote.sets)
    return [...tables, { family: 'bridge', name: 'ports', chains: all, sets }]
  }

  /** A bridge hands these frames to the host, and learns their source, without passing them through prerouting. */
  private linkLocalChain(): Chain {
    const taps = [...new Set(Object.values(this.taps).flat())].sort().map((tap) => `"${tap}"`)
    const rule = `ether daddr & ff:ff:ff:ff:ff:f0 == 01:80:c2:00:00:00 iifname { ${taps.join(', ')} } drop`
    return { name: 'link_local', hook: 'type filter hook input priority -300', rules: [rule] }
  }

  private place(tap: string, rules: Rules): string[] {
    return Object.entries(rules).map(([stage, list]) => {
      const name = `${stage}_${tap}`
      this.taps[stage as Stage].push(tap)
      this.chains.set(name, { name, rules: list })
      return name
    })
  }

  private rulesOf({ tap, sources, groupIds, onTrunk }: Filter, parts: string[]): Rules {
    const untagged = onTrunk && { source: [NO_TAGS], ingress: [NO_TAGS] }
    const own = sources && { source: antiSpoofingRules({ ...sources, tap, firewall: true }) }
    if (groupIds === null) return { ...untagged, ...own }
    const groups = groupIds.map((id) => {
      const group = this.security.groups[id]
      if (!group) throw new Error(`Berth has not given the rules of security group ${id}.`)
      return group
    })
    return { ...own, egress: this.policy(groups, 'egress', parts), ingress: this.policy(groups, 'ingress', parts) }
  }

  private policy(groups: readonly EnforcedGroup[], direction: Direction, parts: string[]): string[] {
    const jump = (chain: Parts): string => {
      parts.push(...chain)
      return `jump ${chain[0]}`
    }
    const always = jump(this.share({ name: `always_${direction}`, rules: ALWAYS[direction] }))
    const allowed = groups.map((group) => jump(this.group(group, direction, false)))
    const stateful = groups.filter((group) => group.stateful)
    if (stateful.length === 0) return [always, ...allowed, 'drop']
    if (!this.tracking) {
      throw new Error(
        'This kernel cannot track connections on a bridge. Load nf_conntrack_bridge, or use stateless groups.',
      )
    }
    const { invalid, error, reply } = this.tracking.is
    // Connection tracking takes a SYN that crosses another for its answer.
    const state = [`${invalid} drop`, `${error} accept`, `${reply} tcp flags & (syn | ack) == syn drop`]
    const opposite = direction === 'ingress' ? 'egress' : 'ingress'
    const answers = stateful.map((group) => `${reply} ${jump(this.group(group, opposite, true))}`)
    return [always, jump(this.share({ name: 'state', rules: state })), ...answers, `${reply} drop`, ...allowed, 'drop']
  }

  private share(chain: Chain): Parts {
    this.chains.set(chain.name, chain)
    return [chain.name]
  }

  /** Answers the chain's name, and then those of the chains and sets to which it leads. */
  private group(group: EnforcedGroup, direction: Direction, replies: boolean): Parts {
    return once(this.groups, `${group.id} ${direction} ${replies}`, () => {
      const used = new Set<string>()
      const chain = groupChain(group, direction, replies, (id, ip, side) => {
        const addresses = this.security.members[id] ?? []
        const { chains, sets } = once(this.remotes, `${id} ${ip}`, () => designRemote(id, addresses, ip))
        this.share(chains[side])
        for (const { name } of [chains[side], ...sets]) used.add(name)
        return chains[side].name
      })
      return [...this.share(chain), ...used]
    })
  }
}

function once<T>(made: Map<string, T>, key: string, make: () => T): T {
  const value = made.get(key) ?? make()
  made.set(key, value)
  return value
}
