import type { Context, Role } from './context.ts'
import { notFound, refusal } from './errors.ts'

export const ACTIONS = ['access_as_shared', 'access_as_external'] as const
export type GrantAction = (typeof ACTIONS)[number]

/** The target that stands for every project. */
export const EVERYONE = '*'

/** An RBAC policy as the shared resource itself records it, so that deciding on access takes no further read. */
export interface Grant {
  /** The policy's. */
  readonly id: string
  readonly action: GrantAction
  /** A project, or {@link EVERYONE}. */
  readonly target: string
}

/** Something that belongs to a project. Every project may see it if it is shared, and so may those that have a grant. */
export interface Owned {
  readonly projectId: string
  readonly shared?: boolean
  readonly grants?: readonly Grant[]
}

export function isAdmin(ctx: Context): boolean {
  return ctx.caller.roles.includes('admin')
}

/** `action` completes the sentence "… needs the admin role", as in "Creating a segment". */
export function requireRole(ctx: Context, role: Role, action: string): void {
  if (!ctx.caller.roles.includes(role)) throw refusal('forbidden', `${action} needs the ${role} role.`)
}

/** For an answer that holds secrets. Unlike {@link requireRole}, it refuses an observer. */
export function requireAdminForSecrets(ctx: Context, action: string): void {
  if (!isAdmin(ctx) || ctx.caller.observing) throw refusal('forbidden', `${action} needs the admin role.`)
}

/** Allows admins, and the agent of this host. It refuses observers, because what an agent is told may hold secrets. */
export function requireHostAccess(ctx: Context, host: string, action: string): void {
  if ((isAdmin(ctx) && !ctx.caller.observing) || ctx.caller.host === host) return
  throw refusal('forbidden', `${action} needs the admin role, or the agent credential of host ${host}.`)
}

export function owns(ctx: Context, resource: Owned): boolean {
  return isAdmin(ctx) || (resource.projectId === ctx.caller.projectId && ctx.caller.roles.includes('reader'))
}

export function canSee(ctx: Context, resource: Owned): boolean {
  return owns(ctx, resource) || (isSharedWith(resource, ctx.caller.projectId) && ctx.caller.roles.includes('reader'))
}

export function isSharedWith(resource: Owned, projectId: string): boolean {
  return resource.shared === true || hasGrant(resource, 'access_as_shared', projectId)
}

export function hasGrant({ grants = [] }: Owned, action: GrantAction, projectId: string): boolean {
  return grants.some((grant) => grant.action === action && (grant.target === projectId || grant.target === EVERYONE))
}

/** In an answer, `shared` says whether the resource is shared with the caller's project. */
export function asSeenBy<T extends Owned>(ctx: Context, resource: T): T & { readonly shared: boolean } {
  return { ...resource, shared: isSharedWith(resource, ctx.caller.projectId) }
}

interface Source<R> {
  readonly kind: string
  get(ctx: Context, id: string): Promise<R | undefined>
}

/** Reads a resource that the caller can see. Any other is reported as not found. */
export async function visibleRow<R extends { data: Owned }>(ctx: Context, source: Source<R>, id: string): Promise<R> {
  const row = await source.get(ctx, id)
  if (!row || !canSee(ctx, row.data)) throw notFound(source.kind, id)
  return row
}

/** For changing something that the caller can see. */
export function requireOwner(ctx: Context, resource: Owned, action: string): void {
  requireRole(ctx, 'member', action)
  if (!owns(ctx, resource)) throw refusal('forbidden', `${action} is for the project that owns it, or an admin.`)
}

/** The project that a new resource belongs to. Only an admin may name one other than their own. */
export function projectFor(ctx: Context, requested: string | undefined, action: string): string {
  requireRole(ctx, 'member', action)
  if (requested === undefined || requested === ctx.caller.projectId || isAdmin(ctx)) {
    return requested ?? ctx.caller.projectId
  }
  throw refusal('invalid', `${action} for project ${requested} needs the admin role; leave the project out.`)
}
