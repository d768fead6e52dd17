import { rbacPolicy } from '../../contract/neutron/rbac-policies.ts'
import { createPolicy, deletePolicy, updatePolicy } from '../../core/platform/rbac/policies.ts'
import { getPolicy, listPolicies } from '../../core/platform/rbac/reading.ts'
import { narrowing, ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'

export const rbacPolicyEndpoints = serveResource(rbacPolicy, {
  list(ctx, query, walk) {
    const filter = {
      ...ownedNarrowing(query),
      objectId: narrowing(query, 'object_id'),
      objectType: narrowing(query, 'object_type'),
      target: narrowing(query, 'target_tenant'),
    }
    return listPolicies(ctx, filter, walk)
  },
  get: getPolicy,
  create: createPolicy,
  update: (ctx, id, { target }) => updatePolicy(ctx, id, target),
  remove: deletePolicy,
})
