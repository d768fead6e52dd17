import * as v from 'valibot'
import type { ShareLimits, ShareResource } from '../../../core/platform/quota/model.ts'
import { MAX_LIMIT, SHARE_RESOURCES, UNLIMITED } from '../../../core/platform/quota/model.ts'
import * as f from '../fields.ts'
import type { Microversion } from '../microversions.ts'
import type { ManilaRoutes } from '../route.ts'
import { queryOf, shows, under } from '../route.ts'
import { flag, integer, omissible } from '../values.ts'

/** The microversion that brought each of the later limits. */
export const LIMIT_SINCE: Partial<Record<ShareResource, Microversion>> = {
  share_groups: '2.40',
  share_group_snapshots: '2.40',
  share_replicas: '2.53',
  replica_gigabytes: '2.53',
  per_share_gigabytes: '2.62',
}

/** The limits of a project, a user, a share type or a quota class. Those of a share type leave some out. */
export interface QuotaSet {
  readonly id: string
  readonly limits: Partial<ShareLimits>
}

export interface DetailedQuotaSet extends QuotaSet {
  readonly used: ShareLimits
}

function fieldsOf<T extends QuotaSet, R>(
  type: v.GenericSchema<R>,
  get: (set: T, name: ShareResource, limit: number) => R,
): f.Fields<T> {
  const field = (name: ShareResource): f.Field<T> =>
    f.typed<R | undefined>(type)(
      (set: T) => (set.limits[name] === undefined ? undefined : get(set, name, set.limits[name])) as never,
      { since: LIMIT_SINCE[name] },
    )
  return { id: f.text((set) => set.id), ...Object.fromEntries(SHARE_RESOURCES.map((name) => [name, field(name)])) }
}

const fields = fieldsOf<QuotaSet, number>(v.number(), (_set, _name, limit) => limit)

/** Work under way is charged when it is accepted, so nothing is ever only reserved. */
const detailedFields = fieldsOf(
  v.object({ limit: v.number(), in_use: v.number(), reserved: v.number() }),
  (set: DetailedQuotaSet, name, limit) => ({ limit, in_use: set.used[name], reserved: 0 }),
)

const limits = v.entriesFromList(SHARE_RESOURCES, omissible(integer(UNLIMITED, MAX_LIMIT)))
const ignored = v.optional(v.unknown())

// Unlike other bodies these are strict, since a misspelled limit would be taken for one that holds.
const change = v.strictObject({
  ...limits,
  force: omissible(flag),
  id: ignored,
  tenant_id: ignored,
  share_type: ignored,
})
const classChange = v.strictObject({ ...limits, id: ignored, class_name: ignored })

const one = shows('quota_set', fields, 'ShareQuota')
const quotaClass = { ...shows('quota_class_set', fields, 'ShareQuota'), admin: true, renamed: true } as const
const query = queryOf('user_id', 'share_type')
const absolute = v.object({ rate: v.array(v.unknown()), absolute: v.record(v.string(), v.number()) })

export const quotaRoutes = {
  'GET /quota-sets/:id': { summary: 'Show the limits of a project, user or share type', query, renamed: true, ...one },
  'GET /quota-sets/:id/detail': {
    summary: 'Show limits with their usage',
    query,
    since: '2.25',
    ...shows('quota_set', detailedFields, 'ShareQuotaDetail'),
  },
  'GET /quota-sets/:id/defaults': { summary: 'Show the default limits', renamed: true, ...one },
  'PUT /quota-sets/:id': {
    summary: 'Change limits',
    query,
    ...under('quota_set', change),
    admin: true,
    renamed: true,
    ...one,
  },
  'DELETE /quota-sets/:id': {
    summary: 'Go back to the default limits',
    query,
    status: 202,
    admin: true,
    renamed: true,
  },
  'GET /quota-class-sets/:id': { summary: 'Show the quota class `default`', ...quotaClass },
  'PUT /quota-class-sets/:id': {
    summary: 'Change the default limits',
    ...under('quota_class_set', classChange),
    ...quotaClass,
  },
  'GET /limits': { summary: "Show the project's limits and usage", answer: v.object({ limits: absolute }) },
} satisfies ManilaRoutes
