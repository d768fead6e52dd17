import type { Resource, Site } from './site.ts'

/** From nearly full to nearly empty. Each rack is a /26, with 60 addresses in its pool. */
const RACKS = [
  { hosts: 4, zone: 'hall-a', machines: { web: 24, api: 18, cache: 12 } },
  { hosts: 4, zone: 'hall-a', machines: { db: 9, queue: 6, worker: 18 } },
  { hosts: 3, zone: 'hall-b', machines: { build: 10, metrics: 4 } },
  { hosts: 2, zone: 'hall-b', machines: { gpu: 3 } },
]

const DNS = ['10.10.0.53', '10.10.0.54']

/** A subnet, as a share network names it. */
export interface Place {
  readonly neutron_net_id: string
  readonly neutron_subnet_id: string
}

const hostName = (rack: number, n: number): string => `r${rack}-h${n + 1}`
const numbered = (role: string, count: number): string[] =>
  Array.from({ length: count }, (_, n) => `${role}-${String(n + 1).padStart(2, '0')}`)

/** The first two hosts of each rack run DHCP. */
export async function addHosts({ client }: Site): Promise<void> {
  for (const [index, { hosts, zone }] of RACKS.entries()) {
    const rack = index + 1
    for (let n = 0; n < hosts; n++) {
      await client.hosts.report(hostName(rack, n), {
        bridge_mappings: { [`rack${rack}`]: 'br-rack', management: 'br-mgmt', storage: 'br-storage' },
        tunnel_types: ['vxlan'],
        tunnel_ip: `10.10.0.${rack * 20 + n + 1}`,
        dhcp: n < 2,
        availability_zone: zone,
      })
    }
  }
}

/** One segment for each rack, with both families on it. */
export async function addRoutedNetwork(site: Site): Promise<void> {
  const network = await site.create('network', {
    name: 'campus',
    description: 'Routed: one segment for each rack',
    shared: true,
    'provider:network_type': 'vlan',
    'provider:physical_network': 'rack1',
    'provider:segmentation_id': 101,
  })
  const [first] = await site.list('segment', { network_id: network.id })
  if (first) await site.client.segments.update(first.id, { name: 'rack1' })
  for (const [index, { hosts, machines }] of RACKS.entries()) {
    const rack = index + 1
    const name = `rack${rack}`
    const wiring = { network_type: 'vlan', physical_network: name, segmentation_id: 100 + rack }
    const segment =
      (index === 0 && first) || (await site.create('segment', { network_id: network.id, name, ...wiring }))
    const where = { network_id: network.id, segment_id: segment.id }
    await site.create('subnet', {
      ...{ ...where, name: `${name}-v4`, ip_version: 4, cidr: `10.20.${rack}.0/26` },
      dns_nameservers: DNS,
      allocation_pools: [{ start: `10.20.${rack}.3`, end: `10.20.${rack}.62` }],
    })
    await site.create('subnet', {
      ...{ ...where, name: `${name}-v6`, ip_version: 6, cidr: `2001:db8:20:${rack}::/64` },
      ...{ gateway_ip: `2001:db8:20:${rack}::1`, ipv6_ra_mode: 'slaac', ipv6_address_mode: 'slaac' },
    })
    const names = Object.entries(machines).flatMap(([role, count]) => numbered(role, count))
    await site.createPorts(names.map((each, n) => machine(network, each, hostName(rack, n % hosts))))
  }
  await site.create('port', { network_id: network.id, name: 'web-25', description: 'Waiting for a host' })
  await addHistory(site, network)
}

/** Recently released addresses, and one that has had three holders. */
async function addHistory(site: Site, network: Resource): Promise<void> {
  for (const name of numbered('ci-runner', 4)) {
    await site.client.ports.delete((await site.create('port', machine(network, name, hostName(3, 0)))).id)
  }
  const holder = (name: string): Promise<Resource> =>
    site.create('port', { ...machine(network, name, hostName(4, 0)), fixed_ips: [{ ip_address: '10.20.4.2' }] })
  for (const name of ['bastion-old', 'bastion-trial']) await site.client.ports.delete((await holder(name)).id)
  await holder('bastion')
}

/** Fixed addresses, as an inventory would have them: below the pool, and without DHCP. */
export async function addManagementNetwork(site: Site): Promise<void> {
  const network = await site.create('network', {
    name: 'management',
    description: 'Hosts, switches and name servers',
    'provider:network_type': 'flat',
    'provider:physical_network': 'management',
  })
  await site.create('subnet', {
    ...{ network_id: network.id, name: 'management-v4', ip_version: 4, cidr: '10.10.0.0/24', enable_dhcp: false },
    allocation_pools: [{ start: '10.10.0.150', end: '10.10.0.250' }],
  })
  const reserved = RACKS.flatMap(({ hosts }, index) => [
    [`r${index + 1}-switch`, `10.10.0.${index + 11}`],
    ...Array.from({ length: hosts }, (_, n) => [hostName(index + 1, n), `10.10.0.${(index + 1) * 20 + n + 1}`]),
  ]).concat(DNS.map((address, n) => [`ns${n + 1}`, address]))
  await site.createPorts(
    reserved.map(([name, address]) => ({ network_id: network.id, name, fixed_ips: [{ ip_address: address }] })),
  )
}

/** A project's own VXLAN network. */
export async function addTenantNetwork(site: Site): Promise<void> {
  const project = await site.post('/identity/v3/projects', 'project', { name: 'shop', description: 'The web shop' })
  const owned = { project_id: project.id }
  const network = await site.create('network', { ...owned, name: 'shop-private', description: "The shop's back end" })
  await site.create('subnet', {
    ...owned,
    network_id: network.id,
    name: 'shop-v4',
    ip_version: 4,
    cidr: '192.168.10.0/24',
  })
  const names = [...numbered('cart', 4), ...numbered('search', 3), ...numbered('orders', 5)]
  await site.createPorts(names.map((name, n) => ({ ...owned, ...machine(network, name, hostName((n % 4) + 1, 1)) })))
}

/** Two subnets for share servers, one of each family. */
export async function addStorageNetwork(site: Site): Promise<Place[]> {
  const network = await site.create('network', {
    name: 'storage',
    description: 'Share servers and their clients',
    'provider:network_type': 'vlan',
    'provider:physical_network': 'storage',
    'provider:segmentation_id': 300,
  })
  const places: Place[] = []
  for (const [ip_version, cidr] of [[4, '10.30.0.0/24'] as const, [6, '2001:db8:30::/64'] as const]) {
    const fields = { network_id: network.id, name: `storage-v${ip_version}`, ip_version, cidr, enable_dhcp: false }
    places.push({ neutron_net_id: network.id, neutron_subnet_id: (await site.create('subnet', fields)).id })
  }
  await site.createPorts(numbered('backup', 3).map((name, n) => machine(network, name, hostName(2, n))))
  return places
}

function machine(network: Resource, name: string, host: string): Record<string, unknown> {
  return { network_id: network.id, name, device_owner: 'compute:nova', device_id: name, 'binding:host_id': host }
}
