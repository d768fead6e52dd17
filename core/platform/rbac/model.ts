import type { Grant } from '../access.ts'
import { Collection } from '../store/collection.ts'
import type { Resource } from '../store/resource.ts'

/** The kinds of resource that can be shared, under Neutron's names. */
export const OBJECT_TYPES = ['network', 'subnetpool', 'address_scope', 'security_group', 'address_group'] as const
export type ObjectType = (typeof OBJECT_TYPES)[number]

/** Gives a project access to another's resource. It belongs to whoever made it, and is in force while its grant is. */
export interface RbacPolicy extends Resource, Grant {
  readonly projectId: string
  readonly objectType: ObjectType
  readonly objectId: string
}

export const rbacPolicies = new Collection<RbacPolicy, 'project' | 'object' | 'target'>({
  kind: 'rbac_policy',
  indexes: {
    project: { of: (policy) => policy.projectId },
    object: { of: (policy) => policy.objectId },
    target: { of: (policy) => targetEntry(policy.objectType, policy.target) },
  },
})

export function targetEntry(type: ObjectType, target: string): string {
  return `${type}:${target}`
}
