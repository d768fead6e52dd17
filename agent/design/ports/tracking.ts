import type { Chain, Table } from '../../blueprint.ts'
import { digest } from '../../options.ts'
import { deviceToken, numberToken } from '../../render/tokens.ts'

/** How this kernel tracks connections across a bridge: by nf_conntrack_bridge or, if it lacks that, by br_netfilter. */
export type TrackingMode = 'bridge' | 'br_netfilter'

/** A segment whose connections are tracked apart from all others, since its addresses may be in use elsewhere too. */
export interface Zone {
  readonly segmentId: string
  readonly bridge: string
  /** The operator's bridge also carries the host's own traffic, which must stay in the default zone. */
  readonly ownBridge: boolean
  /** Where the frames of a VLAN arrive. They are tracked on the first bridge that they cross. */
  readonly trunk?: { readonly bridge: string; readonly vlan: number }
}

export interface Tracking {
  /** What matches a packet of no valid connection, one that answers a connection, and an ICMP error about one. */
  readonly is: { readonly invalid: string; readonly reply: string; readonly error: string }
  /** For the filters' own table. */
  readonly chains: readonly Chain[]
  readonly tables: readonly Table[]
}

/** After anti-spoofing, so that a forged packet cannot disturb a connection, and before tracking at -200. */
const BEFORE_TRACKING = 'type filter hook prerouting priority -250'

const ICMP_ERROR = 'ct state related meta l4proto { 1, 58 }'

/** Open vSwitch and Neutron number their zones from the bottom. */
const FIRST_ZONE = 32_768
const ZONES = 32_768

export function designTracking(mode: TrackingMode, zones: readonly Zone[], watched: readonly string[]): Tracking {
  return mode === 'bridge' ? inBridge(numbered(zones)) : throughBrNetfilter(numbered(zones), watched)
}

function inBridge(zones: readonly NumberedZone[]): Tracking {
  const tagged = zones.flatMap(({ trunk, number }) =>
    trunk ? [`"${deviceToken(trunk.bridge)}" . ${numberToken(trunk.vlan)} : ${number}`] : [],
  )
  const rules = [
    ...setZone('meta ibrname', byBridge(zones, true)),
    ...setZone('meta ibrname', byBridge(zones, false), 'meta pkttype != host ether type { ip, ip6 } '),
    ...setZone('meta ibrname . vlan id', tagged, 'ether type 8021q '),
  ]
  return {
    is: { invalid: 'ct state invalid', reply: 'ct direction reply', error: ICMP_ERROR },
    chains: [{ name: 'zones', hook: BEFORE_TRACKING, rules }],
    tables: [],
  }
}

/** Bits of the packet mark. Without nf_conntrack_bridge a bridge table cannot ask for a packet's connection. */
const MARK = { state: 0x30, original: 0x10, reply: 0x20, error: 0x30, bridged: 0x40 }

/** br_netfilter shows bridged packets to an inet table, which leaves their state in the mark for the bridge table. */
function throughBrNetfilter(zones: readonly NumberedZone[], watched: readonly string[]): Tracking {
  const bridges = `{ ${[...new Set(watched)].map((bridge) => `"${deviceToken(bridge)}"`).join(', ')} }`
  const mark = (bits: number): string => `meta mark set meta mark & ${~(MARK.state | MARK.bridged) >>> 0} | ${bits}`
  const marked = (bits: number, mask = MARK.state): string => `meta mark & ${mask} == ${bits}`
  const zoning = [
    ...setZone('iifname', byBridge(zones, true)),
    ...setZone('iifname', byBridge(zones, false), `${marked(MARK.bridged, MARK.bridged)} `),
  ]
  const state = [
    `ct state invalid ${mark(0)} return`,
    `${ICMP_ERROR} ${mark(MARK.error)} return`,
    `ct direction reply ${mark(MARK.reply)} return`,
    mark(MARK.original),
  ]
  const chains = [
    { name: 'zones', hook: BEFORE_TRACKING, rules: zoning },
    { name: 'state', rules: state },
    { name: 'arriving', hook: 'type filter hook prerouting priority -190', rules: [`iifname ${bridges} jump state`] },
    { name: 'leaving', hook: 'type filter hook postrouting priority 110', rules: [`oifname ${bridges} jump state`] },
  ]
  const bridged = `meta pkttype != host ether type { ip, ip6 } ${mark(MARK.bridged)}`
  return {
    is: { invalid: marked(0), reply: marked(MARK.reply), error: marked(MARK.error) },
    chains: [{ name: 'zones', hook: BEFORE_TRACKING, rules: [bridged] }],
    tables: [{ family: 'inet', name: 'tracking', chains }],
  }
}

interface NumberedZone extends Zone {
  readonly number: number
}

/** A number comes from the segment's id, so that it outlasts a restart and, but for a collision, other segments. */
function numbered(zones: readonly Zone[]): NumberedZone[] {
  const taken = new Set<number>()
  return zones
    .toSorted((a, b) => (a.segmentId < b.segmentId ? -1 : 1))
    .map((zone) => {
      let offset = Number.parseInt(digest(zone.segmentId, 8), 16) % ZONES
      while (taken.has(offset)) offset = (offset + 1) % ZONES
      taken.add(offset)
      return { ...zone, number: FIRST_ZONE + offset }
    })
}

function byBridge(zones: readonly NumberedZone[], own: boolean): string[] {
  const numbers = new Map(zones.filter((zone) => zone.ownBridge === own).map((zone) => [zone.bridge, zone.number]))
  return [...numbers].map(([bridge, number]) => `"${deviceToken(bridge)}" : ${number}`)
}

function setZone(key: string, entries: readonly string[], condition = ''): string[] {
  return entries.length > 0 ? [`${condition}ct zone set ${key} map { ${entries.join(', ')} }`] : []
}
