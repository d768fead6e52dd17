import { type Getter, render } from '../../contract/manila/fields.ts'
import type { Filters } from '../../contract/manila/filters.ts'
import { within } from '../../contract/manila/microversions.ts'
import { type Listing, NOT_FILTERS } from '../../contract/manila/route.ts'
import { parseNamed } from '../../contract/manila/values.ts'
import { queryInteger } from '../../contract/values.ts'
import { refusal } from '../../core/platform/errors.ts'
import { compareText, filtered, type Order, type Source, sizeInAnswer, sortPage } from '../http/page.ts'
import type { Asked } from './dialect.ts'
import { queryFlag } from './input.ts'

interface Listed {
  readonly id: string
  readonly createdAt: number
}

/** All that a list may hold. A function reads it anew each time. */
export type Items<T> = readonly T[] | (() => AsyncIterable<T>)

/** Lambda answers with at most 6 MB, in which the body is itself a JSON string. */
export const PAGE_BYTES = 5_000_000

const COUNT = queryInteger(0, Number.MAX_SAFE_INTEGER)

/** How many items one reading of the source passes over for an `offset`. */
const SKIPPED_AT_ONCE = 20_000

type SortKey = readonly [value: unknown, id: string]

/**
 * Filters, sorts and pages `source`, and shows the page with the fields of `shown`. The default order, newest first,
 * is not the order of the store, so all of the source is read; its index is what keeps that small. Only the page is
 * kept, so a marker and an offset are each found by a reading of their own.
 */
export async function list<T extends Listed>(call: Asked, listing: Listing<T>, source: Items<T>): Promise<object> {
  const { key, alias, shown = listing.fields } = listing
  const limit = parseNamed('limit', COUNT, call.query.limit ?? '0') || undefined
  const offset = parseNamed('offset', COUNT, call.query.offset ?? '0')
  const counted = within(call.version, { since: '2.42' }) && queryFlag(call.query, 'with_count')
  const passes = matcher(call, listing.filters, listing.strict?.(call))
  const order = orderOf(call, listing)
  const idOf = (item: T): string => String(listing.fields.id?.(item, call))
  let count = 0
  async function* matches(): AsyncGenerator<T> {
    count = 0
    for await (const item of filtered(typeof source === 'function' ? source() : source, passes)) {
      count++
      yield item
    }
  }
  const { marker } = call.query
  const start = marker ? order.keyOf(await findMarked(matches(), idOf, marker)) : undefined
  const after = await skip(matches, { ...order, after: start }, offset)
  const { items, more } = await sortPage(
    matches(),
    { ...order, after },
    {
      render: (item) => ({ id: idOf(item), body: render(call, shown, item) }),
      limit,
      bytes: { most: alias ? PAGE_BYTES / 2 : PAGE_BYTES, of: ({ body }) => sizeInAnswer(JSON.stringify(body)) },
    },
  )
  const page = items.map(({ body }) => body)
  const last = more && items.at(-1)
  return {
    [key]: page,
    ...(alias && { [alias]: page }),
    ...(counted && { count }),
    ...(last && { [`${key}_links`]: [{ rel: 'next', href: nextUrl(call, last.id) }] }),
  }
}

/** Whether an item passes every filter of the query. */
export function matcher<T>(call: Asked, filters: Filters<T>, strict = false): (item: T) => boolean {
  const tests = Object.entries(call.query).flatMap(([name, text]) => {
    if (Object.hasOwn(filters, name)) return filters[name]?.(text, call) ?? []
    return strict && !NOT_FILTERS.includes(name) ? (): boolean => false : []
  })
  return (item) => tests.every((test) => test(item))
}

function orderOf<T extends Listed>(call: Asked, { fields, sortKeys }: Listing<T>): Order<T, SortKey> {
  const { sort_key: name = 'created_at', sort_dir: direction = 'desc' } = call.query
  const keys = new Map<string, Getter<T>>(
    Object.entries({ ...fields, ...sortKeys, created_at: (item: T) => item.createdAt }),
  )
  const key = keys.get(name)
  if (!key) throw refusal('invalid', `Cannot sort by ${name}. Use one of: ${[...keys.keys()].join(', ')}.`)
  if (!/^(asc|desc)$/i.test(direction)) throw refusal('invalid', `sort_dir must be asc or desc, not ${direction}.`)
  const sign = direction.toLowerCase() === 'asc' ? 1 : -1
  return {
    keyOf: (item) => [key(item, call), item.id],
    compare: (a, b) => sign * (compare(a[0], b[0]) || compareText(a[1], b[1])),
  }
}

function compare(a: unknown, b: unknown): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compareText(String(a ?? ''), String(b ?? ''))
}

async function findMarked<T>(items: Source<T>, idOf: (item: T) => string, marker: string): Promise<T> {
  for await (const item of items) if (idOf(item) === marker) return item
  throw refusal('invalid', `Marker ${marker} is not in this list. List again from the start.`)
}

/** The key that is `offset` items beyond the start of `order`, or the last one. */
async function skip<T>(read: () => Source<T>, order: Order<T, SortKey>, offset: number): Promise<SortKey | undefined> {
  let { after } = order
  for (let left = offset; left > 0; left -= SKIPPED_AT_ONCE) {
    const shape = { render: order.keyOf, limit: Math.min(left, SKIPPED_AT_ONCE) }
    const { items, more } = await sortPage(read(), { ...order, after }, shape)
    after = items.at(-1) ?? after
    if (!more) break
  }
  return after
}

function nextUrl({ baseUrl, path, query: { offset: _spent, ...query } }: Asked, marker: string): string {
  return `${baseUrl}${path}?${new URLSearchParams({ ...query, marker })}`
}
