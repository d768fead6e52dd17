import { requireTarget } from '../check/derived.ts'
import { nameOf, type Scan, sentence } from '../check/scan.ts'
import type { Runtime } from '../context.ts'
import { rbacPolicies } from './model.ts'
import { shareableTypes } from './shareable.ts'

/** Each policy has its grant on its resource, and each grant its policy. */
export function checkPolicies(scan: Scan, berth: Pick<Runtime, 'domains'>): void {
  for (const { type, collection } of shareableTypes.all(berth)) {
    for (const policy of scan.all(rbacPolicies)) {
      const { id, objectType, objectId } = policy.data
      const object = objectType === type ? requireTarget(scan, policy, collection, objectId) : undefined
      if (!object || scan.underWay(objectId) || object.data.grants?.some((grant) => grant.id === id)) continue
      const message = `RBAC policy ${id} is not in force: ${nameOf(object)} has no grant for it.`
      scan.report('dangling', policy, message, [policy, object])
    }
    for (const object of scan.all(collection)) {
      for (const { id, action, target } of object.data.retiring ? [] : (object.data.grants ?? [])) {
        const policy = scan.find(rbacPolicies, id)?.data
        if (policy?.objectId === object.data.id && policy.action === action && policy.target === target) continue
        const message = `${sentence(nameOf(object))} gives ${target} ${action}, but RBAC policy ${id} does not say so.`
        scan.report('dangling', rbacPolicies.key(id), message, [object, rbacPolicies.key(id)])
      }
    }
  }
}
