import { isDeepStrictEqual } from 'node:util'
import type { Context } from '../platform/context.ts'
import type { HostAlert, HostAlertKind } from '../platform/events/host-alerts.ts'
import { newResource } from '../platform/store/resource.ts'
import type { Transaction } from '../platform/store/transaction.ts'
import { type Host, hostHealth, type Problem } from './model.ts'

export type ReportedProblem = Omit<Problem, 'beganAt'>

const ALERT_KEPT_MS = 3600_000

/** Stores the item from which the stream makes one of a host's events. */
export function alert(
  tx: Transaction,
  kind: HostAlertKind,
  host: Host,
  reportedAt: number,
  problems: readonly Problem[],
): void {
  const data: HostAlert = { ...newResource(tx.ctx, host.id, host.revision), name: host.name, reportedAt, problems }
  const key = { pk: `host_alert#${host.id}`, sk: `${tx.stamp}#${kind}` }
  tx.overwrite(key, data, { kind, expiresAt: data.createdAt + ALERT_KEPT_MS })
}

export async function problemsOf(ctx: Context, hostId: string): Promise<readonly Problem[]> {
  return (await hostHealth.get(ctx, hostId))?.data.problems ?? []
}

/** Stores what fails on a host now. A unit that begins to fail is an event, and so is the end of the last failure. */
export async function saveProblems(
  tx: Transaction,
  host: Host,
  reported: readonly ReportedProblem[],
): Promise<readonly Problem[]> {
  const now = tx.ctx.clock.now()
  const row = await hostHealth.get(tx.ctx, host.id)
  // The heartbeat's copy of "failing" may have been read before this item was written.
  tx.assert(hostHealth.key(host.id), row)
  const began = new Map(row?.data.problems.map(({ unit, beganAt }) => [unit, beganAt]))
  const distinct = new Map(reported.map(({ unit, reason }) => [unit, reason]))
  const problems = [...distinct].map(([unit, reason]) => ({ unit, reason, beganAt: began.get(unit) ?? now }))
  if (isDeepStrictEqual(problems, row?.data.problems ?? [])) return problems
  if (!row) hostHealth.insert(tx, { ...newResource(tx.ctx, host.id), name: host.name, problems })
  else if (problems.length > 0) hostHealth.update(tx, row, { ...row.data, problems })
  else hostHealth.remove(tx, row)
  if (problems.length === 0) alert(tx, 'host_recovered', host, now, problems)
  else if (problems.some(({ unit }) => !began.has(unit))) alert(tx, 'host_failing', host, now, problems)
  return problems
}
