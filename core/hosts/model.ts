import { DEFAULT_VIF_TYPE, fabricOf, type Segment, type SegmentType } from '../network/model.ts'
import type { Plugging } from '../network/ports/bindings/hosts.ts'
import type { Context } from '../platform/context.ts'
import { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import { collect } from '../platform/store/read.ts'
import { derivedId, type Resource } from '../platform/store/resource.ts'

/** Each takes up to two index rows in a report's transaction. */
export const MAX_BRIDGE_MAPPINGS = 40

/** What a storage host's share folder offers. Sizes are in whole GiB. */
export interface HostStorage {
  readonly total: number
  /** What is promised to no share or snapshot yet. */
  readonly free: number
  /** Each new share gets a file system of its own, and of its size. */
  readonly volumes: boolean
  readonly snapshots: boolean
}

/** What a host last reported. The heartbeat is a separate item, so an unchanged report causes no event. */
export interface Host extends Resource, Plugging {
  readonly name: string
  /** The bridge for each physical network. */
  readonly bridgeMappings: Readonly<Record<string, string>>
  readonly tunnelTypes: readonly SegmentType[]
  /** The address at which its tunnels end. */
  readonly tunnelIp: string | null
  /** Whether it offers to run DHCP servers. */
  readonly dhcp: boolean
  readonly zone: string | null
  /** Only a host with share back ends reports it. */
  readonly storage?: HostStorage
  /** A disabled host keeps its mapping, but is offered to no scheduler. */
  readonly enabled: boolean
  /** False keeps DHCP servers off a host that stays in use otherwise. */
  readonly dhcpEnabled: boolean
  readonly description: string | null
  readonly dhcpDescription: string | null
}

export const DEFAULT_PLUGGING: Plugging = { vifType: DEFAULT_VIF_TYPE, vnicTypes: null, activeWhen: 'reported' }

export const hosts = new Collection<Host, 'fabric' | 'dhcp' | 'dhcp_agent'>({
  kind: 'host',
  shards: 16,
  defaults: DEFAULT_PLUGGING,
  indexes: {
    fabric: { of: fabricsOf },
    dhcp: { of: (host) => (offersDhcp(host) ? fabricsOf(host) : null) },
    dhcp_agent: { of: (host) => (host.dhcp ? dhcpAgentId(host.name) : null) },
  },
})

/** Something that fails on a host, as its agent reports it. */
export interface Problem {
  /** The agent's name for what fails as one, such as a bridge or a share server. */
  readonly unit: string
  readonly reason: string
  readonly beganAt: number
}

/** Exists only while something fails, under the host's id. So every failure is found without reading healthy hosts. */
export interface HostHealth extends Resource {
  readonly name: string
  readonly problems: readonly Problem[]
}

export const hostHealth = new Collection<HostHealth>({ kind: 'host_health', shards: 16, internal: true })

export function hostId(name: string): string {
  return derivedId('host', name)
}

export function dhcpAgentId(name: string): string {
  return derivedId('dhcp-agent', name)
}

export function getHost(ctx: Context, name: string): Promise<Row<Host> | undefined> {
  return hosts.get(ctx, hostId(name))
}

/** Hosts and segments are mapped to each other through these, so no mapping is stored and none can be stale. */
export function fabricsOf(host: Host): string[] {
  return [
    ...Object.keys(host.bridgeMappings).map((physicalNetwork) => fabricOf({ type: 'flat', physicalNetwork })),
    ...host.tunnelTypes.map((type) => fabricOf({ type, physicalNetwork: null })),
  ]
}

export function reaches(host: Host, { type, physicalNetwork }: Segment): boolean {
  return physicalNetwork === null
    ? host.tunnelTypes.includes(type)
    : Object.hasOwn(host.bridgeMappings, physicalNetwork)
}

/** Whether DHCP servers may be placed on the host, as long as it is alive. */
export function offersDhcp(host: Host): boolean {
  return host.dhcp && host.enabled && host.dhcpEnabled
}

/** In order of name. Checks no access rights. */
export async function hostsOn(ctx: Context, fabric: string): Promise<Host[]> {
  const rows = await collect(hosts.by(ctx, 'fabric', fabric))
  return rows.map((row) => row.data).sort((a, b) => (a.name < b.name ? -1 : 1))
}
