import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import type { Resource } from '../platform/store/resource.ts'
import { transactGetRow } from '../platform/store/transactional-read.ts'

/**
 * Reads a resource that another refers to, for a transaction that would skip it if it were missing. Both were written
 * by one transaction, which a plain read may see half applied; this read waits for it.
 */
export function getReferenced<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  id: string,
): Promise<Row<T> | undefined> {
  return transactGetRow(ctx, collection.key(id))
}
