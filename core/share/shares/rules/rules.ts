import { owns, requireOwner, visibleRow } from '../../../platform/access.ts'
import type { Context } from '../../../platform/context.ts'
import { notFound } from '../../../platform/errors.ts'
import { createOnce } from '../../../platform/store/idempotency.ts'
import { newResource } from '../../../platform/store/resource.ts'
import { transact } from '../../../platform/store/transaction.ts'
import { shareError } from '../../errors.ts'
import { callForShare } from '../../jobs/driver-calls.ts'
import { defineJob, type JobType, withJobs } from '../../jobs/jobs.ts'
import { planRuleChange } from '../../jobs/rule-states.ts'
import { rulesOf } from '../../members.ts'
import { recordMessage } from '../../messages/messages.ts'
import { type AccessRule, accessRules, type Metadata, shares, snapshots } from '../../model.ts'
import { holdUsage } from '../../usage.ts'
import { holdForWork, liveShareToChange, requireAvailable, shareToChange } from '../access.ts'
import { checkedClient } from './clients.ts'

/**
 * A host's agent gets each export in one piece. Without a limit, one tenant's rules could overflow the response on
 * which all of that host's shares depend.
 */
const MAX_RULES = 10_000

export type AccessTarget = { readonly shareId: string } | { readonly snapshotId: string }
export type NewAccessRule = Pick<AccessRule, 'type' | 'to'> & Partial<Pick<AccessRule, 'level' | 'metadata'>>

async function idsOf(ctx: Context, target: AccessTarget): Promise<Pick<AccessRule, 'shareId' | 'snapshotId'>> {
  if ('shareId' in target) return { shareId: target.shareId, snapshotId: null }
  return { shareId: (await visibleRow(ctx, snapshots, target.snapshotId)).data.shareId, snapshotId: target.snapshotId }
}

/** Returns the rule as it was accepted. A snapshot's rules are always read-only. */
export function allowAccess(ctx: Context, target: AccessTarget, input: NewAccessRule): Promise<AccessRule> {
  const id = ctx.random.uuid()
  return withJobs(ctx, (start) =>
    createOnce(ctx, accessRules, async (tx) => {
      const ids = await idsOf(ctx, target)
      const share = await liveShareToChange(ctx, ids.shareId, 'Granting access')
      const to = checkedClient(input.type, input.to)
      requireAvailable('Share', share.data)
      if (ids.snapshotId) {
        const snapshot = await visibleRow(ctx, snapshots, ids.snapshotId)
        if (!share.data.mountSnapshotSupport) {
          throw shareError('snapshots_unsupported', `Share ${ids.shareId} is of a type without mount_snapshot_support.`)
        }
        requireAvailable('Snapshot', snapshot.data)
        tx.assert(snapshot, snapshot)
      }
      await holdForWork(tx, share)
      if ((await holdUsage(tx, ids.shareId)).rules >= MAX_RULES) {
        const limit = `A share and its snapshots may have ${MAX_RULES} access rules`
        throw shareError('invalid_access', `${limit}. Take some away, or grant whole subnets.`)
      }
      const rule: AccessRule = {
        ...newResource(ctx, id),
        ...ids,
        projectId: share.data.projectId,
        type: input.type,
        to,
        level: ids.snapshotId ? 'ro' : (input.level ?? 'rw'),
        state: 'queued_to_apply',
        metadata: input.metadata ?? {},
      }
      planRuleChange(tx, undefined, rule)
      start(tx, syncRule, [id], {})
      return rule
    }),
  )
}

/** Access can be taken away whatever state the share and its server are in. */
export function denyAccess(ctx: Context, target: AccessTarget, ruleId: string): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const { shareId, snapshotId } = await idsOf(ctx, target)
      await shareToChange(ctx, shareId, 'Taking access away')
      const row = await accessRules.get(ctx, ruleId)
      if (row?.data.shareId !== shareId || row.data.snapshotId !== snapshotId) throw notFound(accessRules.kind, ruleId)
      // A queued rule has a job already, which will see this. Two would race at the driver.
      if (!row.data.state.startsWith('queued')) start(tx, syncRule, [ruleId], { denying: true })
      planRuleChange(tx, row, { ...row.data, state: 'queued_to_deny', suspended: undefined })
    }),
  )
}

/** Oldest first. Even for a public share, only its own project and admins see the rules. */
export async function listAccessRules(ctx: Context, target: AccessTarget): Promise<AccessRule[]> {
  const { shareId, snapshotId } = await idsOf(ctx, target)
  await visibleRow(ctx, shares, shareId)
  const rules = (await rulesOf(ctx, shareId)).filter((rule) => rule.snapshotId === snapshotId && owns(ctx, rule))
  return rules.sort((a, b) => a.createdAt - b.createdAt)
}

export async function getAccessRule(ctx: Context, id: string): Promise<AccessRule> {
  return (await visibleRow(ctx, accessRules, id)).data
}

export function updateAccessMetadata(
  ctx: Context,
  id: string,
  edit: (current: Metadata) => Metadata,
): Promise<AccessRule> {
  return transact(ctx, async (tx) => {
    const row = await visibleRow(ctx, accessRules, id)
    requireOwner(ctx, row.data, 'Changing an access rule')
    return accessRules.update(tx, row, { ...row.data, metadata: edit(row.data.metadata) }).data
  })
}

/** Applies or removes one rule. If it is denied while it is being applied, a second job follows the first. */
export const syncRule: JobType<{ readonly denying?: boolean }> = defineJob('share_access_rule.sync', {
  async run(ctx, job) {
    const rule = (await accessRules.get(ctx, job.subject))?.data
    if (!rule?.state.startsWith('queued')) return
    const denying = job.input.denying === true
    const share = (await shares.require(ctx, rule.shareId)).data
    if (denying === (rule.state === 'queued_to_deny')) {
      await callForShare(ctx, job, share, (driver, call) =>
        driver[denying ? 'denyAccess' : 'allowAccess'](call, share, rule),
      )
    }
    await finish(ctx, rule.id, denying, undefined)
  },
  fail: (ctx, { subject, input }, reason) => finish(ctx, subject, input.denying === true, reason),
})

function finish(ctx: Context, id: string, denying: boolean, failure: string | undefined): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const row = await accessRules.get(ctx, id)
      if (!row?.data.state.startsWith('queued')) return
      const { state, projectId, shareId: resourceId, type, to } = row.data
      if (state === 'queued_to_deny' && !denying) return start(tx, syncRule, [id], { denying: true })
      if (failure === undefined) return planRuleChange(tx, row, denying ? undefined : { ...row.data, state: 'active' })
      planRuleChange(tx, row, { ...row.data, state: 'error' })
      const detail = `The rule for ${type} ${to} could not be ${denying ? 'removed' : 'applied'}. ${failure}`
      recordMessage(tx, {
        projectId,
        resourceType: 'share',
        resourceId,
        action: 'update_access',
        cause: 'driver_failed',
        detail,
      })
    }),
  )
}
