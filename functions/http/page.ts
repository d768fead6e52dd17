import pMap from 'p-map'
import { FAN_OUT } from '../../core/platform/store/read.ts'

/** The bytes that a piece of JSON takes once Lambda has made the body a JSON string. */
export function sizeInAnswer(json: string): number {
  return Buffer.byteLength(JSON.stringify(json))
}

export type Source<T> = AsyncIterable<T> | Iterable<T>

/** How items are shown, and where a page of them ends. It has at least one item, however large. */
export interface PageShape<T, Shown> {
  render(item: T): Shown | Promise<Shown>
  readonly limit?: number
  readonly bytes?: { readonly most: number; of(shown: Shown): number }
}

export interface Filled<Shown> {
  readonly items: Shown[]
  /** Whether the source has items beyond the page. */
  readonly more: boolean
}

/** An order in which no two items tie. A key is what is kept of an item to place it, so it should be small. */
export interface Order<T, Key> {
  keyOf(item: T): Key
  compare(a: Key, b: Key): number
  /** The page starts beyond this key. */
  readonly after?: Key
}

/** The first page of a source that is in order. It renders `atOnce` items side by side, and reads no further ahead. */
export async function fillPage<T, Shown>(
  source: Source<T>,
  { render, limit = Number.POSITIVE_INFINITY, bytes }: PageShape<T, Shown>,
  atOnce = 1,
): Promise<Filled<Shown>> {
  const items: Shown[] = []
  const waiting: T[] = []
  let size = 0
  const waitingFit = async (): Promise<boolean> => {
    for (const shown of await pMap(waiting.splice(0), (item) => render(item), { concurrency: FAN_OUT })) {
      size += bytes?.of(shown) ?? 0
      if (bytes && size > bytes.most && items.length > 0) return false
      items.push(shown)
    }
    return true
  }
  for await (const item of source) {
    if (items.length >= limit) return { items, more: true }
    waiting.push(item)
    const due = waiting.length >= Math.min(atOnce, limit - items.length)
    if (due && !(await waitingFit())) return { items, more: true }
  }
  return { items, more: !(await waitingFit()) }
}

/** How many items are read between two sorts of the page. */
const SORT_EVERY = 500

/**
 * The first page of a source that is not in order. All of it is read, but only the best page so far is kept: as keys
 * and rendered items, which a size in bytes bounds even when there is no limit.
 */
export async function sortPage<T, Key, Shown>(
  source: Source<T>,
  { keyOf, compare, after }: Order<T, Key>,
  { render, limit, bytes }: PageShape<T, Shown>,
): Promise<Filled<Shown>> {
  type Unseen = { readonly key: Key; readonly item: T }
  type Kept = { readonly key: Key; readonly shown: Shown; readonly size: number }
  const keep = async (entry: Unseen | Kept): Promise<Kept> => {
    if ('shown' in entry) return entry
    const shown = await render(entry.item)
    return { key: entry.key, shown, size: bytes?.of(shown) ?? 0 }
  }
  let page: Kept[] = []
  const unseen: Unseen[] = []
  /** The least key that did not fit. Nothing beyond it belongs on the page, even if it is small enough. */
  let end: Key | undefined
  const sortIn = async (): Promise<void> => {
    const all = [...page, ...unseen.splice(0)].sort((a, b) => compare(a.key, b.key))
    const shape = { render: keep, limit, bytes: bytes && { most: bytes.most, of: ({ size }: Kept) => size } }
    page = (await fillPage(all, shape, FAN_OUT)).items
    end = all[page.length]?.key ?? end
  }
  for await (const item of source) {
    const key = keyOf(item)
    if ((after !== undefined && compare(key, after) <= 0) || (end !== undefined && compare(key, end) > 0)) continue
    // Sorting costs as much as the page is long, so a long page is sorted less often.
    if (unseen.push({ key, item }) >= Math.max(SORT_EVERY, page.length / 8)) await sortIn()
  }
  await sortIn()
  return { items: page.map(({ shown }) => shown), more: end !== undefined }
}

/** Text in the order of its code units. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b)
}

/** The items that pass a test, as they are read. */
export async function* filtered<T>(source: Source<T>, passes: (item: T) => boolean): AsyncGenerator<T> {
  for await (const item of source) if (passes(item)) yield item
}

/** What `change` makes of each item, as they are read. */
export async function* mapped<T, U>(source: Source<T>, change: (item: T) => U): AsyncGenerator<U> {
  for await (const item of source) yield change(item)
}
