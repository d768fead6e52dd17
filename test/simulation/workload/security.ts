import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { createPolicy, deletePolicy } from '../../../core/platform/rbac/policies.ts'
import { createGroup, deleteGroup } from '../../../core/security/groups/groups.ts'
import { createRule } from '../../../core/security/rules/rules.ts'
import { deleting, GUEST, type Move, on } from './site.ts'

const asGuest = (ctx) => ({ ...ctx, caller: { userId: 'guest', projectId: GUEST, roles: ['member', 'reader'] } })

export const securityMoves: Record<string, Move> = {
  createGroup: {
    weight: 1,
    plan(site) {
      const name = site.name()
      return {
        creates: { kind: 'security_group', names: [name] },
        run: async (ctx) => site.learn('security_group', await createGroup(ctx, { name })),
      }
    },
  },
  deleteGroup: deleting('security_group', 1, deleteGroup),
  createRule: on('security_group', 1, ({ id: groupId }, site, dice) => {
    const remoteGroupId = dice.pick(site.all('security_group')).id
    return {
      may: ['rule_exists', 'security_group_not_found'],
      run: async (ctx) => void (await createRule(ctx, { groupId, direction: 'ingress', remoteGroupId })),
    }
  }),
  setGroups: on('port', 3, ({ id, networkId }, site, dice) => {
    const group = dice.chance(0.7) ? dice.pick(site.all('security_group')) : undefined
    const change = { securityGroups: group ? [group.id] : [], description: site.name() }
    return {
      about: { port: id, network: networkId, security_group: group?.id },
      changes: 'port',
      run: async (ctx) => site.learn('port', await updatePort(ctx, id, change)),
    }
  }),
  grant: {
    weight: 1.5,
    plan(site, dice) {
      const group = dice.chance(0.5) ? dice.pick(site.all('security_group')) : undefined
      const [objectType, objectId] = group ? ['security_group', group.id] : ['network', site.privateId]
      const input = { objectType, objectId, action: 'access_as_shared', target: dice.pick([GUEST, GUEST, '*']) }
      return {
        about: { security_group: group?.id },
        may: ['policy_exists', 'invalid_policy'],
        run: async (ctx) => void site.learn('rbac_policy', await createPolicy(ctx, input)),
      }
    },
  },
  withdraw: on('rbac_policy', 1.5, ({ id, objectType, objectId }, site) => ({
    about: { object: `${objectType} ${objectId}`, [objectType]: objectId },
    may: ['rbac_policy_not_found'],
    run: (ctx) => site.forgetting('rbac_policy', id, deletePolicy(ctx, id)),
  })),
  createGuestPort: {
    weight: 2,
    plan(site, dice) {
      const group = dice.chance(0.5) ? dice.pick(site.all('security_group')) : undefined
      const input = { name: site.name(), networkId: site.privateId, securityGroups: group && [group.id] }
      return {
        creates: { kind: 'port', names: [input.name] },
        may: ['network_not_found', 'security_group_not_found'],
        run: async (ctx) => void site.learn('guest_port', await createPort(asGuest(ctx), input)),
      }
    },
  },
  deleteGuestPort: on('guest_port', 3, ({ id }, site) => ({
    may: ['port_not_found'],
    run: (ctx) => site.forgetting('guest_port', id, deletePort(ctx, id)),
  })),
}
