import { defineErrors } from '../../platform/errors.ts'

/** Every refusal that concerns a subnet pool or an address scope, besides those in core/platform/errors.ts. */
export const subnetPoolError = defineErrors({
  no_prefixes: 'invalid',
  prefix_families_mixed: 'invalid',
  prefix_bounds_invalid: 'invalid',
  prefix_removal_refused: 'invalid',
  default_pool_exists: 'invalid',
  subnet_pool_in_use: 'invalid',
  no_default_pool: 'invalid',
  pool_of_other_family: 'invalid',
  prefix_too_short: 'invalid',
  prefix_too_long: 'invalid',
  prefix_unavailable: 'conflict',
  pool_quota_exceeded: 'conflict',
  scope_of_other_family: 'invalid',
  scope_of_other_project: 'invalid',
  scope_affinity: 'invalid',
  scope_stays_shared: 'invalid',
  scope_overlap: 'conflict',
  scope_in_use: 'conflict',
})
