import * as v from 'valibot'
import { defineSettings, integerSetting } from '../config/settings.ts'
import { Collection } from '../store/collection.ts'
import { derivedId, type Resource } from '../store/resource.ts'

/** What Berth counts. */
export const COUNTED = [
  'network',
  'subnet',
  'subnetpool',
  'port',
  'ipv4_address',
  'rbac_policy',
  'security_group',
  'security_group_rule',
] as const
export type CountedResource = (typeof COUNTED)[number]

/** Clients also set limits for resources that Berth does not have. Those are kept, and never reached. */
export const QUOTA_RESOURCES = [...COUNTED, 'router', 'floatingip'] as const
export type QuotaResource = (typeof QUOTA_RESOURCES)[number]

/** What is limited of shares. Berth has no replicas or groups, so the last four are kept, and never reached. */
export const SHARE_RESOURCES = [
  'shares',
  'gigabytes',
  'snapshots',
  'snapshot_gigabytes',
  'share_networks',
  'per_share_gigabytes',
  'share_replicas',
  'replica_gigabytes',
  'share_groups',
  'share_group_snapshots',
] as const
export type ShareResource = (typeof SHARE_RESOURCES)[number]
export type ShareLimits = Readonly<Record<ShareResource, number>>

/**
 * Limits for these could be stored before anything was counted, so a counter that has never been split does not prove
 * that the project has none.
 */
export const COUNTED_LATER: readonly QuotaResource[] = ['rbac_policy', 'security_group', 'security_group_rule']

export const UNLIMITED = -1
export const MAX_LIMIT = 2 ** 31 - 1

export type Limits = Readonly<Record<QuotaResource, number>>

/** The limits in which one project differs from the defaults. */
export interface Quota extends Resource {
  readonly projectId: string
  /** Whose shares it limits: `share` for the project's, `share/user/ID` or `share/type/ID`. Network limits have none. */
  readonly scope?: string
  readonly limits: Partial<Limits & ShareLimits>
}

export const quotas = new Collection<Quota, 'scoped' | 'scope'>({
  kind: 'quota',
  indexes: {
    scoped: { of: ({ projectId, scope }) => scope && projectId },
    scope: { of: ({ scope }) => scope },
  },
})

export function quotaId(projectId: string, scope?: string): string {
  return derivedId('quota', projectId, ...(scope ? [scope] : []))
}

/** Berth keeps what it makes for its own needs under projects such as `berth-share`. No quota holds them back. */
export function isServiceProject(projectId: string): boolean {
  return projectId.startsWith('berth-')
}

const limit = v.optional(integerSetting(UNLIMITED, MAX_LIMIT), String(UNLIMITED))

const networkDefaults = v.entriesFromList(COUNTED, limit)

export const shareDefaults = v.entriesFromList(SHARE_RESOURCES, v.optional(integerSetting(UNLIMITED, MAX_LIMIT)))

export const quotaSettings = defineSettings('quotas', v.strictObject({ ...networkDefaults, ...shareDefaults }))

export interface ProjectLimits {
  readonly projectId: string
  readonly limits: Limits
}
