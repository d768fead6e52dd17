import type { FloatingIpView, NetworkView, PoolView, PortView, VnicView } from '../../contract/services/views.ts'
import type { Port } from '../../core/network/model.ts'
import type { Topology } from '../../core/network/topology/topology.ts'
import type { FloatingView } from '../../core/services/floating/floating.ts'
import type { ServedNetwork } from '../../core/services/networks/networks.ts'
import type { PluggedVnic } from '../../core/services/vnics/vnics.ts'

export function vnicView({ vnic, port }: PluggedVnic): VnicView {
  return {
    id: vnic.id,
    name: vnic.name,
    project_id: vnic.projectId,
    service: vnic.service,
    mac_address: port?.mac ?? vnic.mac,
    instance_id: vnic.instanceId,
    port_id: port?.id ?? null,
    network_id: port?.networkId ?? null,
    addresses: port?.fixedIps.map(({ address }) => address) ?? [],
    host: vnic.host,
  }
}

export function portView(port: Port): PortView {
  return {
    id: port.id,
    name: port.name,
    project_id: port.projectId,
    network_id: port.networkId,
    mac_address: port.mac,
    addresses: port.fixedIps.map(({ address }) => address),
    device_owner: port.deviceOwner,
  }
}

export function poolView({ network, segments: [segment], subnets }: Topology): PoolView {
  const v4 = subnets.find(({ family }) => family === 4)
  return {
    id: network.id,
    name: network.name,
    cidr: v4?.cidr ?? null,
    gateway: v4?.gateway ?? null,
    physical_network: segment?.physicalNetwork ?? null,
    vlan: segment?.type === 'vlan' ? segment.segmentationId : null,
  }
}

export function networkView(found: ServedNetwork): NetworkView {
  const { network, subnets, served } = found
  const v6 = subnets.find(({ family }) => family === 6)
  return {
    ...poolView(found),
    project_id: served.projectId,
    cidr_v6: v6?.cidr ?? null,
    gateway_v6: v6?.gateway ?? null,
    dns: subnets.toSorted((a, b) => a.family - b.family).flatMap((subnet) => subnet.dnsServers),
    mtu: network.mtu,
    dhcp: subnets.some((subnet) => subnet.dhcp),
    dhcp_server: served.dhcpServer,
    firewall: served.firewall,
    gateway_host: served.gatewayHost,
    vpn_address: served.vpn?.address ?? null,
    vpn_port: served.vpn?.port ?? null,
    vpn_private_address: served.vpn?.privateAddress ?? null,
  }
}

export function floatingIpView({ id, projectId, poolId, address, target, fixedAddress }: FloatingView): FloatingIpView {
  return {
    id,
    project_id: projectId,
    pool_id: poolId,
    address,
    vnic_id: target?.vnicId ?? null,
    fixed_address: fixedAddress,
  }
}
