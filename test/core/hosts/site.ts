import { reportHost } from '../../../core/hosts/reports.ts'
import { DHCP_OWNER } from '../../../core/network/model.ts'
import { createNetwork } from '../../../core/network/networks.ts'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { createSubnet } from '../../../core/network/subnets/subnets.ts'
import { collect } from '../../../core/platform/store/read.ts'
import type { World } from '../../support/world.ts'

export const PROJECT = 'c0'.repeat(16)

/** Reports a host that reaches the given physical networks. */
export function host(world: World, name: string, racks: string[], more = {}) {
  const bridgeMappings = Object.fromEntries(racks.map((rack) => [rack, `br-${rack}`]))
  return reportHost(world.admin, name, { bridgeMappings, ...more })
}

export function dhcpHost(world: World, name: string, racks: string[], more = {}) {
  return host(world, name, racks, { dhcp: true, ...more })
}

/** A network with a VLAN segment on each of rack1, rack2 and so on, and no subnet. */
export async function racks(world: World, count: number, more = {}) {
  const names = Array.from({ length: count }, (_, n) => `rack${n + 1}`)
  const specs = names.map((name) => ({ type: 'vlan' as const, physicalNetwork: name, name }))
  const { network, segments } = await createNetwork(world.admin, { projectId: PROJECT, segments: specs, ...more })
  const segmentIds = names.map((name) => segments.find((segment) => segment.name === name)?.id as string)
  const subnet = (cidr: string, fields = {}) =>
    createSubnet(world.admin, {
      networkId: network.id,
      projectId: PROJECT,
      family: cidr.includes(':') ? 6 : 4,
      cidr,
      ...fields,
    })
  return { id: network.id, segmentIds, subnet }
}

/** The same, with 10.N.0.0/24 on the segment of rack N. */
export async function routed(world: World, count: number, fields = {}) {
  const network = await racks(world, count)
  const subnetIds: string[] = []
  for (const [n, segmentId] of network.segmentIds.entries()) {
    subnetIds.push((await network.subnet(`10.${n + 1}.0.0/24`, { segmentId, ...fields })).id)
  }
  return { ...network, subnetIds }
}

/** In order of host. */
export async function dhcpPorts(world: World, networkId: string) {
  const all = await collect(listPorts(world.admin, { networkId: [networkId] }))
  return all.filter((port) => port.deviceOwner === DHCP_OWNER).sort((a, b) => a.host.localeCompare(b.host))
}

export async function servers(world: World, networkId: string) {
  return (await dhcpPorts(world, networkId)).map((port) => port.host)
}

/** The calls that DynamoDB gets during some work. */
export async function callsOf(world: World, work: () => Promise<unknown>) {
  const calls: Parameters<Parameters<World['engine']['observe']>[0]>[0][] = []
  const stop = world.engine.observe((call) => calls.push(call))
  await work().finally(stop)
  return calls
}
