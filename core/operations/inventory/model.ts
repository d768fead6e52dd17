import type { Host } from '../../hosts/model.ts'
import type { Project } from '../../identity/model.ts'
import type { Network, Pool, Port, Segment, Subnet } from '../../network/model.ts'
import type { AddressScope, SubnetPool } from '../../network/pools/model.ts'
import type { SegmentRange } from '../../network/segments/ranges/model.ts'
import type { RbacPolicy } from '../../platform/rbac/model.ts'
import type { AddressGroup, Rule, SecurityGroup } from '../../security/model.ts'

// An entry is a resource as it travels between deployments: what somebody chose, without what Berth counts or derives.

type Bookkeeping = 'revision' | 'createdAt' | 'updatedAt' | 'secrets' | 'retiring' | 'configured' | 'grants'

type Chosen<Kind, T, Except extends string = never> = { readonly kind: Kind } & Omit<T, Bookkeeping | Except>

/** Without a project, an entry belongs to that of whoever imports it. */
type Owned<Kind, T, Except extends string = never> = Chosen<Kind, T, Except | 'projectId'> & {
  readonly projectId?: string
}

export type HostEntry = Chosen<'host', Host, 'id'>
export type SegmentEntry = Chosen<'segment', Segment>

export type NetworkEntry = Owned<'network', Network, 'mtu'> & {
  readonly mtu?: number
  /** A network is never without a segment. If none is given, it gets one from the project's ranges. */
  readonly firstSegment?: SegmentEntry
}

export type SubnetEntry = Owned<'subnet', Subnet, 'family' | 'pools'> & { readonly pools?: readonly Pool[] }

export type PortEntry = Owned<
  'port',
  Port,
  'mac' | 'fixedIps' | 'downReason' | 'inactiveBindings' | 'chargedAddresses'
> & {
  readonly mac?: string
  /** A network's subnets never overlap, so each address names its own. */
  readonly addresses: readonly string[]
}

export type GroupEntry = Owned<'security_group', SecurityGroup>
export type RuleEntry = Owned<'security_group_rule', Rule, 'groupProjectId'>

export type Entry =
  | Chosen<'project', Project>
  | HostEntry
  | Chosen<'segment_range', SegmentRange>
  | Owned<'address_scope', AddressScope>
  | Owned<'subnet_pool', SubnetPool, 'family'>
  | NetworkEntry
  | SegmentEntry
  | SubnetEntry
  | Owned<'address_group', AddressGroup>
  | GroupEntry
  | RuleEntry
  | Owned<'rbac_policy', RbacPolicy>
  | PortEntry

/** What became of an entry. `present` was left as it was; `unfinished` ran out of time, and is to be sent again. */
export type Outcome =
  | { readonly outcome: 'created' | 'present' | 'acceptable' | 'unfinished' }
  | { readonly outcome: 'refused'; readonly detail: string }

/** The events of a request with this many ports may wait for the import's end. */
export const MANY_PORTS = 500

/** The parts of an export, in the order in which they can be imported. `networks` holds their segments and subnets too. */
export const PARTS = [
  'projects',
  'hosts',
  'segment_ranges',
  'address_scopes',
  'subnet_pools',
  'networks',
  'address_groups',
  'security_groups',
  'security_group_rules',
  'rbac_policies',
  'ports',
] as const
export type Part = (typeof PARTS)[number]
