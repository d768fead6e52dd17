import type { ShareResource } from '../platform/quota/model.ts'
import { quotaId } from '../platform/quota/model.ts'
import type { Charged } from './model.ts'
import type { Amounts, Tally } from './usage.ts'

/** Whose shares a quota limits: a project's, or those of one of its users or of one type. Never both of these. */
export interface Account {
  readonly projectId: string
  readonly userId?: string
  readonly typeId?: string
}

/** Who pays for a resource. */
export interface Owner {
  readonly projectId: string
  readonly userId: string | null
  readonly typeId?: string | null
}

/** The limits that can be reached, each with the count that it holds down. */
export const COUNT_OF = {
  shares: 'shares',
  gigabytes: 'gigabytes',
  snapshots: 'snapshots',
  snapshot_gigabytes: 'snapshotGigabytes',
  share_networks: 'networks',
} as const satisfies Partial<Record<ShareResource, keyof Amounts>>

export function usedOf(usage: Amounts, resource: ShareResource): number {
  const counts: Partial<Record<ShareResource, keyof Amounts>> = COUNT_OF
  const name = counts[resource]
  return (name && usage[name]) ?? 0
}

/** The project's own account comes first. */
export function accountsOf({ projectId, userId, typeId }: Owner): Account[] {
  return [{ projectId }, ...(userId ? [{ projectId, userId }] : []), ...(typeId ? [{ projectId, typeId }] : [])]
}

export function scopeOf({ userId, typeId }: Omit<Account, 'projectId'>): string {
  return userId ? `share/user/${userId}` : typeId ? `share/type/${typeId}` : 'share'
}

/** The id of the account's quota, under which its usage is counted too. */
export function accountId(account: Account): string {
  return quotaId(account.projectId, scopeOf(account))
}

export function describeAccount({ projectId, userId, typeId }: Account): string {
  const part = userId ? `user ${userId} in ` : typeId ? `share type ${typeId} in ` : ''
  return `${part}project ${projectId}`
}

/** What a resource adds to the usage of each of its owner's accounts. */
export function chargesOf(resource: Owner & Charged, amounts: Amounts): Tally {
  return resource.charged ? accountsOf(resource).map((account) => [accountId(account), amounts]) : []
}
