import type { Context } from '../context.ts'
import type { Key, Row } from './item.ts'
import { getRow, getRows } from './read.ts'

/** Setting `committed` on this one item makes everything that a bulk request has staged visible at once. */
export interface BulkRecord {
  readonly committed: boolean
}

export function bulkKey(bulkId: string): Key {
  return { pk: `bulk#${bulkId}`, sk: 'record' }
}

/** Leaves out the rows of bulk requests that have not committed. */
export async function withoutStaged<T>(ctx: Context, rows: Row<T>[]): Promise<Row<T>[]> {
  const bulkIds = [...new Set(rows.flatMap((row) => row.bulkId ?? []))]
  if (bulkIds.length === 0) return rows
  const records = await getRows<BulkRecord>(ctx, bulkIds.map(bulkKey))
  const resolved = await Promise.all(
    rows.map(async (row) => {
      if (!row.bulkId) return row
      const record = records[bulkIds.indexOf(row.bulkId)]
      if (record) return record.data.committed ? row : undefined
      // The record goes last, so the row has been revealed or erased since it was read.
      const current = await getRow<T>(ctx, row)
      return current?.bulkId ? undefined : current
    }),
  )
  return resolved.filter((row) => row !== undefined)
}
