import { refusal } from '../../core/platform/errors.ts'
import { type Field, type Fields, render } from './fields.ts'
import type { Filters } from './filters.ts'
import { queryCount, queryFlag } from './input.ts'
import { within } from './microversions.ts'
import type { Call } from './route.ts'

interface Listed {
  readonly id: string
  readonly createdAt: number
}

/** How one kind of resource is listed. */
export interface Listing<T> {
  /** The key of the list in the answer. */
  readonly key: string
  /** Each can also be a `sort_key`. */
  readonly fields: Fields<T>
  readonly filters: Filters<T>
  /** Sort keys besides the fields. */
  readonly sortKeys?: Fields<T>
  /** Whether a parameter that is no filter matches nothing, instead of being ignored. */
  readonly strict?: (call: Call) => boolean
  /** A second key under which old clients read the list. */
  readonly alias?: string
}

/** Lambda answers with at most 6 MB, in which the body is itself a JSON string. */
export const PAGE_BYTES = 5_000_000

const NOT_FILTERS = ['limit', 'offset', 'marker', 'sort_key', 'sort_dir', 'with_count', 'all_tenants']

/**
 * Filters, sorts and pages `source`, and shows the page with the fields of `shown`. The default order, newest first,
 * is not the order of the store, so all of the source is read; its index is what keeps that small.
 */
export async function list<T extends Listed>(
  call: Call,
  listing: Listing<T>,
  source: AsyncIterable<T> | Iterable<T>,
  shown: Fields<T> = listing.fields,
): Promise<object> {
  const { key, alias } = listing
  const limit = queryCount(call.query, 'limit') || Number.POSITIVE_INFINITY
  const offset = queryCount(call.query, 'offset')
  const counted = within(call.version, { since: '2.42' }) && queryFlag(call.query, 'with_count')
  const passes = matcher(call, listing)
  const order = comparer(call, listing)
  const idOf = (item: T): string => String(listing.fields.id?.(item, call))
  const matches: T[] = []
  for await (const item of source) if (passes(item)) matches.push(item)
  matches.sort(order)
  const rest = matches.slice(afterMarker(call, matches.map(idOf)) + offset)
  const page = fill(rest.slice(0, limit), (item) => render(call, shown, item), alias ? PAGE_BYTES / 2 : PAGE_BYTES)
  const last = rest.length > page.length ? rest[page.length - 1] : undefined
  return {
    [key]: page,
    ...(alias && { [alias]: page }),
    ...(counted && { count: matches.length }),
    ...(last && { [`${key}_links`]: [{ rel: 'next', href: nextUrl(call, idOf(last)) }] }),
  }
}

/** Whether an item passes every filter of the query. */
export function matcher<T>(
  call: Call,
  { filters, strict }: Pick<Listing<T>, 'filters' | 'strict'>,
): (item: T) => boolean {
  const tests = Object.entries(call.query).flatMap(([name, text]) => {
    if (Object.hasOwn(filters, name)) return filters[name]?.(text, call) ?? []
    return strict?.(call) && !NOT_FILTERS.includes(name) ? (): boolean => false : []
  })
  return (item) => tests.every((test) => test(item))
}

function comparer<T extends Listed>(call: Call, { fields, sortKeys }: Listing<T>): (a: T, b: T) => number {
  const { sort_key: name = 'created_at', sort_dir: direction = 'desc' } = call.query
  const keys = new Map<string, Field<T>>(
    Object.entries({ ...fields, ...sortKeys, created_at: (item: T) => item.createdAt }),
  )
  const key = keys.get(name)
  if (!key) throw refusal('invalid', `Cannot sort by ${name}. Use one of: ${[...keys.keys()].join(', ')}.`)
  if (!/^(asc|desc)$/i.test(direction)) throw refusal('invalid', `sort_dir must be asc or desc, not ${direction}.`)
  const sign = direction.toLowerCase() === 'asc' ? 1 : -1
  return (a, b) => sign * (compare(key(a, call), key(b, call)) || compare(a.id, b.id))
}

function compare(a: unknown, b: unknown): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b
  const [left, right] = [String(a ?? ''), String(b ?? '')]
  return Number(left > right) - Number(left < right)
}

function afterMarker({ query: { marker } }: Call, ids: readonly string[]): number {
  if (!marker) return 0
  const position = ids.indexOf(marker)
  if (position < 0) throw refusal('invalid', `Marker ${marker} is not in this list. List again from the start.`)
  return position + 1
}

/** Shows items until the budget is spent, and at least one. */
function fill<T>(items: readonly T[], show: (item: T) => object, budget: number): object[] {
  const page: object[] = []
  let bytes = 0
  for (const item of items) {
    const shown = show(item)
    bytes += Buffer.byteLength(JSON.stringify(JSON.stringify(shown)))
    if (bytes > budget && page.length > 0) break
    page.push(shown)
  }
  return page
}

function nextUrl({ baseUrl, path, query: { offset: _spent, ...query } }: Call, marker: string): string {
  return `${baseUrl}${path}?${new URLSearchParams({ ...query, marker })}`
}
