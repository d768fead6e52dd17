import { Collection } from '../platform/store/collection.ts'
import type { Resource } from '../platform/store/resource.ts'
import { serviceError } from './errors.ts'

// Networks can be deleted through Neutron's API, which knows nothing of these rows, and stored data may name a port that
// was deleted before held-ports.ts guarded it. So every reader treats a row whose network or port is gone as gone too,
// and cleanup.ts removes it when the change is delivered.

export interface VpnEndpoint {
  readonly address: string
  readonly port: number
}

/** Makes an ordinary network, whose id it shares, part of a service. */
export interface ServiceNetwork extends Resource {
  readonly service: string
  /** Null for a network that all projects of the service share. */
  readonly projectId: string | null
  /** The blocks that its gateway host routes. A subnet that the owner adds later is never put on a host. */
  readonly routedCidrs: readonly string[]
  readonly vlan: number | null
  readonly gatewayHost: string | null
  readonly vpn: (VpnEndpoint & { readonly privateAddress: string }) | null
  /** A DHCP server that is used instead of Berth's own. */
  readonly dhcpServer: string | null
  readonly firewall: boolean
  /** Its blocks, VLAN id and VPN endpoint are reserved, but the network itself is still being made. */
  readonly building?: true
}

export interface Vnic extends Resource {
  readonly projectId: string
  readonly service: string
  readonly name: string
  readonly mac: string
  readonly instanceId: string | null
  /** A default VNIC was made for its instance, and goes with it. */
  readonly isDefault: boolean
  /** An automatic port was made for the VNIC, and is deleted when the VNIC is unplugged. */
  readonly plug: { readonly portId: string; readonly networkId: string; readonly automatic: boolean } | null
  readonly floatingIpId: string | null
  /** The compute host on which it is set up. */
  readonly host: string | null
}

export interface Instance extends Resource {
  readonly projectId: string
  readonly name: string
  /** In the instance's order. Plugging a VNIC writes its network here, so two cannot race into the same one. */
  readonly vnics: readonly { readonly id: string; readonly networkId: string | null }[]
}

/** Shares its id with the port, on an external network, that holds its address. */
export interface FloatingIp extends Resource {
  readonly projectId: string
  readonly target: { readonly vnicId: string; readonly portId: string; readonly networkId: string } | null
}

/** The service that an admin chose for a project. */
export interface Association extends Resource {
  readonly projectId: string
  readonly service: string
}

/** Counts a project's VNICs. It exists while there are any, and keeps the project from changing its service. */
export interface VnicCount extends Resource {
  readonly projectId: string
  readonly service: string
  readonly vnics: number
}

export interface ServiceList extends Resource {
  readonly enabled: readonly string[]
}

/** Data of a plug-in's own. */
export interface ServiceRecord extends Resource {
  readonly service: string
  readonly projectId: string
  readonly type: string
  readonly key: string
  readonly value: unknown
  /** The record is deleted with this network. */
  readonly networkId: string | null
}

/** The value under which an index lists what one project, or with null every project, has of one service. */
export function scopeOf({ service, projectId }: Pick<ServiceNetwork, 'service' | 'projectId'>): string {
  return `${service}:${projectId ?? ''}`
}

export const serviceNetworks = new Collection<ServiceNetwork, 'service' | 'scope' | 'gateway'>({
  kind: 'service_network',
  indexes: {
    service: { of: (network) => network.service },
    scope: { of: scopeOf },
    gateway: { of: (network) => network.gatewayHost },
  },
})

export const vnics = new Collection<Vnic, 'project' | 'host' | 'port' | 'mac'>({
  kind: 'vnic',
  shards: 16,
  indexes: {
    project: { of: (vnic) => vnic.projectId, shards: 4 },
    host: { of: (vnic) => vnic.host },
    port: {
      of: (vnic) => vnic.plug?.portId,
      taken: ({ plug }) => serviceError('port_in_use', `Port ${plug?.portId} has a VNIC in it. Choose another port.`),
    },
    mac: {
      of: (vnic) => vnic.mac,
      taken: ({ mac }) => serviceError('vnic_mac_taken', `Another VNIC has the MAC ${mac}. Choose another, or none.`),
    },
  },
})

export const instances = new Collection<Instance, 'project'>({
  kind: 'instance',
  shards: 16,
  indexes: { project: { of: (instance) => instance.projectId, shards: 4 } },
})

export const floatingIps = new Collection<FloatingIp, 'project' | 'network'>({
  kind: 'floating_ip',
  shards: 4,
  indexes: {
    project: { of: (floating) => floating.projectId },
    network: { of: (floating) => floating.target?.networkId },
  },
})

export const associations = new Collection<Association, 'service'>({
  kind: 'service_association',
  indexes: { service: { of: (association) => association.service } },
})

export const vnicCounts = new Collection<VnicCount, 'service'>({
  kind: 'vnic_tally',
  shards: 16,
  internal: true,
  indexes: { service: { of: (counter) => counter.service } },
})

export const serviceLists = new Collection<ServiceList>({ kind: 'service_list' })

export const serviceRecords = new Collection<ServiceRecord, 'type' | 'network'>({
  kind: 'service_record',
  shards: 16,
  indexes: {
    type: { of: (record) => `${scopeOf(record)}:${record.type}` },
    network: { of: (record) => record.networkId },
  },
})

// The fields of a request's body, as a service's routes declare them.

/** What each type of field is once it has been read. Addresses, CIDRs and MACs are in their canonical spelling. */
export interface FieldTypes {
  text: string
  texts: string[]
  integer: number
  boolean: boolean
  address: string
  addresses: string[]
  cidr: string
  mac: string
}

export interface Field {
  readonly type: keyof FieldTypes
  readonly required?: boolean
  readonly nullable?: boolean
}

export type Fields = Readonly<Record<string, Field>>

export type Values<F extends Fields> = {
  readonly [K in keyof F]:
    | FieldTypes[F[K]['type']]
    | (F[K] extends { required: true } ? never : undefined)
    | (F[K] extends { nullable: true } ? null : never)
}
