import { EVERYONE, type Grant, type GrantAction, isSharedWith, type Owned } from '../access.ts'
import { type Context, nearDeadline } from '../context.ts'
import { idTaken } from '../errors.ts'
import { charge } from '../quota/usage.ts'
import type { Row } from '../store/item.ts'
import { byAny } from '../store/lookup.ts'
import { chunks, collect } from '../store/read.ts'
import { newResource } from '../store/resource.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { transactGetRow, transactGetRows } from '../store/transactional-read.ts'
import { enqueue, type TaskType } from '../tasks/task.ts'
import { rbacError } from './errors.ts'
import { type ObjectType, type RbacPolicy, rbacPolicies, targetEntry } from './model.ts'
import { impliedId, type Losing, type Shareable, type ShareableType, shareableType } from './shareable.ts'

/** A resource carries its grants, and with this many it still fits in its tombstone and its event. */
const MOST_GRANTS = 500

const REMOVED_AT_ONCE = 10

/** Removes the rows of policies whose grants are gone. Readers have passed over them since then. */
export const dropPoliciesTask: TaskType<string[]> = {
  type: 'rbac.drop_policies',
  async run(ctx, { subject, input }) {
    for (const ids of chunks(input, REMOVED_AT_ONCE)) {
      const removed = await transact(ctx, async (tx) => {
        const rows = await transactGetRows<RbacPolicy>(
          ctx,
          ids.map((id) => rbacPolicies.key(id)),
          'small',
        )
        const stored = rows.filter((row): row is Row<RbacPolicy> => row?.data.objectId === subject)
        // An import may have brought the resource back since, with its policies.
        const revived = await grantsNow(ctx, stored[0]?.data)
        const ended = stored.filter(({ data }) => !revived.some(({ id }) => id === data.id))
        for (const row of ended) removePolicy(tx, row)
        return ended.length
      })
      if (removed > 0 && nearDeadline(ctx)) return 'more'
    }
    return undefined
  },
}

async function grantsNow(ctx: Context, policy: RbacPolicy | undefined): Promise<readonly Grant[]> {
  if (!policy) return []
  const key = shareableType(ctx, policy.objectType).collection.key(policy.objectId)
  const object = (await transactGetRow<Shareable>(ctx, key))?.data
  return object?.retiring ? [] : (object?.grants ?? [])
}

/** Ends these policies, in the transaction that deletes their resource or takes their grants off it. */
export function dropPolicies(tx: Transaction, { id, grants = [] }: Pick<Shareable, 'id' | 'grants'>): void {
  if (grants.length > 0) enqueue(tx, dropPoliciesTask, { subject: id, input: grants.map((grant) => grant.id) })
}

export function insertPolicy(tx: Transaction, policy: RbacPolicy): RbacPolicy {
  charge(tx, policy.projectId, 'rbac_policy', 1)
  return rbacPolicies.insert(tx, policy, idTaken('policy', policy.id)).data
}

export function removePolicy(tx: Transaction, row: Row<RbacPolicy>): void {
  charge(tx, row.data.projectId, 'rbac_policy', -1)
  rbacPolicies.remove(tx, row)
}

export function withGrant<T extends Shareable>(kind: ShareableType, object: T, { id, action, target }: Grant): T {
  const { grants = [] } = object
  if (grants.length >= MOST_GRANTS) {
    const limit = `${object.id} has ${MOST_GRANTS} policies, which is the most.`
    throw rbacError('invalid_policy', `${limit} Delete some, or share it with every project.`)
  }
  return { ...flagged(kind, object, { action, target }, true), grants: [...grants, { id, action, target }] }
}

export function withoutGrant<T extends Shareable>(kind: ShareableType, object: T, grant: Grant): T {
  return { ...flagged(kind, object, grant, false), grants: (object.grants ?? []).filter(({ id }) => id !== grant.id) }
}

function flagged<T>({ flags }: ShareableType, object: T, { action, target }: Omit<Grant, 'id'>, on: boolean): T {
  const flag = target === EVERYONE && flags?.of[action]
  return flag ? { ...object, [flag]: on } : object
}

/** Who can no longer use a resource once `target`'s grant has gone, which left it as `next`. Undefined for nobody. */
export function losingAccess(next: Owned, target: string): Losing | undefined {
  const has = (projectId: string): boolean =>
    (target === EVERYONE || projectId === target) && projectId !== next.projectId && !isSharedWith(next, projectId)
  if (!has(target)) return undefined
  return { only: target === EVERYONE ? undefined : target, has }
}

/** Sets the flag that gives every project this access. */
export function planOpenToAll<T extends Shareable>(
  tx: Transaction,
  kind: ShareableType,
  object: T,
  action: GrantAction,
): T {
  const grant = { action, target: EVERYONE }
  if (!object.grants?.some(({ id }) => id === impliedId(object.id, action))) return flagged(kind, object, grant, true)
  // The policy that the flag once implied has been given another target, and has kept its id.
  const about = { projectId: object.projectId, objectType: kind.type, objectId: object.id }
  return withGrant(kind, object, insertPolicy(tx, { ...newResource(tx.ctx, tx.ctx.random.uuid()), ...about, ...grant }))
}

/** The resources of a type that policies show to the caller's project, for {@link byAny}. It costs what it returns. */
export async function grantedEntries(
  ctx: Context,
  type: ObjectType,
  action?: GrantAction,
): Promise<(readonly ['id', string])[]> {
  // Where a type has flags, its own index lists what is for everyone.
  const targets = shareableType(ctx, type).flags ? [ctx.caller.projectId] : [ctx.caller.projectId, EVERYONE]
  const entries = targets.map((target) => ['target', targetEntry(type, target)] as const)
  const policies = (await collect(byAny(ctx, rbacPolicies, entries, {}))).map(({ data }) => data)
  const ids = policies.flatMap((policy) => (policy.action === (action ?? policy.action) ? policy.objectId : []))
  return [...new Set(ids)].map((id) => ['id', id])
}
