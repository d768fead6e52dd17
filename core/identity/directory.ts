// Projects for other domains: Berth's own, and those of an outside Keystone.

import { isAdmin } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { notFound, refusal } from '../platform/errors.ts'
import type { Row } from '../platform/store/item.ts'
import { lookUp, type Project, projects } from './model.ts'
import { outsideKeystone } from './outside/keystone.ts'

/** Refuses an id that no project has. It checks no rights, and answers the row if the project is Berth's own. */
export async function requireProject(ctx: Context, id: string): Promise<Row<Project> | undefined> {
  const row = await projects.get(ctx, id)
  if (row || isCallersOutsideProject(ctx, id)) return row
  if (await (await outsideKeystone(ctx))?.ask((keystone) => keystone.project(id))) return undefined
  throw notFound('project', id)
}

function isCallersOutsideProject({ caller }: Context, id: string): boolean {
  return caller.outside === true && caller.projectId === id
}

/** The id of a project: any for an admin, and for others only their own. A name that several have is refused. */
export async function findProject(ctx: Context, idOrName: string): Promise<string | undefined> {
  const visible = (id: string): boolean => isAdmin(ctx) || id === ctx.caller.projectId
  if (isCallersOutsideProject(ctx, idOrName) || (await projects.get(ctx, idOrName))) {
    return visible(idOrName) ? idOrName : undefined
  }
  const found = new Map<string, string>()
  const own = (await lookUp(ctx, projects, { name: idOrName }))?.data
  if (own) found.set(own.id, "Berth's own")
  const outside = isAdmin(ctx) || ctx.caller.outside ? await outsideKeystone(ctx) : undefined
  await outside?.ask(async (keystone) => {
    const exact = await keystone.project(idOrName)
    for (const { id, domain_id } of exact ? [exact] : await keystone.projects(idOrName)) {
      found.set(id, `Keystone's, in domain ${domain_id}`)
    }
  })
  const matches = [...found].filter(([id]) => visible(id))
  if (matches.length < 2) return matches[0]?.[0]
  const choices = matches.map(([id, whose]) => `${id} (${whose})`).join(', ')
  throw refusal('conflict', `More than one project is called ${idOrName}. Give the id of one: ${choices}.`)
}
