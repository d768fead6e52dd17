import { defineErrors } from '../errors.ts'

/** Every refusal that concerns an RBAC policy, besides those in core/platform/errors.ts. */
export const rbacError = defineErrors({
  invalid_policy: 'invalid',
  policy_exists: 'conflict',
  policy_in_use: 'conflict',
})
