import { Hook } from '../../../platform/hooks.ts'
import type { Transaction } from '../../../platform/store/transaction.ts'
import type { ACTIVE_WHEN, Segment } from '../../model.ts'

/** How ports are plugged on a host. */
export interface Plugging {
  readonly vifType: string
  /** Null for every type. */
  readonly vnicTypes: readonly string[] | null
  /** `bound` is for a host that has nothing to plug and no agent to report, such as a bare-metal node. */
  readonly activeWhen: (typeof ACTIVE_WHEN)[number]
}

/** What a binding needs of a host's report. */
export interface ReportedHost extends Plugging {
  reaches(segment: Segment): boolean
  /** Commits only if the report still stands, so that no port becomes ACTIVE on a host that has just been deleted. */
  assertCurrent(): void
}

export const hostReports = new Hook<(tx: Transaction, host: string) => Promise<ReportedHost | undefined>>()

/** Read once in each attempt and never cached, because a binding must follow the host's latest report. */
export async function reportOf(tx: Transaction, host: string): Promise<ReportedHost | undefined> {
  const [read] = hostReports.all(tx.ctx)
  return host && read ? tx.once(`report ${host}`, () => read(tx, host)) : undefined
}
