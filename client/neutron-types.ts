import type { Answer } from '../contract/neutron/answers.ts'

// Fields have Neutron's names. Those that are optional in an answer are mostly for admins alone.

export type Network = Answer<'network'>
export type Segment = Answer<'segment'>
export type Subnet = Answer<'subnet'>
export type Port = Answer<'port'>

type Some<T, Names extends keyof T> = Partial<Pick<T, Names>>
type Labels = 'name' | 'description'
type Provider = Some<Network, 'provider:network_type' | 'provider:physical_network' | 'provider:segmentation_id'>

export type NetworkChange = Some<
  Network,
  Labels | 'admin_state_up' | 'shared' | 'router:external' | 'mtu' | 'provider:segmentation_id'
>

export type NewNetwork = NetworkChange &
  Provider &
  Some<Network, 'project_id' | 'availability_zone_hints'> & { segments?: Provider[] }

export type SegmentChange = Some<Segment, Labels | 'enable_dhcp'>

export type NewSegment = SegmentChange &
  Pick<Segment, 'network_id' | 'network_type'> &
  Some<Segment, 'physical_network' | 'segmentation_id'>

export type SubnetChange = Some<
  Subnet,
  | Labels
  | 'segment_id'
  | 'gateway_ip'
  | 'allocation_pools'
  | 'enable_dhcp'
  | 'dns_nameservers'
  | 'host_routes'
  | 'service_types'
>

/** Give a `cidr`, or a subnet pool to take one from. */
export type NewSubnet = SubnetChange &
  Pick<Subnet, 'network_id' | 'ip_version'> &
  Some<Subnet, 'project_id' | 'cidr' | 'subnetpool_id' | 'ipv6_ra_mode' | 'ipv6_address_mode'> & {
    prefixlen?: number
    use_default_subnetpool?: boolean
  }

export type PortChange = Some<
  Port,
  Labels | 'mac_address' | 'admin_state_up' | 'device_id' | 'device_owner' | 'binding:vnic_type' | 'binding:profile'
> & {
  /** An entry with only a subnet asks for any of its addresses. */
  fixed_ips?: { subnet_id?: string; ip_address?: string }[]
  /** Null unbinds the port. */
  'binding:host_id'?: string | null
  /** Names only the options that change. A null value removes one. */
  extra_dhcp_opts?: { opt_name: string; opt_value: string | null; ip_version?: 4 | 6 }[]
  allowed_address_pairs?: { ip_address: string; mac_address?: string }[]
}

export type NewPort = PortChange & Pick<Port, 'network_id'> & Some<Port, 'project_id' | 'tags'>
