import { toJson } from '../../contract/json.ts'
import { badRequest } from '../../contract/neutron/error.ts'
import { readFlag, readInteger } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import type { Walk } from '../../core/platform/store/shards.ts'
import { sendable } from '../http/answer-size.ts'
import { type Filled, fillPage, filtered, type PageShape, type Source, sizeInAnswer, sortPage } from '../http/page.ts'
import { matcher } from './filters.ts'
import { type Presentable, presenter } from './presenter.ts'
import { orderOf, sortKeys } from './sorting.ts'

/** How something is read. */
export interface Reading<T> extends Pick<Presentable<T>, 'load'> {
  /** Its `id`, unless this says otherwise. */
  idOf?(item: T): string
  /** In order of id. It may use the query to read less (see `narrowing`); every filter is applied afterwards. */
  list(ctx: Context, query: URLSearchParams, walk: Walk): Source<T> | Promise<Source<T>>
  /** Says that `list` ignores the walk, and gives all of its items in an order of its own. */
  readonly unordered?: true
  /** Refuses an id that the caller cannot see. The query is for the few resources whose filters change what is shown. */
  get(ctx: Context, id: string, query?: URLSearchParams): Promise<T>
}

export interface Listable<T> extends Reading<T>, Presentable<T> {
  /** The plural, as it is written in bodies. */
  readonly collection: string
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

/** A list with all that its query can ask for: filters, order, paging and fields. */
export async function answerList<T>({ ctx, url }: { ctx: Context; url(): URL }, type: Listable<T>): Promise<Response> {
  return new Response(sendable(await listPage(ctx, type, url())), { headers: { 'Content-Type': 'application/json' } })
}

/** The JSON text of the page that a URL asks for. */
export async function listPage<T>(ctx: Context, type: Listable<T>, url: URL, budget = PAGE_BYTES): Promise<string> {
  const query = url.searchParams
  requireFewValues(query)
  const paging = readPaging(query)
  const present = presenter(ctx, type, wantedFields(query))
  const { items: page, more } = await findPage(ctx, type, query, paging, {
    render: async (item) => ({
      id: type.idOf?.(item) ?? (item as { id: string }).id,
      json: toJson(await present(item)),
    }),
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
  const matching = async (walk: Walk): Promise<AsyncIterable<T>> => filtered(await type.list(ctx, query, walk), matches)
  if (keys[0]?.name === 'id' && !type.unordered) {
    // A filter may pass over most of what is read, so short pages are not read in short steps.
    const pageSize = Number.isFinite(limit) ? Math.min(Math.max(limit + 1, 50), LARGEST_READ) : undefined
    return fillPage(await matching({ after: marker, reverse: keys[0].descending, pageSize }), shape, RENDERED_AT_ONCE)
  }
  const order = orderOf(type.fields, keys)
  return sortPage(await matching({}), { ...order, after: start === undefined ? undefined : order.keyOf(start) }, shape)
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
