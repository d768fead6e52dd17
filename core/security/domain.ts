import { groupMembership } from '../network/ports/security.ts'
import type { Domain } from '../platform/domain.ts'
import { checkSecurityGroups } from './check.ts'
import { groupCreator } from './groups/groups.ts'
import { retireGroupTask } from './groups/retirement.ts'
import { membership } from './members/membership.ts'
import { addressGroups, rules, securityGroups } from './model.ts'
import { ruleCreator } from './rules/rules.ts'

export const securityDomain: Domain = {
  collections: [securityGroups, rules, addressGroups],
  checks: { 'security groups': checkSecurityGroups },
  derived: ['security_counts', 'security_roster', 'security_guard'],
  tasks: [groupCreator.task, ruleCreator.task, retireGroupTask],
  hooks: [groupMembership.with(membership)],
}
