import pMap from 'p-map'
import type { Context } from '../context.ts'
import { type Collection, type ListOptions, POINTERS_PER_READ } from './collection.ts'
import type { Row } from './item.ts'
import { chunks, FAN_OUT, inBatches } from './read.ts'
import type { Resource } from './resource.ts'
import type { Walk } from './shards.ts'

/** A lookup that needs more calls than this tries its {@link Scope} first. */
const LONG_LOOKUP = 32
/** Reading about this many resources takes as long as one call. */
export const ITEMS_PER_CALL = 8
/** The ids that one lookup reads ahead, over all of its values. */
const IDS_HELD = 20_000

/** Index values, under any of which a resource may be listed. `id` names a resource outright, and costs no call. */
export type Entries<I> = readonly (readonly [index: I | 'id', value: string])[]

/**
 * Broader index values, usually the caller's project, that cover every result of a lookup that the caller can see.
 * Undefined if finding them would read more than `budget` items.
 */
export type Scope<I> = (budget: number) => Entries<I> | undefined | Promise<Entries<I> | undefined>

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
  for (const batch of chunks(reverse ? wanted.reverse() : wanted, POINTERS_PER_READ)) {
    yield* await collection.getMany(ctx, batch)
  }
}

/**
 * The resources listed under any of these index values, each once, in the order of a walk. Every value costs calls, so
 * a long lookup reads through `scope` instead if that is the smaller.
 */
export async function* byAny<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  entries: Entries<I>,
  walk: ListOptions,
  scope?: Scope<I>,
): AsyncGenerator<Row<T>> {
  const calls = callsFor(collection, entries)
  const inScope = scope && calls > LONG_LOOKUP ? await idsInScope(ctx, collection, scope, calls, walk) : undefined
  const size = Math.min(walk.pageSize ?? POINTERS_PER_READ, POINTERS_PER_READ)
  const batches = inScope
    ? chunks(inScope, POINTERS_PER_READ)
    : inBatches(mergedIds(ctx, collection, entries, walk), size)
  const wanted = new Map<I | 'id', Set<string>>()
  for (const [index, value] of entries) wanted.set(index, (wanted.get(index) ?? new Set<string>()).add(value))
  const listed = ({ data }: Row<T>): boolean =>
    [...wanted].some(([index, values]) =>
      (index === 'id' ? [data.id] : collection.valuesIn(index, data)).some((value) => values.has(value)),
    )
  for await (const ids of batches) yield* (await collection.getMany(ctx, ids, walk)).filter(listed)
}

/**
 * Reads through the first filter that an index can answer, or returns `undefined` if there is none. List the filters
 * from the most selective to the least. The others may not be applied; by default the shortest of them is the `scope`.
 */
export function narrowest<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  filters: readonly (readonly [index: I | 'id', values: Wanted])[],
  walk: Walk,
  scope?: Scope<I>,
): AsyncGenerator<Row<T>> | undefined {
  const [first, ...others] = filters.flatMap(([index, values]) =>
    indexable(values) ? { index, values: [...new Set(values)] } : [],
  )
  if (!first) return undefined
  if (first.index === 'id') return byIds(ctx, collection, first.values, walk)
  const entriesOf = ({ index, values }: typeof first): Entries<I> => values.map((value) => [index as I, value])
  const shortest: Scope<I> = () =>
    others
      .filter(({ index }) => index !== 'id')
      .map(entriesOf)
      .sort((a, b) => callsFor(collection, a) - callsFor(collection, b))[0]
  return byAny(ctx, collection, entriesOf(first), walk, scope ?? shortest)
}

function callsFor<T extends Resource, I extends string>(collection: Collection<T, I>, entries: Entries<I>): number {
  return entries.reduce((sum, [index]) => sum + (index === 'id' ? 0 : collection.shardsOf(index)), 0)
}

/** All ids in a scope, or nothing if reading their resources would cost more than `calls`. */
async function idsInScope<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  scope: Scope<I>,
  calls: number,
  walk: Walk,
): Promise<string[] | undefined> {
  const budget = calls * ITEMS_PER_CALL
  const entries = await scope(budget)
  if (!entries || callsFor(collection, entries) > calls / 2) return undefined
  return within(budget, (pageSize) => mergedIds(ctx, collection, entries, { ...walk, pageSize }))
}

/** The ids under any of the entries, each once, in the order of a walk. At most {@link FAN_OUT} calls are in flight. */
async function* mergedIds<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  entries: Entries<I>,
  walk: Walk,
): AsyncGenerator<string> {
  // With a page size, each value's shards are read one after another.
  const share = Math.min(walk.pageSize ?? IDS_HELD, Math.ceil(IDS_HELD / entries.length))
  const pageSize = callsFor(collection, entries) > FAN_OUT ? share : walk.pageSize
  const start = async ([index, value]: Entries<I>[number]): Promise<{ id?: string; rest: AsyncGenerator<string> }> => {
    const rest = index === 'id' ? named(value, walk) : collection.idsBy(ctx, index, value, { ...walk, pageSize })
    return { id: (await rest.next()).value, rest }
  }
  const heads = (await pMap(entries, start, { concurrency: FAN_OUT })).filter(({ id }) => id)
  for (;;) {
    let next: string | undefined
    for (const { id } of heads) if (id && (!next || (walk.reverse ? id > next : id < next))) next = id
    if (!next) return
    yield next
    for (const head of heads) if (head.id === next) head.id = (await head.rest.next()).value
  }
}

async function* named(id: string, { after, reverse }: Walk): AsyncGenerator<string> {
  if (!after || (reverse ? id < after : id > after)) yield id
}

/** All of a list, or nothing if it is longer than the budget. */
export async function within<T>(
  budget: number,
  list: (pageSize?: number) => AsyncIterable<T>,
): Promise<T[] | undefined> {
  const items: T[] = []
  for await (const item of list(Number.isFinite(budget) ? budget + 1 : undefined)) {
    if (items.push(item) > budget) return undefined
  }
  return items
}
