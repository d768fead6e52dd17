import { address, type Family } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { refusal } from '../../platform/errors.ts'
import type { NetworkSpec, SubnetSpec } from '../plugin.ts'

/** A network as an admin asks a built-in service for it. */
export interface NetworkRequest
  extends Pick<NetworkSpec, 'name' | 'mtu' | 'dhcp' | 'dhcpServer' | 'firewall' | 'gatewayHost'> {
  readonly cidr?: string
  readonly cidrV6?: string
  readonly gateway?: string | null
  readonly gatewayV6?: string | null
  readonly dns?: readonly string[]
  /** Bounds the IPv4 addresses that are handed out. */
  readonly range?: { readonly start: string; readonly end: string }
  readonly physicalNetwork?: string
  /** Without one the network is untagged, except under `vlan`, which picks one. */
  readonly vlan?: number
  readonly vpnAddress?: string
  readonly vpnPort?: number
}

interface Defaults {
  readonly physical_network: string
  readonly dns_servers: readonly string[]
}

export function specFor(request: NetworkRequest, defaults: Defaults): NetworkSpec {
  const { name, mtu, dhcp, dhcpServer, firewall, gatewayHost, vlan, range } = request
  const { physicalNetwork = defaults.physical_network, dns = defaults.dns_servers } = request
  const subnet = (family: Family, cidr?: string, gateway?: string | null): SubnetSpec[] => {
    const pools = family === 4 && range ? [range] : undefined
    if (cidr === undefined) {
      const stray = gateway ?? pools?.[0]?.start
      if (stray) throw refusal('invalid', `${stray} needs an IPv${family} CIDR to lie in. Add one, or leave it out.`)
      return []
    }
    if (prefix(cidr).family !== family) {
      throw refusal('invalid', `${cidr} is not an IPv${family} CIDR. Give it as the network's other CIDR.`)
    }
    return [{ cidr, gateway, pools, dns: dns.filter((server) => address(server).family === family) }]
  }
  return {
    ...{ name, mtu, dhcp, dhcpServer, firewall, gatewayHost },
    segment: { type: vlan === undefined ? 'flat' : 'vlan', physicalNetwork, segmentationId: vlan },
    subnets: [...subnet(4, request.cidr, request.gateway), ...subnet(6, request.cidrV6, request.gatewayV6)],
  }
}
