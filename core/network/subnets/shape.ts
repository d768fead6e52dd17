import { address, BITS, type Family, formatAddress } from '../../ip/address.ts'
import { hostRange, type Prefix, prefix } from '../../ip/prefix.ts'
import { compareRanges, contains, covers, overlaps, type Range, subtract } from '../../ip/range.ts'
import { networkError } from '../errors.ts'
import { isSelfAddressed, type Pool, type Subnet } from '../model.ts'

const MAX_POOLS = 256
const MAX_DNS_SERVERS = 5
const MAX_HOST_ROUTES = 20

/** Blocks in which no DHCP server could work. */
const UNSERVABLE = ['127.0.0.0/8', '224.0.0.0/4', '::1/128', 'ff00::/8'].map(prefix)

/** As in Neutron, an IPv6 gateway takes the network's own address unless the block came from a subnet pool. */
export function defaultGateway(block: Prefix, fromPool: boolean): string | null {
  const { family, first, last } = block
  if (family === 6 && first === last) return null
  const value = family === 6 && !fromPool ? first : first + 1n
  return value >> BigInt(BITS[family]) ? null : formatAddress({ family, value })
}

/** Every address that a machine can have, but the gateway. */
export function defaultPools(block: Prefix, gateway: string | null): Pool[] {
  const { family } = block
  const usable = family === 6 && block.length === 127 ? { first: block.last, last: block.last } : hostRange(block)
  const holes = gateway === null ? [] : [{ first: address(gateway).value, last: address(gateway).value }]
  return subtract([usable], holes).map(({ first, last }) => ({
    start: formatAddress({ family, value: first }),
    end: formatAddress({ family, value: last }),
  }))
}

/** Refuses a subnet whose fields do not fit each other. */
export function requireWellFormed(subnet: Subnet): void {
  const block = prefix(subnet.cidr)
  const flaw =
    familyFlaw(subnet, block) ?? dhcpFlaw(subnet, block) ?? modeFlaw(subnet, block) ?? gatewayFlaw(subnet, block)
  if (flaw) throw networkError('invalid_subnet', flaw)
  if (subnet.dnsServers.length > MAX_DNS_SERVERS) {
    const message = `A subnet may have up to ${MAX_DNS_SERVERS} name servers, not ${subnet.dnsServers.length}.`
    throw networkError('too_many_dns_servers', message)
  }
  if (subnet.hostRoutes.length > MAX_HOST_ROUTES) {
    const message = `A subnet may have up to ${MAX_HOST_ROUTES} host routes, not ${subnet.hostRoutes.length}.`
    throw networkError('too_many_host_routes', message)
  }
  requireSoundPools(subnet, block)
}

/**
 * Refuses a new name server of the other IP version. One that is `stored` already must not stand in the way of other
 * changes, and DHCP leaves it out.
 */
export function requireNameServersFit({ family, dnsServers }: Subnet, stored: readonly string[] = []): void {
  const server = dnsServers.find((text) => address(text).family !== family && !stored.includes(text))
  if (!server) return
  throw networkError('invalid_subnet', `The name server ${server} is not IPv${family}, as the subnet is. Leave it out.`)
}

function familyFlaw({ family, cidr, gateway, hostRoutes }: Subnet, block: Prefix): string | undefined {
  const wrong = (what: string, value: string): string => `The ${what} ${value} is not IPv${family}, as the subnet is.`
  if (block.family !== family) return wrong('CIDR', cidr)
  if (gateway !== null && address(gateway).family !== family) return wrong('gateway', gateway)
  const route = hostRoutes.find(
    (each) => prefix(each.destination).family !== family || address(each.nexthop).family !== family,
  )
  return route && wrong('host route to', `${route.destination} via ${route.nexthop}`)
}

function dhcpFlaw({ dhcp, cidr, family }: Subnet, block: Prefix): string | undefined {
  if (!dhcp) return undefined
  if (block.length > BITS[family] - 2)
    return `${cidr} has no room for a DHCP server. Disable DHCP, or use a larger block.`
  const special = block.length === 0 || UNSERVABLE.some((other) => other.family === family && covers(other, block))
  return special ? `DHCP cannot serve ${cidr}. Disable DHCP, or use a unicast block.` : undefined
}

function modeFlaw(subnet: Subnet, block: Prefix): string | undefined {
  const { ipv6RaMode, ipv6AddressMode } = subnet
  const mode = ipv6AddressMode ?? ipv6RaMode
  if (mode === null) return undefined
  if (subnet.family === 4) return `The mode ${mode} is for IPv6, and ${subnet.cidr} is IPv4.`
  if (!subnet.dhcp) return `The mode ${mode} needs DHCP to be enabled.`
  if (ipv6RaMode && ipv6RaMode !== mode) return `The RA mode ${ipv6RaMode} and the address mode ${mode} must agree.`
  return isSelfAddressed(subnet) && block.length !== 64
    ? `The mode ${mode} needs a /64, not ${subnet.cidr}.`
    : undefined
}

function gatewayFlaw({ gateway, cidr }: Subnet, block: Prefix): string | undefined {
  if (gateway === null || block.family === 6) return undefined
  const { value } = address(gateway)
  const reserved = contains(block, value) && !contains(hostRange(block), value)
  return reserved ? `The gateway ${gateway} is the network or broadcast address of ${cidr}.` : undefined
}

function requireSoundPools({ pools, cidr, gateway }: Subnet, block: Prefix): void {
  if (pools.length > MAX_POOLS) {
    throw networkError('invalid_subnet', `A subnet may have up to ${MAX_POOLS} allocation pools, not ${pools.length}.`)
  }
  const ranges = pools.map((pool) => rangeOf(pool, block.family, cidr))
  for (const range of ranges) {
    if (covers(hostRange(block), range)) continue
    throw networkError(
      'pool_out_of_bounds',
      `The allocation pool ${range.text} goes beyond the host addresses of ${cidr}.`,
    )
  }
  ranges.sort(compareRanges).forEach((range, n) => {
    const next = ranges[n + 1]
    if (!next || !overlaps(range, next)) return
    throw networkError('pools_overlap', `The allocation pools ${range.text} and ${next.text} overlap.`)
  })
  const around = gateway === null ? undefined : ranges.find((range) => contains(range, address(gateway).value))
  if (around) {
    const message = `The gateway ${gateway} lies in the allocation pool ${around.text}. Move one of them.`
    throw networkError('gateway_in_pool', message)
  }
}

function rangeOf({ start, end }: Pool, family: Family, cidr: string): Range & { text: string } {
  const [first, last, text] = [address(start), address(end), `${start}-${end}`]
  if (first.family !== family || last.family !== family) {
    throw networkError('pool_reversed', `The allocation pool ${text} is not of the same IP version as ${cidr}.`)
  }
  if (first.value > last.value)
    throw networkError('pool_reversed', `The allocation pool ${text} ends before it starts.`)
  return { first: first.value, last: last.value, text }
}
