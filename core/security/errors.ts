import { defineErrors } from '../platform/errors.ts'

/** Every refusal of the security domain, besides those in core/platform/errors.ts. */
export const securityError = defineErrors({
  // Groups
  group_in_use: 'conflict',
  groups_mixed: 'conflict',
  default_group_exists: 'conflict',
  default_group_renamed: 'conflict',
  default_group_deleted: 'conflict',
  // Rules
  rule_exists: 'conflict',
  rule_repeated: 'conflict',
  rules_of_several_groups: 'invalid',
  too_many_rules: 'conflict',
  unknown_protocol: 'invalid',
  protocol_of_other_family: 'invalid',
  prefix_of_other_family: 'invalid',
  several_remotes: 'invalid',
  ports_without_protocol: 'invalid',
  protocol_without_ports: 'invalid',
  invalid_port: 'invalid',
  invalid_port_range: 'invalid',
  invalid_icmp_value: 'invalid',
  icmp_type_missing: 'invalid',
  // Address groups
  address_group_in_use: 'conflict',
  addresses_present: 'invalid',
  addresses_absent: 'not_found',
})
