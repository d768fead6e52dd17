import { isAdmin, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import { byAny } from '../platform/store/lookup.ts'
import { inBatches, KEYS_PER_CALL } from '../platform/store/read.ts'
import type { Resource } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'
import type { Named } from './model.ts'
import { type Usage, withUsage } from './usage.ts'

export interface Scope {
  /** Without one, an admin's list covers every project. Anyone else gets their own, whatever they name. */
  readonly projectId?: string
  /** Like the other filters of a list, it only narrows what is read: the caller filters the result again. */
  readonly name?: string
}

/** The filters of a list that an index can serve, the most selective first. */
export type Narrowing<I> = readonly (readonly [index: I, value: string | undefined])[]

/** The resources of the scope's project, in order of id. `publicIndex` adds those that other projects made public. */
export async function* inScope<T extends Named & { readonly shared?: boolean }, I extends string>(
  ctx: Context,
  collection: Collection<T, I | 'project' | 'name'>,
  scope: Scope,
  walk: Walk,
  { narrowing = [], publicIndex }: { narrowing?: Narrowing<NoInfer<I>>; publicIndex?: NoInfer<I> } = {},
): AsyncGenerator<T> {
  requireRole(ctx, 'reader', 'Listing')
  const projectId = isAdmin(ctx) ? scope.projectId : ctx.caller.projectId
  const published = publicIndex ? [[publicIndex, 'true'] as const] : []
  const rows =
    narrowed(ctx, collection, [['name', scope.name], ...narrowing], walk) ??
    (projectId === undefined
      ? collection.all(ctx, walk)
      : byAny(ctx, collection, [['project', projectId], ...published], walk))
  for await (const { data } of rows) {
    if (data.projectId === (projectId ?? data.projectId) || (publicIndex && data.shared)) yield data
  }
}

/** Reads through the first index for which a value is given, if there is one. */
export function narrowed<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  narrowing: Narrowing<NoInfer<I>>,
  walk: Walk,
): AsyncGenerator<Row<T>> | undefined {
  const [index, value] = narrowing.find(([, given]) => given) ?? []
  return index && value ? collection.by(ctx, index, value, walk) : undefined
}

/** Each resource as `view` shows it with its counts, which are read in batches. */
export async function* viewsWithUsage<T extends Named, View>(
  ctx: Context,
  items: AsyncIterable<T>,
  view: (item: T, usage: Usage) => View,
): AsyncGenerator<View> {
  for await (const batch of inBatches(items, KEYS_PER_CALL)) {
    yield* (await withUsage(ctx, batch)).map((pair) => view(...pair))
  }
}
