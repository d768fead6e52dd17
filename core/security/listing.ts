import { ownEntries } from '../network/topology/listing.ts'
import { isAdmin } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import { byAny, narrowest, type Wanted } from '../platform/store/lookup.ts'
import type { Resource } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'

export type OwnedFilter = Partial<Record<'id' | 'name' | 'projectId', Wanted>>

/** At least the groups of one kind that match the filter and that the caller can see, in order of id. */
export async function* visibleRows<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I | 'project' | 'name' | 'own_name'>,
  { id, name, projectId }: OwnedFilter,
  walk: Walk,
): AsyncGenerator<Row<T>> {
  if (isAdmin(ctx) || id) {
    const filters = [
      ['id', id],
      // Every project has a group called default.
      ['own_name', projectId?.length === 1 ? name?.map((each) => `${projectId[0]}:${each}`) : undefined],
      ['name', name],
      ['project', projectId],
    ] as const
    yield* narrowest(ctx, collection, filters, walk) ?? collection.all(ctx, walk)
  } else {
    yield* byAny(ctx, collection, ownEntries(ctx, name), walk, () => ownEntries(ctx, undefined))
  }
}
