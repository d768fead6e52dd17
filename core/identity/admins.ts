import { type Context, perInstance } from '../platform/context.ts'
import { derivedId, newResource } from '../platform/store/resource.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { identityError } from './errors.ts'
import { blankUser, newId, type Project, projects, type User, users } from './model.ts'
import { hashPassword } from './password.ts'
import { forgetSessions } from './sessions.ts'

/** The name of the first user and of the first project. */
export const FIRST_ADMIN = 'admin'

/** Safe to cache once true, because the last admin cannot be removed. */
const known = perInstance(() => ({ hasAdmin: false }))

export async function hasAdmin(ctx: Context): Promise<boolean> {
  known(ctx).hasAdmin ||= (await users.find(ctx, 'role', 'admin')) !== undefined
  return known(ctx).hasAdmin
}

/** Creates user and project `admin` if the table has no admin. Of several racing calls, one returns true. */
export async function ensureFirstAdmin(ctx: Context, password: string): Promise<boolean> {
  if (await hasAdmin(ctx)) return false
  const passwordHash = await hashPassword(ctx, password)
  return transact(ctx, async (tx) => {
    if (await users.get(ctx, firstId('user'))) return false
    const project = projects.insert(tx, firstProject(ctx, firstId('project')))
    users.insert(tx, asAdmin(blankUser(ctx, firstId('user'), FIRST_ADMIN), project.data.id, passwordHash))
    return true
  })
}

/** Recovery for whoever has access to the table: makes `admin` an admin of project `admin`, with this password. */
export async function resetFirstAdmin(ctx: Context, password: string): Promise<void> {
  const passwordHash = await hashPassword(ctx, password)
  const [projectId, userId] = [newId(ctx), newId(ctx)]
  await transact(ctx, async (tx) => {
    const oldProject = await projects.find(ctx, 'name', FIRST_ADMIN)
    const oldUser = await users.find(ctx, 'name', FIRST_ADMIN)
    const project = oldProject
      ? projects.update(tx, oldProject, { ...oldProject.data, enabled: true })
      : projects.insert(tx, firstProject(ctx, projectId))
    const user = asAdmin(oldUser?.data ?? blankUser(ctx, userId, FIRST_ADMIN), project.data.id, passwordHash)
    if (oldUser) users.update(tx, oldUser, user)
    else users.insert(tx, user)
  })
  forgetSessions(ctx)
}

/** The same in every deployment, so that racing instances collide and a restore replaces what the first start made. */
function firstId(kind: string): string {
  return derivedId('first', kind).replaceAll('-', '')
}

function firstProject(ctx: Context, id: string): Project {
  return { ...newResource(ctx, id), name: FIRST_ADMIN, description: '', enabled: true, tags: [] }
}

function asAdmin(user: User, projectId: string, passwordHash: string): User {
  const others = user.assignments.filter((held) => held.projectId !== projectId)
  return {
    ...user,
    enabled: true,
    defaultProjectId: projectId,
    assignments: [...others, { projectId, role: 'admin' }],
    epoch: user.epoch + 1,
    secrets: { passwordHash },
  }
}

/** The projects in which a user can log in as an admin, if those are enabled. */
export function adminProjectIds(user: User): string[] {
  if (!user.enabled || !user.secrets.passwordHash) return []
  return user.assignments.filter((held) => held.role === 'admin').map((held) => held.projectId)
}

/** The admin rights that a transaction removes: all in one project, or one user's in all but `remaining`. */
export type Loss = { readonly projectId: string } | { readonly userId: string; readonly remaining: readonly string[] }

/**
 * Refuses a change that would leave nobody who can log in as an admin. The transaction is conditional on a remaining
 * admin, so if two admins remove each other at once, one of them stays.
 */
export async function keepAnAdmin(tx: Transaction, loss: Loss): Promise<void> {
  if (!(await hasAdmin(tx.ctx))) return
  for await (const user of users.by(tx.ctx, 'role', 'admin')) {
    const held = 'userId' in loss && loss.userId === user.data.id ? loss.remaining : adminProjectIds(user.data)
    const kept = held.filter((id) => !('projectId' in loss && loss.projectId === id))
    const project = (await projects.getMany(tx.ctx, kept)).find((row) => row.data.enabled)
    if (!project) continue
    tx.assert(user, user)
    tx.assert(project, project)
    return
  }
  throw identityError('last_admin', 'This would leave no admin who can log in. Make another admin first.')
}
