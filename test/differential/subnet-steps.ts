import type { Random } from '../../core/platform/context.ts'
import { get, post, put, type Step } from './steps.ts'

/** An endless run of requests that take subnets from a pool of each family, change them and give them back. */
export function* subnetSteps(random: Random, exists: ReadonlySet<string>): Generator<Step> {
  const pick = <T>(options: readonly T[]) => options[random.below(options.length)]
  const some = () => pick([...exists].filter((name) => name.startsWith('<subnet')))
  /** Blocks are large enough to hold the addresses up to 60, so an address often lies in the subnet that it is for. */
  const block = (family: number, n = pick([0, 0, 1, 2, 3])) => (family === 4 ? `10.40.${n}.` : `2001:db8:0:${n}::`)
  const meant = new Map<string, { family: number; start: string }>()

  const addSubnet = (): Step => {
    const family = pick([4, 4, 6])
    const [start, lengths] = [block(family, random.below(8)), family === 4 ? [24, 24, 25, 23] : [64, 64, 63]]
    const name = `<subnet${meant.size}>`
    meant.set(name, { family, start })
    const placement = pick([
      {},
      { prefixlen: pick(lengths) },
      { cidr: `${start}0/${lengths[0]}` },
      { cidr: `${start}0/${lengths[0]}`, gateway_ip: null },
      { gateway_ip: `${start}60` },
      { gateway_ip: `${start}1`, prefixlen: pick(lengths) },
    ])
    return post(
      'subnet',
      { network_id: '<network>', subnetpool_id: `<pool${family}>`, ip_version: family, ...placement },
      name,
    )
  }

  const changeSubnet = (): Step | undefined => {
    const name = some()
    if (!name) return undefined
    const { family, start } = meant.get(name)
    const span = (first: number, last: number) => ({ start: start + first, end: start + last })
    const gateway = { gateway_ip: pick([null, `${start}1`, `${start}15`, `${start}60`]) }
    const pools = {
      allocation_pools: pick([[], [span(10, 20)], [span(2, 9), span(30, 40)], [span(2, 12), span(10, 20)]]),
    }
    const changes = [
      gateway,
      pools,
      { ...gateway, ...pools },
      { enable_dhcp: pick([true, false]) },
      { dns_nameservers: pick([[], [`${start}53`], [`${block(10 - family)}53`]]) },
      { host_routes: pick([[], [{ destination: family === 4 ? '192.0.2.0/24' : '::/0', nexthop: `${start}9` }]]) },
      { service_types: pick([[], ['compute:nova']]) },
    ]
    return put('subnet', name, pick(changes))
  }

  const deleteSubnet = (): Step | undefined => some() && { method: 'DELETE', path: `subnets/${some()}` }
  const changePool = (): Step =>
    put(
      'subnetpool',
      '<pool4>',
      pick([{ default_prefixlen: 25 }, { max_prefixlen: 24 }, { prefixes: ['10.40.0.0/19'] }, { default_quota: 2048 }]),
    )
  const makers = [
    addSubnet,
    addSubnet,
    addSubnet,
    changeSubnet,
    changeSubnet,
    changeSubnet,
    changeSubnet,
    changeSubnet,
    deleteSubnet,
    changePool,
  ]

  yield post('network', {}, '<network>')
  yield post('subnetpool', { name: 'v4', prefixes: ['10.40.0.0/20'], default_prefixlen: 24 }, '<pool4>')
  yield post(
    'subnetpool',
    { name: 'v6', prefixes: ['2001:db8::/60'], min_prefixlen: 62, default_prefixlen: 64 },
    '<pool6>',
  )
  for (;;) {
    const step = pick(makers)()
    if (step) yield step
  }
}

export const SUBNET_CLOSING: Step[] = [
  get('subnets?network_id=<network>'),
  get('network-ip-availabilities/<network>'),
  { method: 'DELETE', path: 'subnetpools/<pool4>' },
  { method: 'DELETE', path: 'networks/<network>' },
  { method: 'DELETE', path: 'subnetpools/<pool6>' },
]
