import * as v from 'valibot'
import type { Context } from '../context.ts'
import { decodeData, decodeItem, type Key, type Row } from './item.ts'
import { scanItems } from './read.ts'

const text = (longest: number): v.GenericSchema<string> => v.pipe(v.string(), v.minLength(1), v.maxLength(longest))

export const KeySchema = v.strictObject({ pk: text(512), sk: text(512) })
export const CountsSchema = v.record(v.pipe(v.string(), v.regex(/^\w{1,64}$/)), v.pipe(v.number(), v.safeInteger()))

/** An item as it travels, and as a backup file holds it. Its data stays JSON text, exactly as it is stored. */
export const DumpedSchema = v.strictObject({
  ...KeySchema.entries,
  stamp: v.optional(v.string()),
  data: v.optional(text(400_000)),
  counts: v.optional(CountsSchema),
  kind: v.optional(text(128)),
  /** User, project and request. */
  by: v.optional(v.tuple([v.string(), v.string(), v.string()])),
  bulk: v.optional(text(128)),
  /** In milliseconds. */
  expires: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
})

export type Dumped = v.InferOutput<typeof DumpedSchema>

export interface DumpedPage {
  readonly rows: Dumped[]
  /** Where the next page starts, if there is one. */
  readonly next?: Key
}

/** Up to 1 MB of the table. Unlike other reads, it gets past an item whose data is not JSON. */
export async function dumpPage(ctx: Context, after?: Key): Promise<DumpedPage> {
  const { items, next } = await scanItems(ctx, after)
  const rows = items.map(({ d, ...item }): Dumped => {
    const { pk, sk, stamp, counts, kind, actor, bulkId, expiresAt } = decodeItem(item)
    return {
      ...{ pk, sk, stamp, data: d?.S, kind, bulk: bulkId, expires: expiresAt },
      counts: Object.keys(counts).length > 0 ? counts : undefined,
      by: actor && [actor.userId, actor.projectId, actor.requestId],
    }
  })
  return { rows, next }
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
