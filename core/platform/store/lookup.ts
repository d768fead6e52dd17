import type { Context } from '../context.ts'
import type { Collection } from './collection.ts'
import type { Row } from './item.ts'
import type { Resource } from './resource.ts'
import type { Walk } from './shards.ts'

/** Values to look for, any of which will do. `undefined` means that the caller did not ask. */
export type Wanted = readonly string[] | undefined

/** Whether an index can answer. It has no rows for the empty value. */
export function indexable(values: Wanted): values is readonly string[] {
  return values !== undefined && !values.includes('')
}

/** The resources with these ids, in the order of a walk. */
export async function* byIds<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  ids: readonly string[],
  { after, reverse }: Walk,
): AsyncGenerator<Row<T>> {
  const wanted = [...new Set(ids)].filter((id) => !after || (reverse ? id < after : id > after)).sort()
  yield* await collection.getMany(ctx, reverse ? wanted.reverse() : wanted)
}

/** The resources listed under any of these index values, each once, in the order of a walk. */
export async function* byAny<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  entries: readonly (readonly [index: I, value: string])[],
  walk: Walk,
): AsyncGenerator<Row<T>> {
  const sources = entries.map(([index, value]) => collection.by(ctx, index, value, walk))
  const advance = async (n: number): Promise<Row<T> | undefined> => (await sources[n]?.next())?.value
  const heads = await Promise.all(sources.map((_, n) => advance(n)))
  const precedes = (a: Row<T>, b: Row<T>): boolean => (walk.reverse ? a.data.id > b.data.id : a.data.id < b.data.id)
  for (;;) {
    let next: Row<T> | undefined
    for (const head of heads) if (head && (!next || precedes(head, next))) next = head
    if (!next) return
    yield next
    for (const [n, head] of heads.entries()) if (head?.data.id === next.data.id) heads[n] = await advance(n)
  }
}

/**
 * Reads through the first filter that an index can answer, or answers `undefined` if there is none. List the filters
 * from the most telling to the least. The others are not applied.
 */
export function narrowest<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  filters: readonly (readonly [index: I | 'id', values: Wanted])[],
  walk: Walk,
): AsyncGenerator<Row<T>> | undefined {
  const [index, values] = filters.find(([, wanted]) => indexable(wanted)) ?? []
  if (!index || !values) return undefined
  if (index === 'id') return byIds(ctx, collection, values, walk)
  const entries = [...new Set(values)].map((value) => [index, value] as const)
  return byAny(ctx, collection, entries, walk)
}
