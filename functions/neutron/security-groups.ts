import { securityGroup, securityGroupRule } from '../../contract/neutron/security-groups.ts'
import { asSeenBy } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import {
  createGroup,
  createGroups,
  deleteGroup,
  getGroup,
  listGroups,
  updateGroup,
} from '../../core/security/groups/groups.ts'
import type { Rule, SecurityGroup } from '../../core/security/model.ts'
import { createRule, createRules, deleteRule, getRule, listRules } from '../../core/security/rules/rules.ts'
import { rulesOf } from '../../core/security/rules/stored.ts'
import { mapped } from '../http/page.ts'
import { narrowing, ownedNarrowing } from './filters.ts'
import { presenter } from './presenter.ts'
import { serveResource } from './resource.ts'

export const securityGroupEndpoints = [
  ...serveResource(securityGroup, {
    list: (ctx, query, walk) => mapped(listGroups(ctx, ownedNarrowing(query), walk), (each) => asSeenBy(ctx, each)),
    get: async (ctx, id) => asSeenBy(ctx, await getGroup(ctx, id)),
    load: {
      security_group_rules: async (ctx: Context, group: SecurityGroup & { readonly shared: boolean }) =>
        Promise.all((await rulesOf(ctx, group)).map(presenter<Rule>(ctx, securityGroupRule))),
    },
    create: async (ctx, body) => asSeenBy(ctx, await createGroup(ctx, body)),
    createMany: async (ctx, bodies) => (await createGroups(ctx, bodies)).map((each) => asSeenBy(ctx, each)),
    update: async (ctx, id, change, revision) => asSeenBy(ctx, await updateGroup(ctx, id, change, revision)),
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
