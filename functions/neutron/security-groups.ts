import { securityGroup, securityGroupRule } from '../../contract/neutron/security-groups.ts'
import {
  createGroup,
  createGroups,
  deleteGroup,
  getGroup,
  listGroups,
  updateGroup,
} from '../../core/security/groups/groups.ts'
import type { Rule } from '../../core/security/model.ts'
import { createRule, createRules, deleteRule, getRule, listRules } from '../../core/security/rules/rules.ts'
import { rulesOf } from '../../core/security/rules/stored.ts'
import { narrowing, ownedNarrowing } from './filters.ts'
import { presenter } from './presenter.ts'
import { serveResource } from './resource.ts'

export const securityGroupEndpoints = [
  ...serveResource(securityGroup, {
    list: (ctx, query, walk) => listGroups(ctx, ownedNarrowing(query), walk),
    get: getGroup,
    load: {
      security_group_rules: async (ctx, group) =>
        Promise.all((await rulesOf(ctx, group)).map(presenter<Rule>(ctx, securityGroupRule))),
    },
    create: createGroup,
    createMany: createGroups,
    update: updateGroup,
    remove: deleteGroup,
    tags: { read: getGroup, write: updateGroup },
  }),
  ...serveResource(securityGroupRule, {
    list(ctx, query, walk) {
      const groupId = narrowing(query, 'security_group_id')
      const remote = narrowing(query, 'remote_group_id') ?? narrowing(query, 'remote_address_group_id')
      return listRules(ctx, { ...ownedNarrowing(query), groupId, remote }, walk)
    },
    get: getRule,
    create: createRule,
    createMany: createRules,
    remove: deleteRule,
  }),
]
