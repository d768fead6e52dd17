import { toJson } from '../../contract/json.ts'

/** Lambda answers with at most 6 MiB. This leaves room for the same items as XML, which takes up to three times more. */
const PAGE_BYTES = 2_000_000

export interface Page<T> {
  readonly items: T[]
  /** What to pass as `after` for the rest, if there is any. */
  readonly next: string | null
}

/** The first items that fit in `budget` bytes once Lambda has made the body a JSON string, and at least one. */
export function fitting<T>(items: readonly T[], budget = PAGE_BYTES): T[] {
  let bytes = 0
  const over = items.findIndex((item) => {
    bytes += Buffer.byteLength(JSON.stringify(toJson(item)))
    return bytes > budget
  })
  return over < 0 ? [...items] : items.slice(0, Math.max(over, 1))
}

/** A page of rendered items in order of id, ended early if one answer could not hold it. */
export function fitted<T extends { readonly id: string }>(items: readonly T[], next: string | null): Page<T> {
  const kept = fitting(items)
  return { items: kept, next: kept.length < items.length ? (kept.at(-1)?.id ?? null) : next }
}
