import { notFound } from '../platform/errors.ts'
import type { Losing, ShareableType } from '../platform/rbac/shareable.ts'
import { Retry } from '../platform/store/retry.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { transactGetRow } from '../platform/store/transactional-read.ts'
import { liveGroups, reviseGroup } from './groups/stored.ts'
import { findProjectWithPorts } from './members/rosters.ts'
import { type AddressGroup, addressGroups, countsKey, rules, type SecurityGroup, securityGroups } from './model.ts'

export const groupSharing: ShareableType<SecurityGroup> = {
  type: 'security_group',
  collection: securityGroups,
  edit: (ctx, id, plan) =>
    transact(ctx, async (tx) => {
      const row = await liveGroups.get(ctx, id)
      if (!row) throw notFound(securityGroups.kind, id)
      return plan({
        tx,
        object: row.data,
        save: async (next) => void (await reviseGroup(tx, row, next)),
        findDependant: (losing) => findProjectWithPorts(tx, id, losing.has),
      })
    }),
}

export const addressGroupSharing: ShareableType<AddressGroup> = {
  type: 'address_group',
  collection: addressGroups,
  edit: (ctx, id, plan) =>
    transact(ctx, async (tx) => {
      const row = await addressGroups.require(ctx, id)
      return plan({
        tx,
        object: row.data,
        save: (next) => void addressGroups.update(tx, row, next),
        findDependant: (losing) => findProjectWithRule(tx, id, losing),
      })
    }),
}

/** A listing can miss a rule that is being written, so it counts only if it agrees with the group's count. */
async function findProjectWithRule(tx: Transaction, id: string, losing: Losing): Promise<string | undefined> {
  const counts = await transactGetRow(tx.ctx, countsKey(id))
  let listed = 0
  for await (const { data: rule } of rules.by(tx.ctx, 'remote', id, { staged: true })) {
    if (losing.has(rule.projectId)) return rule.projectId
    listed++
  }
  if (listed !== (counts?.counts.references ?? 0)) throw new Retry(`a rule that names address group ${id} is changing`)
  tx.assert(countsKey(id), counts)
  return undefined
}
