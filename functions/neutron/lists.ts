import { toJson } from '../../contract/json.ts'
import { readFlag, readInteger } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import type { Walk } from '../../core/platform/store/shards.ts'
import { type Filled, fillPage, filtered, type PageShape, sizeInAnswer, sortPage } from '../http/page.ts'
import { badRequest } from './errors.ts'
import { type Fields, presenter } from './fields.ts'
import { matcher } from './filters.ts'
import { orderOf, sortKeys } from './sorting.ts'

/** What it takes to list something. */
export interface Listable<T> {
  /** The plural, as it is written in bodies. */
  readonly collection: string
  readonly fields: Fields<T>
  idOf(item: T): string
  /** In order of id. It may use the query to read less (see `narrowing`); every filter is applied afterwards. */
  list(ctx: Context, query: URLSearchParams, walk: Walk): AsyncIterable<T>
  /** Says that `list` ignores the walk, and gives all of its items in an order of its own. */
  readonly unordered?: true
  /** Refuses an id that the caller cannot see. */
  get(ctx: Context, id: string): Promise<T>
}

/** Lambda answers with at most 6 MiB, counted once the body is a JSON string. The rest is for headers and links. */
export const PAGE_BYTES = 6_000_000

const RENDERED_AT_ONCE = 128
const LARGEST_READ = 1000
/** The shortest that names a resource, `id=x&`, fits this often in the 10,240 bytes that API Gateway takes. */
const MOST_VALUES = 2048

interface Paging {
  /** Infinity if the query has none. */
  readonly limit: number
  readonly marker?: string
  readonly backwards: boolean
}

/** The JSON text of the page that a URL asks for. */
export async function listPage<T>(ctx: Context, type: Listable<T>, url: URL, budget = PAGE_BYTES): Promise<string> {
  const query = url.searchParams
  requireFewValues(query)
  const paging = readPaging(query)
  const present = presenter(ctx, type.fields, wantedFields(query))
  const { items: page, more } = await findPage(ctx, type, query, paging, {
    render: async (item) => ({ id: type.idOf(item), json: toJson(await present(item)) }),
    limit: paging.limit,
    bytes: { most: budget, of: ({ json }) => sizeInAnswer(json) },
  })
  if (paging.backwards) page.reverse()

  const items = `"${type.collection}":[${page.map((entry) => entry.json).join()}]`
  if (paging.limit === Number.POSITIVE_INFINITY && !more) return `{${items}}`
  const limit = Number.isFinite(paging.limit) ? paging.limit : page.length
  const full = more || page.length === limit
  const links = [
    ...(full || paging.backwards ? [{ rel: 'next', href: pageUrl(url, limit, page.at(-1)?.id) }] : []),
    ...(full || !paging.backwards ? [{ rel: 'previous', href: pageUrl(url, limit, page[0]?.id, true) }] : []),
  ]
  return `{${items},"${type.collection}_links":${JSON.stringify(links)}}`
}

export function wantedFields(query: URLSearchParams): string[] {
  return query.getAll('fields').filter((name) => name !== '')
}

/** For a short list that is read whole: puts it in the order that {@link Listable.list} promises. */
export async function* walkOver<T extends { readonly id: string }>(
  items: readonly T[] | Promise<readonly T[]>,
  { after, reverse }: Walk,
): AsyncGenerator<T> {
  const before = (a: string, b: string): boolean => (reverse ? a > b : a < b)
  const rest = (await items).filter(({ id }) => after === undefined || before(after, id))
  yield* rest.sort((a, b) => (before(a.id, b.id) ? -1 : 1))
}

function requireFewValues(query: URLSearchParams): void {
  const { size } = new Set([...query].map((pair) => pair.join('=')))
  if (size <= MOST_VALUES) return
  throw badRequest(`The query has ${size} values, and may have ${MOST_VALUES}. Split it into several requests.`)
}

function readPaging(query: URLSearchParams): Paging {
  const limit = readInteger(query.get('limit') ?? 0)
  if (limit === undefined || limit < 0) {
    throw badRequest(`limit must be a whole number, 0 or greater, not '${query.get('limit')}'.`, 'BadRequest')
  }
  if (limit === 0) return { limit: Number.POSITIVE_INFINITY, backwards: false }
  return { limit, marker: query.get('marker') || undefined, backwards: readFlag(query.get('page_reverse')) ?? false }
}

/** The matching items beyond the marker, nearest first. In order of id they are read only as far as they are wanted. */
async function findPage<T, Shown>(
  ctx: Context,
  type: Listable<T>,
  query: URLSearchParams,
  { limit, marker, backwards }: Paging,
  shape: PageShape<T, Shown>,
): Promise<Filled<Shown>> {
  const matches = matcher(type.fields, query)
  const keys = sortKeys(type.fields, query).map((key) => ({ ...key, descending: key.descending !== backwards }))
  const start = marker === undefined ? undefined : await type.get(ctx, marker)
  const matching = (walk: Walk): AsyncIterable<T> => filtered(type.list(ctx, query, walk), matches)
  if (keys[0]?.name === 'id' && !type.unordered) {
    // A filter may pass over most of what is read, so short pages are not read in short steps.
    const pageSize = Number.isFinite(limit) ? Math.min(Math.max(limit + 1, 50), LARGEST_READ) : undefined
    return fillPage(matching({ after: marker, reverse: keys[0].descending, pageSize }), shape, RENDERED_AT_ONCE)
  }
  const order = orderOf(type.fields, keys)
  return sortPage(matching({}), { ...order, after: start === undefined ? undefined : order.keyOf(start) }, shape)
}

function pageUrl(url: URL, limit: number, marker: string | undefined, backwards = false): string {
  const link = new URL(url)
  link.searchParams.set('limit', String(limit))
  link.searchParams.delete('marker')
  link.searchParams.delete('page_reverse')
  if (marker !== undefined) link.searchParams.set('marker', marker)
  if (backwards) link.searchParams.set('page_reverse', 'True')
  return link.href
}
