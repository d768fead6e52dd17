import pMap from 'p-map'
import { toJson } from '../../contract/json.ts'
import { readFlag, readInteger } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import { collect, FAN_OUT } from '../../core/platform/store/read.ts'
import type { Walk } from '../../core/platform/store/shards.ts'
import { badRequest } from './errors.ts'
import { type Fields, presenter } from './fields.ts'
import { matcher } from './filters.ts'
import { comparer, sortKeys } from './sorting.ts'

/** What it takes to list something. */
export interface Listable<T> {
  /** The plural, as it is written in bodies. */
  readonly collection: string
  readonly fields: Fields<T>
  idOf(item: T): string
  /** In order of id. It may use the query to read less (see `narrowing`); every filter is applied afterwards. */
  list(ctx: Context, query: URLSearchParams, walk: Walk): AsyncIterable<T>
  /** Refuses an id that the caller cannot see. */
  get(ctx: Context, id: string): Promise<T>
}

/** Lambda answers with at most 6 MiB, counted once the body is a JSON string. The rest is for headers and links. */
export const PAGE_BYTES = 6_000_000

const RENDERED_AT_ONCE = 128
const LARGEST_READ = 1000

interface Paging {
  /** Infinity if the query has none. */
  readonly limit: number
  readonly marker?: string
  readonly backwards: boolean
}

/** The JSON text of the page that a URL asks for. */
export async function listPage<T>(ctx: Context, type: Listable<T>, url: URL, budget = PAGE_BYTES): Promise<string> {
  const query = url.searchParams
  const paging = readPaging(query)
  const present = presenter(ctx, type.fields, wantedFields(query))
  const page: { id: string; json: string }[] = []
  let bytes = 0

  filling: for await (const batch of batches(await candidates(ctx, type, query, paging), paging.limit)) {
    const render = async (item: T): Promise<(typeof page)[number]> => ({
      id: type.idOf(item),
      json: toJson(await present(item)),
    })
    for (const entry of await pMap(batch, render, { concurrency: FAN_OUT })) {
      bytes += Buffer.byteLength(JSON.stringify(entry.json))
      if (bytes > budget && page.length > 0) break filling
      page.push(entry)
    }
  }
  if (paging.backwards) page.reverse()

  const items = `"${type.collection}":[${page.map((entry) => entry.json).join()}]`
  const cut = bytes > budget
  if (paging.limit === Number.POSITIVE_INFINITY && !cut) return `{${items}}`
  const limit = Number.isFinite(paging.limit) ? paging.limit : page.length
  const full = cut || page.length === limit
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

function readPaging(query: URLSearchParams): Paging {
  const limit = readInteger(query.get('limit') ?? 0)
  if (limit === undefined || limit < 0) {
    throw badRequest(`limit must be a whole number, 0 or greater, not '${query.get('limit')}'.`, 'BadRequest')
  }
  if (limit === 0) return { limit: Number.POSITIVE_INFINITY, backwards: false }
  return { limit, marker: query.get('marker') || undefined, backwards: readFlag(query.get('page_reverse')) ?? false }
}

/** The matching items beyond the marker, nearest first. In order of id they are read only as far as they are wanted. */
async function candidates<T>(
  ctx: Context,
  type: Listable<T>,
  query: URLSearchParams,
  { limit, marker, backwards }: Paging,
): Promise<AsyncIterable<T> | T[]> {
  const matches = matcher(type.fields, query)
  const keys = sortKeys(type.fields, query).map((key) => ({ ...key, descending: key.descending !== backwards }))
  const start = marker === undefined ? undefined : await type.get(ctx, marker)
  async function* matching(walk: Walk): AsyncGenerator<T> {
    for await (const item of type.list(ctx, query, walk)) if (matches(item)) yield item
  }
  if (keys[0]?.name === 'id') {
    // A filter may pass over most of what is read, so short pages are not read in short steps.
    const pageSize = Number.isFinite(limit) ? Math.min(Math.max(limit, 50), LARGEST_READ) : undefined
    return matching({ after: marker, reverse: keys[0].descending, pageSize })
  }
  const compare = comparer(type.fields, keys)
  return (await collect(matching({}))).filter((item) => start === undefined || compare(start, item) < 0).sort(compare)
}

/** The first `limit` items, a few at a time. */
async function* batches<T>(items: AsyncIterable<T> | T[], limit: number): AsyncGenerator<T[]> {
  let batch: T[] = []
  let count = 0
  for await (const item of items) {
    batch.push(item)
    if (++count === limit) break
    if (batch.length < RENDERED_AT_ONCE) continue
    yield batch
    batch = []
  }
  yield batch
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
