import { decodeItem, type Item } from './items.ts'
import type { Edit, Range, Storage } from './storage.ts'

/** Items as readers see them: what is stored, except where a torn commit still shows what was there before. */
export class View {
  readonly #storage: Storage
  readonly #veiled = new Map<string, string | undefined>()

  constructor(storage: Storage) {
    this.#storage = storage
  }

  /** Keeps showing what is now stored under `id`, whatever is committed, until it is unveiled. */
  veil(id: string): void {
    this.#veiled.set(id, this.#storage.get(id))
  }

  unveil(id: string): void {
    this.#veiled.delete(id)
  }

  get(id: string): Item | undefined {
    return decodeItem(this.#veiled.has(id) ? this.#veiled.get(id) : this.#storage.get(id))
  }

  /** In the order of `ids`, and not all at one instant. */
  async getMany(ids: string[]): Promise<(Item | undefined)[]> {
    const veiled = new Map(this.#veiled)
    const stored = await this.#storage.getMany(ids)
    return ids.map((id) => decodeItem((veiled.has(id) ? veiled : stored).get(id)))
  }

  /** The stored items of a range in its order, a batch at a time. It may run past the range's limit. */
  async *read(range: Range): AsyncGenerator<Edit[]> {
    const direction = range.reverse ? -1 : 1
    const order = ([a]: Edit, [b]: Edit): number => (a === b ? 0 : a < b ? -direction : direction)
    let veiled: Edit[] = [...this.#veiled].filter(([id]) => id >= range.gte && id < range.lt).sort(order)
    const limit = (range.limit ?? Number.POSITIVE_INFINITY) + veiled.length
    for await (const entries of this.#storage.read({ ...range, limit })) {
      const last = entries.at(-1)
      const reached = veiled.filter((entry) => last && order(entry, last) <= 0)
      veiled = veiled.slice(reached.length)
      yield reached.length === 0
        ? entries
        : [...new Map<string, string | undefined>([...entries, ...reached])].sort(order)
    }
    yield veiled
  }
}
