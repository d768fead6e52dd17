import type { Random } from '../../core/platform/context.ts'
import { HOSTS } from './sides.ts'
import type { Step } from './steps.ts'

const RACKS = [1, 2, 3]

/**
 * An endless run of requests on one network, given the names of what exists. Nothing depends on a choice that a server
 * makes at random: a rack has one subnet of each family, and explicit addresses lie outside the pools, which are small
 * enough to fill up. Subnet 0 lies on no segment.
 */
export function* routedSteps(random: Random, exists: ReadonlySet<string>, firstVlan: number): Generator<Step> {
  const pick = <T>(options: readonly T[]) => options[random.below(options.length)]
  const oneIn = (n: number) => random.below(n) === 0
  const some = (kind: string) => pick([...exists].filter((name) => name.startsWith(`<${kind}`)))
  const host = () => pick([...Object.keys(HOSTS), 'a1', 'b1', 'stranger'])
  let ports = 0

  const fixedIp = () => {
    const rack = pick([0, ...RACKS, 1, 2])
    const ip_address = oneIn(4) ? `2001:db8:${rack + 1}::10${random.below(2)}` : `10.0.${rack}.10${random.below(3)}`
    const subnet_id = some('subnet')
    return subnet_id && !oneIn(2) ? { subnet_id, ...(oneIn(6) && { ip_address }) } : { ip_address }
  }
  const fixedIps = () => Array.from({ length: pick([0, 1, 1, 1, 2]) }, fixedIp)

  const addSegment = (): Step | undefined => {
    const rack = pick(RACKS)
    // Neutron takes minutes to refuse a second segment on one physical network.
    if (exists.has(`<segment${rack}>`)) return undefined
    const wiring = { network_type: 'vlan', physical_network: `rack${rack}`, segmentation_id: firstVlan }
    const segment = { network_id: '<network>', ...wiring }
    return { method: 'POST', path: 'segments', body: { segment }, creates: `<segment${rack}>` }
  }

  const addSubnet = (): Step | undefined => {
    const rack = oneIn(8) ? 0 : pick(RACKS)
    if (rack > 0 && !exists.has(`<segment${rack}>`)) return undefined
    const [v4, v6] = [`10.0.${rack}.`, `2001:db8:${rack + 1}::`]
    const slaac = { ipv6_ra_mode: 'slaac', ipv6_address_mode: 'slaac' }
    const shape = oneIn(3)
      ? {
          ip_version: 6,
          cidr: `${v6}/64`,
          ...(oneIn(2) ? slaac : { allocation_pools: [{ start: `${v6}2`, end: `${v6}5` }] }),
        }
      : { ip_version: 4, cidr: `${v4}0/24`, allocation_pools: [{ start: `${v4}2`, end: `${v4}4` }] }
    const subnet = { network_id: '<network>', ...shape, ...(rack > 0 && { segment_id: `<segment${rack}>` }) }
    return { method: 'POST', path: 'subnets', body: { subnet }, creates: `<subnet${rack}v${shape.ip_version}>` }
  }

  const addPort = (): Step => {
    const asMember = oneIn(8)
    const port = {
      network_id: '<network>',
      mac_address: `fa:16:3e:00:00:${String(++ports).padStart(2, '0')}`,
      ...(oneIn(2) && { 'binding:host_id': host() }),
      ...(oneIn(3) && { fixed_ips: fixedIps() }),
    }
    const { mac_address, ...withoutMac } = port
    return {
      method: 'POST',
      path: 'ports',
      body: { port: asMember ? withoutMac : port },
      creates: `<port${ports}>`,
      asMember,
    }
  }

  const on = (kind: string, method: string, change?: () => object) => (): Step | undefined => {
    const name = some(kind)
    return name
      ? { method, path: `${kind}s/${name}`, body: change && { [kind]: change() }, asMember: oneIn(12) }
      : undefined
  }
  const read = (path: string) => (): Step => ({ method: 'GET', path, asMember: oneIn(6) })

  const weighted: [number, () => Step | undefined][] = [
    [4, addSegment],
    [7, addSubnet],
    [9, addPort],
    [6, on('port', 'PUT', () => ({ 'binding:host_id': oneIn(4) ? '' : host() }))],
    [2, on('port', 'PUT', () => ({ fixed_ips: fixedIps() }))],
    [2, on('port', 'PUT', () => ({ 'binding:host_id': host(), fixed_ips: fixedIps() }))],
    [1, on('subnet', 'PUT', () => ({ segment_id: oneIn(4) ? null : (some('segment') ?? null) }))],
    [1, on('segment', 'PUT', () => ({ name: `name${random.below(3)}` }))],
    [2, on('port', 'DELETE')],
    [2, on('subnet', 'DELETE')],
    [1, on('segment', 'DELETE')],
    [1, read('networks/<network>')],
    [1, read('subnets?network_id=<network>')],
    [1, read('ports?network_id=<network>')],
    [1, read('network-ip-availabilities/<network>')],
  ]
  const makers = weighted.flatMap(([weight, make]) => Array<typeof make>(weight).fill(make))

  const provider = { 'provider:network_type': 'vlan', 'provider:physical_network': 'rack1' }
  const network = { shared: true, ...provider, 'provider:segmentation_id': firstVlan }
  yield { method: 'POST', path: 'networks', body: { network }, creates: '<network>' }
  yield { method: 'GET', path: 'segments?network_id=<network>', creates: '<segment1>' }
  for (;;) {
    const step = pick(makers)()
    if (step) yield step
  }
}

/** What is compared when a run is over. */
export const ROUTED_CLOSING: Step[] = [
  ...['segments', 'subnets', 'ports'].map((path) => ({ method: 'GET', path: `${path}?network_id=<network>` })),
  { method: 'GET', path: 'network-ip-availabilities/<network>' },
  { method: 'GET', path: 'networks/<network>' },
  { method: 'DELETE', path: 'networks/<network>' },
]
