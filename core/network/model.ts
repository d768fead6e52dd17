import type { Family } from '../ip/address.ts'
import type { Grant } from '../platform/access.ts'
import { Collection } from '../platform/store/collection.ts'
import type { Resource } from '../platform/store/resource.ts'

// Addresses, CIDRs and MACs are held as text in their one canonical spelling (core/ip), so they compare with ===.

/** What networks, subnets and ports have in common. */
export interface Described extends Resource {
  readonly projectId: string
  readonly name: string
  readonly description: string
  readonly tags: readonly string[]
}

/**
 * Whether a port is held to its own addresses and its security groups. Null where nobody has chosen: on what Berth makes
 * for itself, and on what was stored before there were groups. That is off, but refuses nothing that false refuses.
 */
export type PortSecuritySetting = boolean | null

export interface Network extends Described {
  readonly adminStateUp: boolean
  readonly shared: boolean
  readonly external: boolean
  /** What its RBAC policies give. `shared` and `external` are what every project has. */
  readonly grants?: readonly Grant[]
  readonly mtu: number
  readonly zoneHints: readonly string[]
  /** Empty, or with its final dot. */
  readonly dnsDomain: string
  /** What its new ports start with. */
  readonly portSecurity: PortSecuritySetting
  /** Its deletion has been accepted and is under way. Readers treat it, and all that it holds, as gone. */
  readonly retiring?: true
}

export const SEGMENT_TYPES = ['flat', 'vlan', 'vxlan', 'gre', 'geneve'] as const
export type SegmentType = (typeof SEGMENT_TYPES)[number]

/** One layer-2 domain of a network. Flat and VLAN segments lie on a physical network; tunnels do not. */
export interface Segment extends Resource {
  readonly networkId: string
  readonly name: string | null
  readonly description: string | null
  readonly type: SegmentType
  readonly physicalNetwork: string | null
  readonly segmentationId: number | null
  /** False keeps DHCP agents off this segment. */
  readonly dhcp: boolean
  /** Its subnets are out of automatic allocation, and no scheduler is offered its hosts for a new port. */
  readonly drained: boolean
}

export interface Pool {
  readonly start: string
  readonly end: string
}

export interface Route {
  readonly destination: string
  readonly nexthop: string
}

export const IPV6_MODES = ['slaac', 'dhcpv6-stateless', 'dhcpv6-stateful'] as const
export type Ipv6Mode = (typeof IPV6_MODES)[number]

export interface Subnet extends Described {
  readonly networkId: string
  /** Null for a subnet that spans every segment. */
  readonly segmentId: string | null
  readonly family: Family
  readonly cidr: string
  readonly gateway: string | null
  /** Where automatic addresses come from. An explicit address may lie outside. */
  readonly pools: readonly Pool[]
  readonly dhcp: boolean
  readonly dnsServers: readonly string[]
  /** Only those that a user set. Routes to a routed network's other segments are derived on reading. */
  readonly hostRoutes: readonly Route[]
  readonly ipv6RaMode: Ipv6Mode | null
  readonly ipv6AddressMode: Ipv6Mode | null
  /** If not empty, only ports with one of these device owners draw from the subnet. */
  readonly serviceTypes: readonly string[]
  readonly subnetPoolId: string | null
  /** It is out of automatic allocation. Its segment's drain has the same effect: see `isDrained`. */
  readonly drained: boolean
  /** Its deletion has been accepted and is under way. It gives out no address, and readers treat it as gone. */
  readonly retiring?: true
}

export interface FixedIp {
  readonly subnetId: string
  readonly address: string
}

export interface DhcpOption {
  readonly name: string
  readonly value: string
  readonly family: Family
}

export interface AddressPair {
  /** An address or a CIDR. */
  readonly address: string
  readonly mac: string
}

/** The device owner of a DHCP server's port. Such a port never keeps a subnet or network from being deleted. */
export const DHCP_OWNER = 'network:dhcp'

/** The most that one port may have. */
export const MAX_ADDRESSES = 1024

/** Each security group of a port costs two of a transaction's 100 writes, and an update may leave as many as it joins. */
export const MAX_GROUPS = 16

/** A port's attachment to one host. */
export interface Binding {
  /** Empty while the port is unbound. */
  readonly host: string
  /** The segment through which the host reached the network when it was bound. Null if the binding failed. */
  readonly boundSegmentId: string | null
  readonly vnicType: string
  readonly profile: Readonly<Record<string, unknown>>
  /** How the host plugged ports when this one was bound. It means nothing without a segment. */
  readonly vifType: string
  /** Whether the port carries traffic on this host. Neutron calls such a port ACTIVE. */
  readonly plugged: boolean
  /** Why it does not, if that is known. */
  readonly downReason: string | null
}

export interface BindingView extends Binding {
  readonly active: boolean
  readonly mac: string
}

/** When a host's ports become ACTIVE. */
export const ACTIVE_WHEN = ['reported', 'bound'] as const

/** For a host that reports no other. */
export const DEFAULT_VIF_TYPE = 'ovs'

/** A port's own binding fields are its active binding. */
export interface Port extends Described, Binding {
  readonly networkId: string
  readonly mac: string
  readonly fixedIps: readonly FixedIp[]
  /** Fixed at creation. A deferred port gets its addresses when it is bound to a host. */
  readonly allocation: 'immediate' | 'deferred' | 'none'
  readonly adminStateUp: boolean
  readonly deviceId: string
  readonly deviceOwner: string
  /** On other hosts: a migration's target until it is activated, and then its source. */
  readonly inactiveBindings: readonly Binding[]
  readonly dhcpOptions: readonly DhcpOption[]
  readonly addressPairs: readonly AddressPair[]
  readonly dnsName: string
  /** Empty for its network's. */
  readonly dnsDomain: string
  /** How many IPv4 addresses its project is charged for it. 0.1.0 charged none, until a migration does. */
  readonly chargedAddresses: number
  readonly portSecurity: PortSecuritySetting
  readonly securityGroups: readonly string[]
}

export const networks = new Collection<Network, 'project' | 'name' | 'own_name' | 'shared' | 'granting'>({
  kind: 'network',
  defaults: { portSecurity: null, dnsDomain: '' },
  indexes: {
    project: { of: (network) => network.projectId },
    name: { of: (network) => network.name },
    own_name: { of: ownName },
    shared: { of: (network) => (network.shared || network.external ? 'true' : null) },
    granting: { of: (network) => (network.grants?.length ? network.projectId : null) },
  },
})

export const segments = new Collection<Segment, 'network' | 'name' | 'fabric'>({
  kind: 'segment',
  defaults: { drained: false },
  indexes: {
    network: { of: (segment) => segment.networkId },
    name: { of: (segment) => segment.name },
    fabric: { of: fabricOf },
  },
})

export type SubnetIndex = 'network' | 'project' | 'name' | 'own_name' | 'pool' | 'cidr'

export const subnets = new Collection<Subnet, SubnetIndex>({
  kind: 'subnet',
  defaults: { drained: false },
  indexes: {
    network: { of: (subnet) => subnet.networkId },
    project: { of: (subnet) => subnet.projectId },
    name: { of: (subnet) => subnet.name },
    own_name: { of: ownName },
    pool: { of: (subnet) => subnet.subnetPoolId },
    cidr: { of: (subnet) => subnet.cidr },
  },
})

/** Ports are found by address and by MAC through their claims (core/network/allocation/claims.ts). */
export const ports = new Collection<
  Port,
  'network' | 'subnet' | 'project' | 'name' | 'own_name' | 'host' | 'device' | 'dhcp' | 'group'
>({
  kind: 'port',
  shards: 16,
  defaults: {
    vifType: DEFAULT_VIF_TYPE,
    plugged: false,
    downReason: null,
    inactiveBindings: [],
    portSecurity: null,
    dnsName: '',
    dnsDomain: '',
    chargedAddresses: 0,
    securityGroups: [],
  },
  indexes: {
    network: { of: (port) => port.networkId, shards: 16 },
    subnet: { of: (port) => port.fixedIps.map(({ subnetId }) => subnetId), shards: 16 },
    project: { of: (port) => port.projectId, shards: 16 },
    name: { of: (port) => port.name, shards: 4 },
    own_name: { of: ownName, shards: 4 },
    host: { of: (port) => [port, ...port.inactiveBindings].map(({ host }) => host), shards: 4 },
    device: { of: (port) => port.deviceId, shards: 4 },
    group: { of: (port) => port.securityGroups, shards: 16 },
    dhcp: { of: (port) => (port.deviceOwner === DHCP_OWNER ? port.networkId : null) },
  },
})

/** Whether it is external to any project. */
export function isExternal({ external, grants = [] }: Network): boolean {
  return external || grants.some(({ action }) => action === 'access_as_external')
}

/** A name scoped to its project. Members use this index, so they do not read every other project's "private". */
export function ownName({ projectId, name }: Pick<Described, 'projectId' | 'name'>): string | null {
  return name ? `${projectId}:${name}` : null
}

/** What a host must be attached to if it is to reach a segment: a physical network, or a kind of tunnel. */
export function fabricOf({ type, physicalNetwork }: Pick<Segment, 'type' | 'physicalNetwork'>): string {
  return physicalNetwork === null ? `tunnel:${type}` : `physical:${physicalNetwork}`
}

/** The service type of a subnet whose addresses the operator routes to wherever their ports are. */
export const ROUTED_SERVICE = 'network:routed'

/** Whether the subnet may stand on a routed network without a segment. Its addresses pin a port to no rack. */
export function isUnpinned({ segmentId, serviceTypes }: Pick<Subnet, 'segmentId' | 'serviceTypes'>): boolean {
  return segmentId === null && serviceTypes.includes(ROUTED_SERVICE)
}

/** Whether the subnet uses SLAAC: machines derive their own addresses from their MACs. */
export function isSelfAddressed({ ipv6RaMode, ipv6AddressMode }: Subnet): boolean {
  const mode = ipv6AddressMode ?? ipv6RaMode
  return mode === 'slaac' || mode === 'dhcpv6-stateless'
}
