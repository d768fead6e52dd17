import * as v from 'valibot'
import { defineSettings, integerSetting } from '../config/settings.ts'
import { Collection } from '../store/collection.ts'
import { derivedId, type Resource } from '../store/resource.ts'

/** What Berth counts. */
export const COUNTED = ['network', 'subnet', 'subnetpool', 'port'] as const
export type CountedResource = (typeof COUNTED)[number]

/** Clients also set limits for resources that Berth does not have. Those are kept, and never reached. */
export const QUOTA_RESOURCES = [
  ...COUNTED,
  'router',
  'floatingip',
  'security_group',
  'security_group_rule',
  'rbac_policy',
] as const
export type QuotaResource = (typeof QUOTA_RESOURCES)[number]

export const UNLIMITED = -1
export const MAX_LIMIT = 2 ** 31 - 1

export type Limits = Readonly<Record<QuotaResource, number>>

/** The limits in which one project differs from the defaults. */
export interface Quota extends Resource {
  readonly projectId: string
  readonly limits: Partial<Limits>
}

export const quotas = new Collection<Quota>({ kind: 'quota' })

export function quotaId(projectId: string): string {
  return derivedId('quota', projectId)
}

/** Berth keeps what it makes for its own needs under projects such as `berth-share`. No quota holds them back. */
export function isServiceProject(projectId: string): boolean {
  return projectId.startsWith('berth-')
}

const limit = v.optional(integerSetting(UNLIMITED, MAX_LIMIT), String(UNLIMITED))

export const quotaSettings = defineSettings(
  'quotas',
  v.strictObject({ network: limit, subnet: limit, subnetpool: limit, port: limit }),
)

export interface ProjectLimits {
  readonly projectId: string
  readonly limits: Limits
}
