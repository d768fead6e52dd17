import type { Context } from '../context.ts'
import type { Key, Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { transact } from '../store/transaction.ts'

// Where no Lambda is subscribed to a table's stream, the servers that share the table elect one of them to read it.
// A reader that has lost the lease may still finish a batch, which repeats events and does no other harm.

export const BOOKMARK_KEY: Key = { pk: 'stream', sk: 'bookmark' }

/** Another server takes over this long after the reader was last heard from. */
export const READER_LEASE_MS = 15_000

/** For each shard that was begun: the sequence number of the last record handled, or true once it is finished. */
export type Positions = Record<string, string | true>

export interface Bookmark {
  readonly reader: string
  readonly until: number
  readonly positions: Positions
}

/** Takes or renews the lease, unless another reader has it. */
export function takeBookmark(ctx: Context, reader: string): Promise<Row<Bookmark> | undefined> {
  return transact(ctx, async (tx) => {
    const row = await getRow<Bookmark>(ctx, BOOKMARK_KEY)
    const now = ctx.clock.now()
    if (row && row.data.reader !== reader && now < row.data.until) return undefined
    return tx.save(BOOKMARK_KEY, row, { reader, until: now + READER_LEASE_MS, positions: row?.data.positions ?? {} })
  })
}

/** Stores how far a reader has come and until when it goes on. Returns nothing if another has taken over. */
export function moveBookmark(ctx: Context, bookmark: Bookmark): Promise<Row<Bookmark> | undefined> {
  return transact(ctx, async (tx) => {
    const row = await getRow<Bookmark>(ctx, BOOKMARK_KEY)
    return row?.data.reader === bookmark.reader ? tx.replace(row, bookmark) : undefined
  })
}
