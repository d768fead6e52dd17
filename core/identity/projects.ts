import { isAdmin, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { createOnce } from '../platform/store/idempotency.ts'
import { newResource, patched } from '../platform/store/resource.ts'
import { transact } from '../platform/store/transaction.ts'
import { keepAnAdmin } from './admins.ts'
import { deleteAndCleanUp } from './clean-up.ts'
import { lookUp, newId, type Project, projects, users } from './model.ts'
import { forgetSessions } from './sessions.ts'

export type ProjectChange = Partial<Pick<Project, 'name' | 'description' | 'enabled' | 'tags'>>

export async function createProject(ctx: Context, input: ProjectChange & { readonly name: string }): Promise<Project> {
  requireRole(ctx, 'admin', 'Creating a project')
  const blank: Project = { ...newResource(ctx, newId(ctx)), name: input.name, description: '', enabled: true, tags: [] }
  return createOnce(ctx, projects, (tx) => projects.insert(tx, patched(blank, input)).data)
}

export async function getProject(ctx: Context, id: string): Promise<Project> {
  if (!isAdmin(ctx) && !(await projectIdsOf(ctx, ctx.caller.userId)).includes(id)) throw notFound('project', id)
  return (await projects.require(ctx, id)).data
}

/** Every project for an admin; for anyone else, those in which they have a role. A name only narrows the read. */
export async function* listProjects(ctx: Context, name?: string): AsyncGenerator<Project> {
  if (!isAdmin(ctx)) return yield* await projectsOf(ctx, ctx.caller.userId)
  const rows = name === undefined ? projects.all(ctx) : [await lookUp(ctx, projects, { name })]
  for await (const row of rows) if (row) yield row.data
}

/** The projects in which a user has a role. */
export async function projectsOf(ctx: Context, userId: string): Promise<Project[]> {
  if (userId !== ctx.caller.userId) {
    requireRole(ctx, 'admin', "Listing another user's projects")
    await users.require(ctx, userId)
  }
  return (await projects.getMany(ctx, await projectIdsOf(ctx, userId))).map((row) => row.data)
}

async function projectIdsOf(ctx: Context, userId: string): Promise<string[]> {
  const assignments = (await users.get(ctx, userId))?.data.assignments ?? []
  return [...new Set(assignments.map((held) => held.projectId))].sort()
}

export async function updateProject(ctx: Context, id: string, change: ProjectChange): Promise<Project> {
  requireRole(ctx, 'admin', 'Changing a project')
  const project = await transact(ctx, async (tx) => {
    const row = await projects.require(ctx, id)
    if (row.data.enabled && change.enabled === false) await keepAnAdmin(tx, { projectId: id })
    return projects.update(tx, row, patched(row.data, change)).data
  })
  forgetSessions(ctx)
  return project
}

/** As in Keystone, the project's networks and shares stay, for an admin to delete. */
export async function deleteProject(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a project')
  await deleteAndCleanUp(ctx, 'project', id, async (tx) => {
    const row = await projects.require(ctx, id)
    await keepAnAdmin(tx, { projectId: id })
    projects.remove(tx, row)
  })
}
