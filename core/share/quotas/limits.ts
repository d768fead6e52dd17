import { sentence } from '../../platform/check/scan.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import type { Quota, ShareLimits, ShareResource } from '../../platform/quota/model.ts'
import { quotaSettings, quotas, SHARE_RESOURCES, UNLIMITED } from '../../platform/quota/model.ts'
import { getRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import type { Account, Owner } from '../accounts.ts'
import { accountId, accountsOf, COUNT_OF, describeAccount, usedOf } from '../accounts.ts'
import { manilaQuotaSettings } from '../settings.ts'
import type { Amounts } from '../usage.ts'
import { holdAtMost, transactGetUsage, withUsage } from '../usage.ts'
import { backfillProject } from './backfill.ts'

/**
 * Beyond any real use, and so as good as none. It is not -1 because Manila's clients derive a new limit from the one
 * that they read.
 */
const AMPLE = 1_000_000_000

/** The account under which the quota class `default` is stored. */
export const DEFAULT_CLASS: Account = { projectId: '' }

/** From the quota class, else from the configuration. */
export async function defaultLimits(ctx: Context): Promise<ShareLimits> {
  const [quotaClass, own, manila] = await Promise.all([
    quotas.get(ctx, accountId(DEFAULT_CLASS)),
    quotaSettings.read(ctx, { fresh: true }),
    manilaQuotaSettings.read(ctx),
  ])
  const limitOf = (name: ShareResource): number =>
    quotaClass?.data.limits[name] ?? own[name] ?? manila[name] ?? (name === 'per_share_gigabytes' ? UNLIMITED : AMPLE)
  return Object.fromEntries(SHARE_RESOURCES.map((name) => [name, limitOf(name)])) as ShareLimits
}

/**
 * Refuses amounts that one of the owner's quotas has no room for, and lets the transaction commit only while they all
 * have. It counts nothing itself, so call it before the change is planned. `shareSize` is that of the share concerned.
 *
 * One count for each account is enough: unlike ports, shares are not created by the hundred in a second.
 */
export async function holdQuota(tx: Transaction, owner: Owner, amounts: Amounts, shareSize = 0): Promise<void> {
  const { ctx } = tx
  await backfillProject(ctx, owner.projectId)
  const accounts = accountsOf(owner).map((account) => ({ ...account, id: accountId(account) }))
  const keys = accounts.map(({ id }) => quotas.key(id))
  const [defaults, own, usages] = await Promise.all([
    defaultLimits(ctx),
    getRows<Quota>(ctx, keys),
    withUsage(ctx, accounts),
  ])
  for (const [n, [account, usage]] of usages.entries()) {
    tx.assert(quotas.key(account.id), own[n])
    // A user or a type without a limit of its own cannot use more than its project does.
    const limits: Partial<ShareLimits> = { ...(n === 0 && defaults), ...own[n]?.data.limits }
    requireShareSize(account, limits, shareSize)
    for (const resource of Object.keys(COUNT_OF) as (keyof typeof COUNT_OF)[]) {
      const [limit = UNLIMITED, amount] = [limits[resource], usedOf(amounts, resource)]
      if (limit === UNLIMITED || amount <= 0) continue
      if (usedOf(usage, resource) + amount > limit) await refuse(ctx, account, resource, { limit, amount })
      holdAtMost(tx, account.id, COUNT_OF[resource], limit - amount)
    }
  }
}

function requireShareSize(
  account: Account,
  { per_share_gigabytes: most = UNLIMITED }: Partial<ShareLimits>,
  size: number,
): void {
  if (most === UNLIMITED || size <= most) return
  const cause = `A share of ${describeAccount(account)} may have ${most} GiB, not ${size}.`
  throw refusal('over_quota', `Quota exceeded for per_share_gigabytes. ${cause} Ask an admin to raise the quota.`)
}

async function refuse(
  ctx: Context,
  account: Account,
  resource: ShareResource,
  { limit, amount }: { limit: number; amount: number },
): Promise<never> {
  const used = usedOf(await transactGetUsage(ctx, accountId(account)), resource)
  if (used + amount <= limit) throw new Retry(`the usage of project ${account.projectId} has changed`)
  const cause = `${sentence(describeAccount(account))} has ${used} of ${limit}, and this takes ${amount} more.`
  const way = 'Delete some, also from the recycle bin, or ask an admin to raise the quota.'
  throw refusal('over_quota', `Quota exceeded for ${resource}. ${cause} ${way}`)
}
