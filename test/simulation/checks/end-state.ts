import { check } from '../../../core/operations/check/check.ts'
import type { Context } from '../../../core/platform/context.ts'
import type { Key, Row } from '../../../core/platform/store/item.ts'
import { scanPage } from '../../../core/platform/store/read.ts'
import type { Report } from '../history.ts'

const UNDER_WAY =
  /^(creating|deleting|extending|shrinking|reverting|restoring|(un)?manage_starting|network_change|queued_to_.*|applying|denying)$/

/** Once all work has ended, `berth check` must find nothing, and nothing may be left halfway. */
export async function checkEndState(ctx: Context, report: Report) {
  const rows: Row[] = []
  let after: Key | undefined
  do {
    const page = await scanPage(ctx, after)
    rows.push(...page.rows)
    after = page.next
  } while (after)
  for (const { code, message } of check(rows)) report('stored state', `${code}: ${message}`)
  for (const { pk, sk, kind, data, bulkId } of rows) {
    const halfway =
      bulkId || data?.retiring || data?.pending || data?.work || UNDER_WAY.test(data?.status ?? data?.state)
    if (kind && kind !== 'tombstone' && halfway)
      report('settles', `${pk} ${sk} is left halfway: ${JSON.stringify(data)}`)
  }
}
