import type { Owned } from '../access.ts'
import { ACTIONS, EVERYONE, type GrantAction } from '../access.ts'
import type { Context } from '../context.ts'
import { Hook } from '../hooks.ts'
import type { Collection } from '../store/collection.ts'
import type { Row } from '../store/item.ts'
import { derivedId, type Resource } from '../store/resource.ts'
import type { Transaction } from '../store/transaction.ts'
import { rbacError } from './errors.ts'
import type { ObjectType, RbacPolicy } from './model.ts'

export interface Shareable extends Resource, Owned {
  readonly external?: boolean
  readonly retiring?: true
}

/** The projects that a change takes access away from. */
export interface Losing {
  /** Set if it is just this one. */
  readonly only?: string
  has(projectId: string): boolean
}

/** One attempt at changing who may use a resource. */
export interface GrantEdit<T> {
  readonly tx: Transaction
  readonly object: T
  save(next: T): void | Promise<void>
  /** One of these projects that has something resting on the object. If none has, `tx` commits only while that holds. */
  findDependant(losing: Losing): Promise<string | undefined>
  /** Refuses a target that the object cannot be shared with. */
  admit?(target: string): Promise<void>
}

/** What a kind of resource registers so that policies can be made for it. */
export interface ShareableType<T extends Shareable = Shareable> {
  readonly type: ObjectType
  readonly collection: Pick<Collection<T>, 'kind' | 'key' | 'get' | 'getMany'>
  /**
   * The actions for which the resource has a flag that means "for every project", and where those with a flag set are
   * listed. Without this, the only action is `access_as_shared`.
   */
  readonly flags?: {
    readonly of: Partial<Record<GrantAction, 'shared' | 'external'>>
    list(ctx: Context): AsyncIterable<Row<T>>
  }
  /** Runs the plan in a transaction, under whatever lock the resource has. A missing one is not found. */
  edit<R>(ctx: Context, id: string, plan: (edit: GrantEdit<T>) => Promise<R>): Promise<R>
}

export const shareableTypes = new Hook<ShareableType>()

export function actionsOf({ flags }: ShareableType): GrantAction[] {
  return ACTIONS.filter((action) => action === 'access_as_shared' || flags?.of[action])
}

/**
 * A flag that no grant stands behind is a policy too. It has no row and uses no quota, so resources that were shared
 * before there were policies have theirs without a migration.
 */
export function impliedPolicies({ type, flags }: ShareableType, object: Shareable): RbacPolicy[] {
  const { id: objectId, projectId, createdAt, grants = [] } = object
  return ACTIONS.flatMap((action) => {
    const flag = flags?.of[action]
    if (!flag || !object[flag] || grants.some((grant) => grant.action === action && grant.target === EVERYONE))
      return []
    const stamps = { id: impliedId(objectId, action), revision: 1, createdAt, updatedAt: createdAt }
    return { ...stamps, projectId, objectType: type, objectId, action, target: EVERYONE }
  })
}

export function impliedId(objectId: string, action: GrantAction): string {
  return derivedId('rbac_policy', objectId, action)
}

export function shareableType(ctx: Context, type: ObjectType): ShareableType {
  const found = shareableTypes.all(ctx).find((each) => each.type === type)
  if (!found) throw rbacError('invalid_policy', `A ${type} cannot be shared.`)
  return found
}
