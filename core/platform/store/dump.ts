import type { Context } from '../context.ts'
import { decodeData, decodeItem, type Item, type Key, type Row } from './item.ts'
import type { Dumped } from './model.ts'
import { getItems, scanItems } from './read.ts'

export interface DumpedPage {
  readonly rows: Dumped[]
  /** Where the next page starts, if there is one. */
  readonly next?: Key
}

/** Up to 1 MB of the table. Unlike other reads, it gets past an item whose data is not JSON. */
export async function dumpPage(ctx: Context, after?: Key): Promise<DumpedPage> {
  const { items, next } = await scanItems(ctx, after)
  return { rows: items.map(dump), next }
}

/** The rows at those keys, as far as they exist. */
export async function dumpRows(ctx: Context, keys: readonly Key[]): Promise<Dumped[]> {
  return (await getItems(ctx, keys)).map(dump)
}

function dump({ d, ...item }: Item): Dumped {
  const { pk, sk, stamp, counts, kind, actor, bulkId, expiresAt } = decodeItem(item)
  return {
    ...{ pk, sk, stamp, data: d?.S, kind, bulk: bulkId, expires: expiresAt },
    counts: Object.keys(counts).length > 0 ? counts : undefined,
    by: actor && [actor.userId, actor.projectId, actor.requestId],
  }
}

const NO_COUNTS = {}

/** Throws a SyntaxError if the data is not JSON. */
export function undump({ pk, sk, stamp = '', data, counts = NO_COUNTS, kind, by, bulk, expires }: Dumped): Row {
  return {
    pk,
    sk,
    stamp,
    data: decodeData({ pk }, data),
    counts,
    kind,
    actor: by && { userId: by[0], projectId: by[1], requestId: by[2] },
    bulkId: bulk,
    expiresAt: expires,
  }
}

/** Whether {@link undump} would succeed. */
export function isReadable(row: Dumped): boolean {
  try {
    undump(row)
    return true
  } catch {
    return false
  }
}
