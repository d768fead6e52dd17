import { isAdmin } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import { chargeRegardless } from '../../platform/quota/usage.ts'
import type { Wanted } from '../../platform/store/lookup.ts'
import { newResource } from '../../platform/store/resource.ts'
import { backOff, Retry } from '../../platform/store/retry.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { isPaused } from '../../platform/store/write-gate.ts'
import { DEFAULT_GROUP, type SecurityGroup, securityGroups } from '../model.ts'
import { firstRules, insertGroup } from './stored.ts'

/**
 * The project's default group, made on first need in a transaction of its own. It is counted, but no quota refuses it:
 * a port must not fail for a group that nobody asked for.
 */
export async function ensureDefaultGroup(caller: Context, projectId: string): Promise<SecurityGroup> {
  const ctx = { ...caller, bulkId: undefined, fence: undefined }
  const group: SecurityGroup = {
    ...newResource(ctx, ctx.random.uuid()),
    ...{ projectId, name: DEFAULT_GROUP, description: 'Default security group', tags: [], stateful: true },
  }
  const plan = async (tx: Transaction): Promise<SecurityGroup> => {
    const found = await securityGroups.find(ctx, 'default', projectId)
    if (found) return found.data
    const initial = firstRules(ctx, group)
    insertGroup(tx, group, initial)
    chargeRegardless(tx, projectId, 'security_group', 1)
    chargeRegardless(tx, projectId, 'security_group_rule', initial.length)
    return group
  }
  for (let attempt = 1; ; attempt++) {
    try {
      return await transact(ctx, plan)
    } catch (error) {
      if (!isRefusal(error, 'default_group_exists')) throw error
      await backOff(ctx, attempt, new Retry(`the default group of project ${projectId} is being created`))
    }
  }
}

/** Clients expect a list to have the default group, also in a project that has never had a port. */
export async function ensureListedDefault(ctx: Context, projectIds: Wanted): Promise<void> {
  const projectId = projectIds?.[0] ?? ctx.caller.projectId
  const mayCreate = isAdmin(ctx) || projectId === ctx.caller.projectId
  if (!mayCreate || projectId === '' || projectId.length > 255 || (await isPaused(ctx))) return
  await ensureDefaultGroup(ctx, projectId)
}
