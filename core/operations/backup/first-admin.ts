import { projects, users } from '../../identity/model.ts'
import { configRecords } from '../../platform/config/record.ts'
import type { Context } from '../../platform/context.ts'
import type { Key } from '../../platform/store/item.ts'
import { everyCollection } from '../check/check.ts'

/** Describes one resource that a new deployment would not have, if there is any. */
export async function findExtraResource(ctx: Context): Promise<string | undefined> {
  const own = new Map([
    [users.kind, ctx.caller.userId],
    [projects.kind, ctx.caller.projectId],
  ])
  for (const collection of everyCollection()) {
    // A new deployment may have been given a configuration, which a restore replaces.
    if (collection.internal || collection.kind === configRecords.kind) continue
    for await (const { data } of collection.all(ctx, { staged: true, pageSize: 2 })) {
      if (data.id !== own.get(collection.kind)) return `${collection.kind.replaceAll('_', ' ')} ${data.id}`
    }
  }
  return undefined
}

/** The rows that the only user of a deployment needs in order to log in. */
export async function adminKeys(ctx: Context, userId: string): Promise<Key[]> {
  const user = (await users.require(ctx, userId)).data
  const project = (await projects.require(ctx, ctx.caller.projectId)).data
  const pointers = [...users.indexKeys(user), ...projects.indexKeys(project)]
  return [users.key(user.id), projects.key(project.id), ...pointers.map(({ key }) => key)]
}
