import type { OwnedFilter } from '../network/pools/listing.ts'
import { ownEntries } from '../network/topology/listing.ts'
import { isAdmin } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { grantedEntries } from '../platform/rbac/grants.ts'
import type { ObjectType } from '../platform/rbac/model.ts'
import type { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import { byAny, type Entries, narrowest, type Wanted } from '../platform/store/lookup.ts'
import type { Resource } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'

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
    const granted = await grantedEntries(ctx, collection.kind as ObjectType)
    const visible = (names: Wanted): Entries<'project' | 'own_name'> => [...ownEntries(ctx, names), ...granted]
    yield* byAny(ctx, collection, visible(name), walk, () => visible(undefined))
  }
}
