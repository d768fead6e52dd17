import type { Family } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { type RangeSet, union } from '../../ip/range.ts'
import type { Grant } from '../../platform/access.ts'
import { Collection } from '../../platform/store/collection.ts'
import type { Resource } from '../../platform/store/resource.ts'
import type { Described } from '../model.ts'
import { subnetPoolError } from './errors.ts'

/** Address space that subnets are carved from, none overlapping another. */
export interface SubnetPool extends Described {
  readonly family: Family
  /** The fewest CIDRs that cover the space, in order. */
  readonly prefixes: readonly string[]
  readonly minLength: number
  readonly defaultLength: number
  readonly maxLength: number
  /** What one project may hold: addresses in IPv4, /64s in IPv6. Null or 0 is no limit. */
  readonly quota: number | null
  readonly shared: boolean
  /** Serves subnets that ask for the default pool. Each family has at most one. */
  readonly isDefault: boolean
  readonly addressScopeId: string | null
  readonly grants?: readonly Grant[]
}

/** A set of subnet pools of one family, none overlapping another. */
export interface AddressScope extends Resource {
  readonly projectId: string
  readonly name: string
  readonly family: Family
  readonly shared: boolean
  readonly grants?: readonly Grant[]
}

export const addressScopes = new Collection<AddressScope, 'project' | 'name' | 'shared'>({
  kind: 'address_scope',
  indexes: {
    project: { of: (scope) => scope.projectId },
    name: { of: (scope) => scope.name },
    shared: { of: (scope) => (scope.shared ? 'true' : null) },
  },
})

export const subnetPools = new Collection<SubnetPool, 'project' | 'name' | 'shared' | 'default'>({
  kind: 'subnet_pool',
  defaults: { addressScopeId: null },
  indexes: {
    project: { of: (pool) => pool.projectId },
    name: { of: (pool) => pool.name },
    shared: { of: (pool) => (pool.shared ? 'true' : null) },
    default: {
      of: (pool) => (pool.isDefault ? String(pool.family) : null),
      taken: ({ family }) =>
        subnetPoolError('default_pool_exists', `There is a default IPv${family} subnet pool already. Unset it first.`),
    },
  },
})

export function spaceOf(prefixes: readonly string[]): RangeSet {
  return union(prefixes.map(prefix))
}
