import { EVERYONE, type Grant, owns, projectFor, requireOwner, requireRole } from '../access.ts'
import type { Context } from '../context.ts'
import { isRefusal, notFound } from '../errors.ts'
import { charge } from '../quota/usage.ts'
import { recordResult, replaying } from '../store/idempotency.ts'
import type { Row } from '../store/item.ts'
import { newResource } from '../store/resource.ts'
import { Retry } from '../store/retry.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { rbacError } from './errors.ts'
import { insertPolicy, losingAccess, removePolicy, withGrant, withoutGrant } from './grants.ts'
import { type RbacPolicy, rbacPolicies } from './model.ts'
import { getPolicy } from './reading.ts'
import {
  actionsOf,
  type GrantEdit,
  impliedPolicies,
  type Shareable,
  type ShareableType,
  shareableType,
} from './shareable.ts'

// A policy's row and its grant on the resource change in one transaction, which the resource's own domain runs. Whatever
// uses a resource is conditional on the version of it that it read, so nothing can come to rest on a withdrawn grant.

export interface NewPolicy extends Pick<RbacPolicy, 'objectType' | 'objectId' | 'action' | 'target'> {
  /** Only an import names it. Its policy then takes the place of one that a flag implies. */
  readonly id?: string
  readonly projectId?: string
}

export async function createPolicy(ctx: Context, input: NewPolicy): Promise<RbacPolicy> {
  const { objectType, objectId, action, target } = input
  const projectId = projectFor(ctx, input.projectId, 'Creating an RBAC policy')
  requireMayTarget(ctx, target)
  const kind = shareableType(ctx, objectType)
  if (!actionsOf(kind).includes(action)) {
    throw rbacError('invalid_policy', `A ${objectType} has no ${action}. Use ${actionsOf(kind).join(' or ')}.`)
  }
  const policy = { ...newResource(ctx, input.id ?? ctx.random.uuid()), projectId, objectType, objectId, action, target }
  const plan = async (edit: GrantEdit<Shareable>): Promise<RbacPolicy> => {
    if (!owns(ctx, edit.object)) throw notOwned(policy)
    requireNew(input.id ? (edit.object.grants ?? []) : grantsOn(kind, edit.object), policy)
    if (!input.id) await edit.admit?.(target)
    await edit.save(withGrant(kind, edit.object, await storePolicy(edit, policy, input.id !== undefined)))
    recordResult(edit.tx, policy)
    return policy
  }
  return replaying(ctx, rbacPolicies, () => editing(ctx, policy, plan, () => notOwned(policy)))
}

/** Gives a policy another target. */
export function updatePolicy(ctx: Context, id: string, target: string | undefined): Promise<RbacPolicy> {
  return changePolicy(ctx, id, 'Changing an RBAC policy', async (kind, edit, policy, row) => {
    if (target === undefined || target === policy.target) return policy
    requireMayTarget(ctx, target)
    if (!owns(ctx, edit.object)) throw notOwned(policy)
    const moved = { ...policy, target }
    requireNew(grantsOn(kind, edit.object), moved)
    await edit.admit?.(target)
    await withdraw(edit, policy, withGrant(kind, withoutGrant(kind, edit.object, policy), moved))
    if (row) return rbacPolicies.update(edit.tx, row, moved).data
    return storePolicy(edit, moved, true)
  })
}

export function deletePolicy(ctx: Context, id: string): Promise<void> {
  return changePolicy(ctx, id, 'Deleting an RBAC policy', async (kind, edit, policy, row) => {
    await withdraw(edit, policy, withoutGrant(kind, edit.object, policy))
    if (row) removePolicy(edit.tx, row)
  })
}

/** If the id is not a new one, the row of an ended policy that had it may still be waiting for its task. */
async function storePolicy(
  { tx, object }: GrantEdit<Shareable>,
  policy: RbacPolicy,
  known: boolean,
): Promise<RbacPolicy> {
  const row = known ? await rbacPolicies.get(tx.ctx, policy.id) : undefined
  if (row?.data.objectId !== object.id || object.grants?.some(({ id }) => id === policy.id))
    return insertPolicy(tx, policy)
  charge(tx, row.data.projectId, 'rbac_policy', -1)
  charge(tx, policy.projectId, 'rbac_policy', 1)
  return rbacPolicies.update(tx, row, policy).data
}

/** `row` is missing for a policy that a flag implies. */
type PolicyPlan<R> = (
  kind: ShareableType,
  edit: GrantEdit<Shareable>,
  policy: RbacPolicy,
  row: Row<RbacPolicy> | undefined,
) => Promise<R>

async function changePolicy<R>(ctx: Context, id: string, action: string, plan: PolicyPlan<R>): Promise<R> {
  const found = await getPolicy(ctx, id)
  requireOwner(ctx, found, action)
  const kind = shareableType(ctx, found.objectType)
  const gone = (): Error => notFound(rbacPolicies.kind, id)
  const current = async (edit: GrantEdit<Shareable>): Promise<R> => {
    const grant = edit.object.grants?.find((each) => each.id === id)
    const row = grant && (await transactGetRow<RbacPolicy>(ctx, rbacPolicies.key(id)))
    if (grant && row && grant.target !== row.data.target) throw new Retry(`RBAC policy ${id} is being changed`)
    const policy = row?.data ?? impliedPolicies(kind, edit.object).find((each) => each.id === id)
    if (!policy) throw gone()
    return plan(kind, edit, policy, row)
  }
  return editing(ctx, found, current, gone)
}

async function editing<R>(
  ctx: Context,
  { objectType, objectId }: RbacPolicy,
  plan: (edit: GrantEdit<Shareable>) => Promise<R>,
  missing: () => Error,
): Promise<R> {
  const kind = shareableType(ctx, objectType)
  try {
    return await kind.edit(ctx, objectId, plan)
  } catch (error) {
    throw isRefusal(error, `${kind.collection.kind}_not_found`) ? missing() : error
  }
}

/** Saves the resource without the policy's grant, unless something rests on that. Nothing rests on being external. */
async function withdraw(edit: GrantEdit<Shareable>, policy: RbacPolicy, next: Shareable): Promise<void> {
  const losing = policy.action === 'access_as_shared' ? losingAccess(next, policy.target) : undefined
  const dependant = losing && (await edit.findDependant(losing))
  if (dependant !== undefined) {
    const cause = `project ${dependant} still uses ${policy.objectType} ${policy.objectId}`
    const way = 'Delete what it has there, or give it a policy of its own.'
    throw rbacError('policy_in_use', `RBAC policy ${policy.id} cannot be withdrawn: ${cause}. ${way}`)
  }
  await edit.save(next)
}

function grantsOn(kind: ShareableType, object: Shareable): Grant[] {
  return [...(object.grants ?? []), ...impliedPolicies(kind, object)]
}

function requireNew(grants: readonly Grant[], { objectId, action, target }: RbacPolicy): void {
  if (!grants.some((grant) => grant.action === action && grant.target === target)) return
  throw rbacError('policy_exists', `An RBAC policy already gives ${target} ${action} to ${objectId}.`)
}

function requireMayTarget(ctx: Context, target: string): void {
  if (target === EVERYONE) requireRole(ctx, 'admin', 'Sharing with every project')
}

/** The same whether it exists or not. */
function notOwned({ objectType, objectId }: RbacPolicy): Error {
  const what = `${objectType} ${objectId}`
  return rbacError('invalid_policy', `Your project has no ${what}. Only its owner, or an admin, can share it.`)
}
