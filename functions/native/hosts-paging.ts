import * as v from 'valibot'
import { toJson } from '../../contract/json.ts'
import { queryInteger, text } from '../../contract/values.ts'
import { fillPage } from '../http/page.ts'

/** Leaves room below Lambda's 6 MB for the escaping that its envelope adds. */
export const PAGE_SIZE = { most: 3_000_000, of: (body: unknown): number => Buffer.byteLength(toJson(body)) }

export const PageQuery = v.strictObject({
  after: v.optional(v.pipe(text(), v.description('The `next` of the page before.'))),
  limit: v.optional(queryInteger(1, 100_000)),
})

export const next = v.optional(v.pipe(v.string(), v.description('Present if there is more. Send it as `after`.')))

export interface Page<T> {
  readonly items: T[]
  readonly next?: string
}

/** Renders as many items as the limit allows and one answer holds. Reading stops one item later. */
export async function takePage<T, Rendered>(
  source: AsyncIterable<T> | Iterable<T>,
  cursorOf: (item: T) => string,
  render: (item: T) => Rendered,
  limit = Number.POSITIVE_INFINITY,
): Promise<Page<Rendered>> {
  const { items, more } = await fillPage(source, {
    render: (item) => ({ cursor: cursorOf(item), body: render(item) }),
    limit,
    bytes: { ...PAGE_SIZE, of: ({ body }) => PAGE_SIZE.of(body) },
  })
  return { items: items.map(({ body }) => body), ...(more && { next: items.at(-1)?.cursor }) }
}
