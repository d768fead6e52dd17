import { canSee, isAdmin } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { grantedEntries } from '../../platform/rbac/grants.ts'
import type { ObjectType } from '../../platform/rbac/model.ts'
import type { Shareable } from '../../platform/rbac/shareable.ts'
import type { Collection } from '../../platform/store/collection.ts'
import { byAny, type Entries, narrowest, type Wanted } from '../../platform/store/lookup.ts'
import type { Walk } from '../../platform/store/shards.ts'

export type OwnedFilter = Partial<Record<'id' | 'name' | 'projectId', Wanted>>

/** The pools or scopes that the caller can see, in order of id. A filter only narrows the read: the answer may be wider. */
export async function* listVisible<T extends Shareable, I extends string>(
  ctx: Context,
  type: ObjectType,
  collection: Collection<T, I | 'project' | 'name' | 'shared'>,
  { id, name, projectId }: OwnedFilter,
  walk: Walk,
): AsyncGenerator<T> {
  const filters = [
    ['id', id],
    ['name', name],
    ['project', projectId],
  ] as const
  const visible = async (): Promise<Entries<'project' | 'shared'>> => [
    ['project', ctx.caller.projectId],
    ['shared', 'true'],
    ...(await grantedEntries(ctx, type)),
  ]
  const rows =
    narrowest(ctx, collection, filters, walk, isAdmin(ctx) ? undefined : visible) ??
    (isAdmin(ctx) ? collection.all(ctx, walk) : byAny(ctx, collection, await visible(), walk))
  for await (const { data } of rows) if (canSee(ctx, data)) yield data
}
