import { EVERYONE } from '../../../core/platform/access.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import { OBJECT_TYPES } from '../../../core/platform/rbac/model.ts'
import type { Findings } from '../findings.ts'
import type { Shown } from './fields.ts'

/** The RBAC policies of the kinds of resource that Berth has. */
export function keptPolicies(policies: readonly Shown[], findings: Findings): Shown[] {
  return policies.filter(({ id, object_type: type }) => {
    const kept = OBJECT_TYPES.some((each) => each === type)
    if (!kept) findings.note(id, `Not imported: rbac-policies of the type ${type}`)
    return kept
  })
}

/**
 * Neutron also shows a resource as shared or external if it is so for chosen projects only. In a record those flags mean
 * "for every project", so where there are policies, they decide.
 */
export function flagsBy(policies: readonly Shown[]): (resource: Shown) => object {
  const byObject = groupBy(policies, (policy) => policy.object_id)
  return ({ id }) => {
    const byAction = groupBy(byObject.get(id) ?? [], ({ action }) =>
      action === 'access_as_external' ? 'external' : 'shared',
    )
    return Object.fromEntries(
      [...byAction].map(([flag, some]) => [flag, some.some((each) => each.target_tenant === EVERYONE)]),
    )
  }
}
