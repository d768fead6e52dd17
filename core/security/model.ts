import type { Family } from '../ip/address.ts'
import { formatPrefix, prefix } from '../ip/prefix.ts'
import { type Described, ownName } from '../network/model.ts'
import type { Grant } from '../platform/access.ts'
import { Collection } from '../platform/store/collection.ts'
import type { Key } from '../platform/store/item.ts'
import { derivedId, type Resource } from '../platform/store/resource.ts'
import { securityError } from './errors.ts'
import { protocolNumber } from './rules/protocols.ts'

/** The name of the group that a project's ports join unless they name others. No other group may have it. */
export const DEFAULT_GROUP = 'default'

export interface SecurityGroup extends Described {
  /** Whether the replies to what a rule allows pass without a rule of their own. */
  readonly stateful: boolean
  readonly grants?: readonly Grant[]
  /** Its deletion has been accepted. Readers treat it, its rules and the rules that name it as gone. */
  readonly retiring?: true
}

export const DIRECTIONS = ['ingress', 'egress'] as const

export const LAST_PORT = 65_535

/** The packets that a rule allows. Null matches anything, and at most one remote is set. */
export interface Match {
  readonly direction: (typeof DIRECTIONS)[number]
  readonly family: Family
  /** A name or a number, as it was given. */
  readonly protocol: string | null
  /** For ICMP these are the type and the code. */
  readonly portMin: number | null
  readonly portMax: number | null
  /** It keeps its host bits, since clients compare it with what they sent. */
  readonly remotePrefix: string | null
  readonly remoteGroupId: string | null
  readonly remoteAddressGroupId: string | null
}

/** A rule never changes. */
export interface Rule extends Resource, Match {
  readonly projectId: string
  readonly groupId: string
  /** An admin may add a rule of one project to the group of another. */
  readonly groupProjectId: string
  readonly description: string
}

/** An address group is stored in one item, and an event carries it as it was and as it is. */
export const MAX_GROUP_ADDRESSES = 2000

/** Prefixes that rules can name together. */
export interface AddressGroup extends Omit<Described, 'tags'> {
  readonly addresses: readonly string[]
  readonly grants?: readonly Grant[]
}

export const securityGroups = new Collection<SecurityGroup, 'project' | 'name' | 'own_name' | 'default'>({
  kind: 'security_group',
  indexes: {
    project: { of: (group) => group.projectId },
    name: { of: (group) => group.name },
    own_name: { of: ownName },
    default: {
      of: (group) => (isDefault(group) && !group.retiring ? group.projectId : null),
      taken: ({ projectId }) =>
        securityError('default_group_exists', `Project ${projectId} has a default group already.`),
    },
  },
})

export const rules = new Collection<Rule, 'project' | 'group' | 'remote' | 'match'>({
  kind: 'security_group_rule',
  indexes: {
    project: { of: (rule) => [rule.projectId, rule.groupProjectId] },
    group: { of: (rule) => rule.groupId },
    remote: { of: remoteOf },
    match: {
      of: fingerprint,
      taken: ({ groupId }) => securityError('rule_exists', `Security group ${groupId} has this rule already.`),
    },
  },
})

export const addressGroups = new Collection<AddressGroup, 'project' | 'name' | 'own_name'>({
  kind: 'address_group',
  indexes: {
    project: { of: (group) => group.projectId },
    name: { of: (group) => group.name },
    own_name: { of: ownName },
  },
})

export function isDefault({ name }: Pick<SecurityGroup, 'name'>): boolean {
  return name === DEFAULT_GROUP
}

/** The security group or address group whose addresses a rule names. */
export function remoteOf({ remoteGroupId, remoteAddressGroupId }: Match): string | null {
  return remoteGroupId ?? remoteAddressGroupId
}

/** A rule's prefix without its host bits. */
export function remoteBlock({ remotePrefix }: Match): string | null {
  return remotePrefix && formatPrefix(prefix(remotePrefix))
}

/** The same for two rules of a group that differ only in how their protocol, or "any address", is spelled. */
export function fingerprint(rule: Match & Pick<Rule, 'groupId'>): string {
  const { groupId, direction, family, protocol, portMin, portMax, remotePrefix } = rule
  const remote = remoteOf(rule) ?? (remotePrefix === '0.0.0.0/0' || remotePrefix === '::/0' ? null : remotePrefix)
  return derivedId(...[groupId, direction, family, protocolNumber(protocol), portMin, portMax, remote].map(String))
}

/**
 * What depends on a security group or an address group. A listing can miss an item that is being written, so a delete
 * goes by these counts: `rules` of its own, `references` by rules, and `projects` that have a roster for it.
 */
export function countsKey(id: string): Key {
  return { pk: `security_counts#${id}`, sk: 'counts' }
}
