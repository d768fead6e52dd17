import type { Context, Role } from '../platform/context.ts'
import { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import { newResource, type Resource } from '../platform/store/resource.ts'
import { identityError } from './errors.ts'

/** The roles that a user can be given. */
export const USER_ROLES = ['admin', 'observer', 'member', 'reader'] as const satisfies readonly Role[]
export type UserRole = (typeof USER_ROLES)[number]

export interface Project extends Resource {
  readonly name: string
  readonly description: string
  readonly enabled: boolean
  readonly tags: readonly string[]
}

/** On one of Berth's projects, it says that the outside project with the same id is the same project. */
export const SHARED_PROJECT_TAG = 'outside-keystone'

export interface Assignment {
  readonly projectId: string
  readonly role: UserRole
}

export interface User extends Resource {
  readonly name: string
  readonly description: string | null
  readonly email: string | null
  readonly enabled: boolean
  readonly defaultProjectId: string | null
  /** Stored in the user, so that one read gives all of their rights and one delete removes them. */
  readonly assignments: readonly Assignment[]
  /** Tokens of an earlier epoch are invalid. Changing the password or disabling the user starts a new one. */
  readonly epoch: number
  readonly secrets: { readonly passwordHash: string | null }
}

/** An application credential: a user's, for some of their roles in one project, or the credential of a host's agent. */
export interface Credential extends Resource {
  readonly name: string
  readonly description: string | null
  /** For a host's credential this names no stored user, so agents outlive the admin who set them up. */
  readonly userId: string
  /** Empty for a host's credential. */
  readonly projectId: string
  readonly roles: readonly Role[]
  readonly host?: string
  /** It may make and delete credentials. */
  readonly unrestricted: boolean
  readonly expiresAt: number | null
  readonly secrets: { readonly secretHash: string }
}

/** Names are unique, and looked up, without regard to case. */
export function folded(name: string): string {
  return name.normalize().toLowerCase()
}

/** Keystone's form of id: a UUID without its hyphens. */
export function newId(ctx: Context): string {
  return ctx.random.uuid().replaceAll('-', '')
}

/** A user who cannot log in yet, and has no roles. */
export function blankUser(ctx: Context, id: string, name: string): User {
  const profile = { name, description: null, email: null, enabled: true, defaultProjectId: null }
  return { ...newResource(ctx, id), ...profile, assignments: [], epoch: 0, secrets: { passwordHash: null } }
}

const IMPLIED: Partial<Record<Role, readonly UserRole[]>> = {
  admin: ['member', 'reader'],
  observer: ['reader'],
  member: ['reader'],
}

/** The given roles and all that they imply. */
export function withImplied(roles: readonly Role[]): UserRole[] {
  return USER_ROLES.filter((role) => roles.some((held) => held === role || IMPLIED[held]?.includes(role)))
}

/** Whether someone who holds these roles may give a credential that one. An admin may give any. */
export function mayDelegate(held: readonly Role[], role: Role): boolean {
  return held.includes(role) || held.includes('admin')
}

export function rolesIn(user: User, projectId: string): UserRole[] {
  return withImplied(user.assignments.filter((held) => held.projectId === projectId).map((held) => held.role))
}

export const projects = new Collection<Project, 'name'>({
  kind: 'project',
  indexes: {
    name: {
      of: (project) => folded(project.name),
      taken: ({ name }) => identityError('name_taken', `A project named ${name} exists. Choose another name.`),
    },
  },
})

export const users = new Collection<User, 'name' | 'role'>({
  kind: 'user',
  indexes: {
    name: {
      of: (user) => folded(user.name),
      taken: ({ name }) => identityError('name_taken', `A user named ${name} exists. Choose another name.`),
    },
    role: { of: (user) => (user.assignments.some((held) => held.role === 'admin') ? 'admin' : null) },
  },
})

export function credentialName(userId: string, name: string): string {
  return `${userId}:${folded(name)}`
}

export const credentials = new Collection<Credential, 'name' | 'user' | 'project'>({
  kind: 'application_credential',
  indexes: {
    name: {
      of: ({ userId, name }) => credentialName(userId, name),
      taken: ({ name }) => identityError('name_taken', `A credential named ${name} exists. Choose another name.`),
    },
    user: { of: (credential) => credential.userId },
    project: { of: (credential) => credential.projectId },
  },
})

/** How a login names a user, a project or a credential. */
export type Reference = { readonly id: string } | { readonly name: string }

export function lookUp<T extends Resource>(
  ctx: Context,
  collection: Pick<Collection<T, 'name'>, 'get' | 'find'>,
  reference: Reference,
): Promise<Row<T> | undefined> {
  return 'id' in reference ? collection.get(ctx, reference.id) : collection.find(ctx, 'name', folded(reference.name))
}
