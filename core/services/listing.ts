import { isAdmin, type Owned, owns, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import type { Resource } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'

/** One project's resources in order of id. Without a project: the caller's own, or for an admin everyone's. */
export async function* listOwned<T extends Resource & Owned>(
  ctx: Context,
  collection: Pick<Collection<T, 'project'>, 'all' | 'by'>,
  projectId?: string,
  walk?: Walk,
): AsyncGenerator<T> {
  requireRole(ctx, 'reader', 'Listing')
  const project = projectId ?? (isAdmin(ctx) ? undefined : ctx.caller.projectId)
  if (project !== undefined && !owns(ctx, { projectId: project })) return
  const rows = project === undefined ? collection.all(ctx, walk) : collection.by(ctx, 'project', project, walk)
  for await (const row of rows) yield row.data
}
