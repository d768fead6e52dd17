import type { Context } from '../context.ts'
import type { Row } from './item.ts'
import { queryPages } from './read.ts'

/** How many partitions a set of rows is spread over. One takes about 500 transactional writes a second. */
export type Shards = 1 | 4 | 16

/** Where a walk in order of id starts, and how much it reads ahead. */
export interface Walk {
  /** Start beyond this id. */
  readonly after?: string
  readonly reverse?: boolean
  /** How many rows the reader expects to want. Without it, the start of every shard is read at once. */
  readonly pageSize?: number
}

/** Rows of a later shard that wait in memory for their turn. */
const READ_AHEAD = 100

/** Shards are ranges of the id's first digit, so reading them in turn yields rows in order of id. */
function shardOf(id: string, shards: Shards): number {
  return Math.floor(((Number.parseInt(id.charAt(0), 16) || 0) * shards) / 16)
}

/** The partition of `set` that holds the row for `id`. */
export function shardKey(set: string, shards: Shards, id: string): string {
  return `${set}#${shardOf(id, shards).toString(16)}`
}

/** The rows of a sharded set whose sort keys are ids, in their order. */
export async function* walkShards<T>(ctx: Context, set: string, shards: Shards, walk: Walk): AsyncGenerator<Row<T>[]> {
  const { after, reverse = false, pageSize } = walk
  const ascending = Array.from({ length: shards }, (_, shard) => shard)
  const order = reverse ? ascending.toReversed() : ascending
  const readers = order.slice(after ? order.indexOf(shardOf(after, shards)) : 0).map((shard, n) =>
    queryPages<T>(ctx, `${set}#${shard.toString(16)}`, {
      ...(n === 0 ? { after } : { firstPageSize: pageSize ?? READ_AHEAD }),
      reverse,
      pageSize,
    }),
  )
  const readAhead = pageSize ? [] : await Promise.all(readers.map((reader) => reader.next()))
  for (const [n, reader] of readers.entries()) {
    const first = readAhead[n]
    if (first && !first.done) yield first.value
    yield* reader
  }
}
