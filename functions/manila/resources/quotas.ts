import * as v from 'valibot'
import type { Microversion } from '../../../contract/manila/microversions.ts'
import { within } from '../../../contract/manila/microversions.ts'
import type { DetailedQuotaSet } from '../../../contract/manila/resources/quotas.ts'
import { LIMIT_SINCE, type quotaRoutes } from '../../../contract/manila/resources/quotas.ts'
import { parseNamed, reference } from '../../../contract/manila/values.ts'
import { parse, text } from '../../../contract/values.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import type { ShareLimits, ShareResource } from '../../../core/platform/quota/model.ts'
import { SHARE_RESOURCES } from '../../../core/platform/quota/model.ts'
import { usedOf } from '../../../core/share/accounts.ts'
import type { QuotaTarget, ShareQuota } from '../../../core/share/quotas/quotas.ts'
import {
  getDefaultShareLimits,
  getShareQuota,
  resetShareQuota,
  setDefaultShareLimits,
  setShareQuota,
  UNTYPED,
} from '../../../core/share/quotas/quotas.ts'
import type { Call, Handlers } from '../dialect.ts'

function targetOf({ id, query, version }: Call): QuotaTarget {
  if (query.share_type && within(version, { until: '2.38' })) {
    throw refusal('invalid', `The quota of a share type needs microversion 2.39, and this request is for ${version}.`)
  }
  const { user_id: userId, share_type: type } = parse(v.object({ user_id: reference, share_type: reference }), query)
  return { projectId: parseNamed('The project', text(), id), userId, type }
}

function limitsIn({ body, version }: Call<Partial<ShareLimits>>): Partial<ShareLimits> {
  const given = SHARE_RESOURCES.filter((name) => body[name] !== undefined)
  if (given.length === 0) throw refusal('invalid', `Give at least one limit: ${SHARE_RESOURCES.join(', ')}.`)
  const early = given.find((name) => !within(version, { since: LIMIT_SINCE[name] }))
  if (early) {
    throw refusal('invalid', `${early} needs microversion ${LIMIT_SINCE[early]}, and this request is for ${version}.`)
  }
  return Object.fromEntries(given.map((name) => [name, body[name]]))
}

function setOf({ projectId, typeId, limits, usage }: ShareQuota): DetailedQuotaSet {
  const shown = SHARE_RESOURCES.filter((name) => !typeId || !UNTYPED.includes(name))
  return {
    id: projectId,
    limits: Object.fromEntries(shown.map((name) => [name, limits[name]])),
    used: Object.fromEntries(SHARE_RESOURCES.map((name) => [name, usedOf(usage, name)])) as ShareLimits,
  }
}

function requireDefaultClass(name: string): void {
  if (name !== 'default') throw notFound('quota_class', name)
}

/** What /limits calls each limit and its usage, and from which microversion. */
const ABSOLUTE: readonly (readonly [ShareResource, limit: string, used: string, since?: Microversion])[] = [
  ['shares', 'maxTotalShares', 'totalSharesUsed'],
  ['gigabytes', 'maxTotalShareGigabytes', 'totalShareGigabytesUsed'],
  ['snapshots', 'maxTotalShareSnapshots', 'totalShareSnapshotsUsed'],
  ['snapshot_gigabytes', 'maxTotalSnapshotGigabytes', 'totalSnapshotGigabytesUsed'],
  ['share_networks', 'maxTotalShareNetworks', 'totalShareNetworksUsed'],
  ['share_replicas', 'maxTotalShareReplicas', 'totalShareReplicasUsed', '2.53'],
  ['replica_gigabytes', 'maxTotalReplicaGigabytes', 'totalReplicaGigabytesUsed', '2.53'],
  ['share_groups', 'maxTotalShareGroups', 'totalShareGroupsUsed', '2.58'],
  ['share_group_snapshots', 'maxTotalShareGroupSnapshots', 'totalShareGroupSnapshotsUsed', '2.58'],
]

const show = async (call: Call): Promise<DetailedQuotaSet> => setOf(await getShareQuota(call.ctx, targetOf(call)))

export const quotaHandlers: Handlers<typeof quotaRoutes> = {
  'GET /quota-sets/:id': show,
  'GET /quota-sets/:id/detail': show,
  'GET /quota-sets/:id/defaults': async ({ ctx, id }) => ({ id, limits: await getDefaultShareLimits(ctx) }),
  'PUT /quota-sets/:id': async (call) =>
    setOf(await setShareQuota(call.ctx, targetOf(call), limitsIn(call), { force: call.body.force })),
  'DELETE /quota-sets/:id': (call) => resetShareQuota(call.ctx, targetOf(call)),
  'GET /quota-class-sets/:id': async ({ ctx, id }) => {
    requireDefaultClass(id)
    return { id, limits: await getDefaultShareLimits(ctx) }
  },
  'PUT /quota-class-sets/:id': async (call) => {
    requireDefaultClass(call.id)
    return { id: call.id, limits: await setDefaultShareLimits(call.ctx, limitsIn(call)) }
  },
  'GET /limits': async ({ ctx, version }) => {
    const { limits, usage } = await getShareQuota(ctx, { projectId: ctx.caller.projectId })
    const entries = ABSOLUTE.flatMap(([name, limit, used, since]) =>
      within(version, { since })
        ? [
            [limit, limits[name]],
            [used, usedOf(usage, name)],
          ]
        : [],
    )
    return { limits: { rate: [], absolute: Object.fromEntries(entries) } }
  },
}
