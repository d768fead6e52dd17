import { groupMembership } from '../network/ports/security.ts'
import type { Domain } from '../platform/domain.ts'
import { countEach, countedResources } from '../platform/quota/counted.ts'
import { shareableTypes } from '../platform/rbac/shareable.ts'
import { checkSecurityGroups } from './check.ts'
import { groupCreator } from './groups/groups.ts'
import { retireGroupTask } from './groups/retirement.ts'
import { membership } from './members/membership.ts'
import { addressGroups, rules, securityGroups } from './model.ts'
import { ruleCreator } from './rules/rules.ts'
import { addressGroupSharing, groupSharing } from './sharing.ts'
import { memberTopic, ruleTopic } from './topics.ts'

export const securityDomain: Domain = {
  collections: [securityGroups, rules, addressGroups],
  checks: { 'security groups': checkSecurityGroups },
  derived: ['security_counts', 'security_roster', 'security_guard'],
  tasks: [groupCreator.task, ruleCreator.task, retireGroupTask],
  reactions: [ruleTopic.reaction, memberTopic.reaction],
  hooks: [
    groupMembership.with(membership),
    shareableTypes.with(groupSharing),
    shareableTypes.with(addressGroupSharing),
    countedResources.with({
      resource: 'security_group',
      units: (scan) => scan.all(securityGroups).flatMap(({ data }) => (data.retiring ? [] : data.projectId)),
    }),
    countEach('security_group_rule', rules),
  ],
}
