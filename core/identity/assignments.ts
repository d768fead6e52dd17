import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { BerthError } from '../platform/errors.ts'
import type { Row } from '../platform/store/item.ts'
import { collect, inBatches, KEYS_PER_CALL } from '../platform/store/read.ts'
import { identityError } from './errors.ts'
import type { User } from './model.ts'
import { type Assignment, type Project, projects, type UserRole, users } from './model.ts'
import { reviseUser } from './users.ts'

/** A user's roles are one item, which is read with each of their tokens. */
const MOST_ASSIGNMENTS = 2000

export interface AssignmentView {
  readonly user: { readonly id: string; readonly name: string }
  readonly project: Project
  readonly role: UserRole
}

function same(a: Assignment, b: Assignment): boolean {
  return a.projectId === b.projectId && a.role === b.role
}

export function notAssigned(userId: string, { projectId, role }: Assignment): BerthError {
  const message = `User ${userId} was not given the role ${role} in project ${projectId}.`
  return new BerthError('not_found', 'role_assignment_not_found', message)
}

export async function grantRole(ctx: Context, userId: string, assignment: Assignment): Promise<void> {
  requireRole(ctx, 'admin', 'Granting a role')
  await reviseUser(ctx, userId, async (user, tx) => {
    const project = await projects.require(ctx, assignment.projectId)
    if (user.assignments.some((held) => same(held, assignment))) return user
    if (user.assignments.length >= MOST_ASSIGNMENTS) {
      const message = `User ${user.name} has ${MOST_ASSIGNMENTS} roles, the most that one can have. Remove one first.`
      throw identityError('limit_reached', message)
    }
    tx.assert(project, project)
    return { ...user, assignments: [...user.assignments, assignment] }
  })
}

export async function revokeRole(ctx: Context, userId: string, assignment: Assignment): Promise<void> {
  requireRole(ctx, 'admin', 'Removing a role')
  await reviseUser(ctx, userId, (user) => {
    const assignments = user.assignments.filter((held) => !same(held, assignment))
    if (assignments.length === user.assignments.length) throw notAssigned(userId, assignment)
    return { ...user, assignments }
  })
}

/** Directly granted roles, without the implied ones. One user's roles are never split across batches. */
export async function* assignmentBatches(
  ctx: Context,
  { userId, projectId }: { readonly userId?: string; readonly projectId?: string },
): AsyncGenerator<AssignmentView[]> {
  if (userId !== ctx.caller.userId) requireRole(ctx, 'admin', "Listing other users' roles")
  const batches = userId === undefined ? inBatches(users.all(ctx), KEYS_PER_CALL) : [await users.getMany(ctx, [userId])]
  for await (const holders of batches) yield await assignmentsOf(ctx, holders, projectId)
}

/** One user's directly granted roles. */
export async function listAssignments(
  ctx: Context,
  filter: { readonly userId: string; readonly projectId?: string },
): Promise<AssignmentView[]> {
  return (await collect(assignmentBatches(ctx, filter))).flat()
}

async function assignmentsOf(
  ctx: Context,
  holders: readonly Row<User>[],
  projectId?: string,
): Promise<AssignmentView[]> {
  const held = holders
    .flatMap(({ data: { id, name, assignments } }) => assignments.map((one) => ({ ...one, user: { id, name } })))
    .filter((one) => projectId === undefined || one.projectId === projectId)
  const rows = await projects.getMany(ctx, [...new Set(held.map((one) => one.projectId))])
  const byId = new Map(rows.map(({ data }) => [data.id, data]))
  return held.flatMap(({ user, role, projectId }) => {
    const project = byId.get(projectId)
    return project ? { user, project, role } : []
  })
}
