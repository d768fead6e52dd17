import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { changeEach } from '../members.ts'
import { type AccessRule, accessRules } from '../model.ts'
import { countUsage, type Usage } from '../usage.ts'
import type { RulesStatus } from '../view.ts'

/** Creates, changes or removes a rule, and keeps its share's counts in step. */
export function planRuleChange(tx: Transaction, row: Row<AccessRule> | undefined, next: AccessRule | undefined): void {
  if (row) countUsage(tx, row.data.shareId, ruleCounts(row.data, -1))
  if (next) countUsage(tx, next.shareId, ruleCounts(next, 1))
  if (row && next) accessRules.update(tx, row, next)
  else if (row) accessRules.remove(tx, row)
  else if (next) accessRules.insert(tx, next)
}

export function ruleCounts({ state }: AccessRule, sign: 1 | -1): Record<string, number> {
  const queued = state === 'queued_to_apply' || state === 'queued_to_deny'
  return { rules: sign, queuedRules: queued ? sign : 0, failedRules: state === 'error' ? sign : 0 }
}

export function rulesStatus({ failedRules, queuedRules }: Pick<Usage, 'failedRules' | 'queuedRules'>): RulesStatus {
  if (failedRules > 0) return 'error'
  return queuedRules > 0 ? 'syncing' : 'active'
}

/** For a share or snapshot that its driver has deleted, rules and all. */
export async function dropRules(ctx: Context, rules: readonly AccessRule[]): Promise<void> {
  const ids = rules.map(({ id }) => id)
  await changeEach(ctx, accessRules, ids, (tx, row) => planRuleChange(tx, row, undefined))
}
