/** The names that Neutron has for IP protocols. */
const NUMBERS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    ah: 51,
    dccp: 33,
    egp: 8,
    esp: 50,
    gre: 47,
    hopopt: 0,
    icmp: 1,
    icmpv6: 58,
    igmp: 2,
    ip: 0,
    ipip: 4,
    'ipv6-encap': 41,
    'ipv6-frag': 44,
    'ipv6-icmp': 58,
    'ipv6-nonxt': 59,
    'ipv6-opts': 60,
    'ipv6-route': 43,
    ospf: 89,
    pgm: 113,
    rsvp: 46,
    sctp: 132,
    tcp: 6,
    udp: 17,
    udplite: 136,
    vrrp: 112,
  }),
)

export const PROTOCOL_NAMES: readonly string[] = [...NUMBERS.keys()]

export const ICMP = 1
export const ICMPV6 = 58

/** TCP, UDP, DCCP, SCTP and UDP-Lite. */
export const WITH_PORTS: readonly number[] = [6, 17, 33, 132, 136]

export const ONLY_IPV6: readonly number[] = [41, 43, 44, ICMPV6, 59, 60]

export function isProtocol(text: string): boolean {
  return NUMBERS.has(text) || (/^\d{1,3}$/.test(text) && Number(text) <= 255)
}

export function protocolNumber(protocol: string | null): number | null {
  return protocol === null ? null : (NUMBERS.get(protocol) ?? Number(protocol))
}
