import { getHost } from '../../hosts/model.ts'
import { type FixedIp, isSelfAddressed, ports, type Subnet } from '../../network/model.ts'
import { allRoutes } from '../../network/subnets/placement.ts'
import type { Context } from '../../platform/context.ts'
import { serviceNetworks, type Vnic } from '../model.ts'
import { type ServedNetwork, withTopologies } from '../networks/networks.ts'
import { installedService } from '../plugins/registry.ts'
import { withPort } from '../vnics/vnics.ts'
import { reachableVnic } from './compute.ts'
import { bridgeOf, filterOf, segmentAt, tapOf, type VnicFilter } from './wiring.ts'

/** A VNIC's address of one family. */
export interface Addressing {
  readonly address: string
  /** With its derived routes. */
  readonly subnet: Subnet
  readonly method: 'static' | 'dhcp' | 'auto'
}

export interface VnicInfo {
  readonly vnic: Vnic
  readonly network?: ServedNetwork
  readonly v4?: Addressing
  readonly v6?: Addressing
  readonly dhcpServer: string | null
  readonly bridge: string | null
  readonly requiresFileInjection: boolean
  readonly filter: VnicFilter
}

export async function networkInfo(ctx: Context, id: string): Promise<VnicInfo> {
  const { vnic, port } = await withPort(ctx, (await reachableVnic(ctx, id)).data)
  const { requiresFileInjection } = installedService(ctx, vnic.service).agent
  const [network] = await withTopologies(ctx, await serviceNetworks.getMany(ctx, port ? [port.networkId] : []))
  if (!port || !network) {
    const filter = { tap: tapOf(vnic), mac: vnic.mac, allowed: [], firewall: true }
    return { vnic, dhcpServer: null, bridge: null, requiresFileInjection, filter }
  }
  const all = port.fixedIps.flatMap((ip) => addressingOf(ip, network) ?? [])
  const [v4, v6] = [4, 6].map((family) => all.find(({ subnet }) => subnet.family === family))
  const host = vnic.host === null ? undefined : (await getHost(ctx, vnic.host))?.data
  const segment = host && segmentAt(host, network, port)
  return {
    ...{ vnic, network, v4, v6 },
    dhcpServer: network.served.dhcpServer ?? (v4?.method === 'dhcp' ? await dhcpServerOf(ctx, v4.subnet) : null),
    bridge: host && segment ? bridgeOf(host, segment) : null,
    // With its DHCP switched off, a network has no other way to tell an instance its address.
    requiresFileInjection: requiresFileInjection || all.some(({ method }) => method === 'static'),
    filter: filterOf(vnic, port, network),
  }
}

function addressingOf(ip: FixedIp, network: ServedNetwork): Addressing | undefined {
  const stored = network.subnets.find(({ id }) => id === ip.subnetId)
  if (!stored) return undefined
  const subnet = { ...stored, hostRoutes: allRoutes(network, stored) }
  const leased = subnet.dhcp || (subnet.family === 4 && network.served.dhcpServer !== null)
  return { address: ip.address, subnet, method: isSelfAddressed(subnet) ? 'auto' : leased ? 'dhcp' : 'static' }
}

async function dhcpServerOf(ctx: Context, subnet: Subnet): Promise<string | null> {
  for await (const { data } of ports.by(ctx, 'dhcp', subnet.networkId)) {
    const server = data.fixedIps.find(({ subnetId }) => subnetId === subnet.id)
    if (server) return server.address
  }
  return null
}
