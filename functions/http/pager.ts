import { toJson } from '../../contract/json.ts'
import { compareText, fillPage, type PageShape, type Source, sizeInAnswer, sortPage } from './page.ts'

/** Half of what Lambda answers with. */
const PAGE_BYTES = 3_000_000

interface Paging<T, Shown, End> {
  render(item: T): Shown
  /** The `after` of a page that starts beyond this item. */
  cursorOf(item: T): string
  readonly limit?: number
  /** For a source in no order, which is then read whole and sorted by cursor. One in order starts after `after` itself. */
  readonly sort?: { readonly after?: string }
  /** The `next` of a page that reaches the end of the source. Unless it is given, that page has none. */
  readonly end?: End
  readonly maxBytes?: number
}

export function byId({ id }: { readonly id: string }): string {
  return id
}

/**
 * One page of a list that is paged by `after` and `next`, with its items under `name`. It holds as many as the limit
 * allows and one answer takes, and at least one.
 */
export async function takePage<Name extends string, T, Shown, End extends string | null | undefined = undefined>(
  name: Name,
  source: Source<T>,
  { render, cursorOf, limit, sort, end, maxBytes = PAGE_BYTES }: Paging<T, Shown, End>,
): Promise<Record<Name, Shown[]> & { next: string | NoInfer<End> }> {
  const shape: PageShape<T, { cursor: string; shown: Shown }> = {
    render: (item) => ({ cursor: cursorOf(item), shown: render(item) }),
    limit,
    bytes: { most: maxBytes, of: ({ shown }) => sizeInAnswer(toJson(shown)) },
  }
  const { items, more } = await (sort
    ? sortPage(source, { keyOf: cursorOf, compare: compareText, after: sort.after }, shape)
    : fillPage(source, shape))
  const list = { [name]: items.map(({ shown }) => shown) } as Record<Name, Shown[]>
  return { ...list, next: (more ? items.at(-1)?.cursor : end) as string | End }
}
