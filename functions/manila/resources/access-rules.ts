import type * as v from 'valibot'
import { within } from '../../../contract/manila/microversions.ts'
import type { accessRuleRoutes, GrantSchema } from '../../../contract/manila/resources/access-rules.ts'
import { refusal } from '../../../core/platform/errors.ts'
import * as rules from '../../../core/share/shares/rules/rules.ts'
import type { Call, Handlers } from '../dialect.ts'
import { namedInQuery } from '../input.ts'

function toRule({ body, version }: Call<v.InferOutput<typeof GrantSchema>>): rules.NewAccessRule {
  const { access_type: type, access_to: to, access_level: level, metadata } = body
  if (type === 'cephx' && within(version, { until: '2.12' })) {
    throw refusal('invalid', `There are no cephx rules at microversion ${version}. Use 2.13 or later.`)
  }
  if (type === 'ip' && to.includes(':') && within(version, { until: '2.37' })) {
    throw refusal('invalid', `${to} is not IPv4, which is all that microversion ${version} takes. Use 2.38 or later.`)
  }
  return { type, to, level, metadata: within(version, { since: '2.45' }) ? metadata : undefined }
}

export const accessRuleHandlers: Handlers<typeof accessRuleRoutes> = {
  'GET /share-access-rules': ({ ctx, query: { share_id: shareId } }) => {
    if (!shareId) throw refusal('invalid', 'Access rules are listed by share. Add share_id to the query.')
    return namedInQuery(rules.listAccessRules(ctx, { shareId }), 'share_not_found')
  },
  'GET /share-access-rules/:id': ({ ctx, id }) => rules.getAccessRule(ctx, id),
  'POST /shares/:id/action allow_access': (call) => rules.allowAccess(call.ctx, { shareId: call.id }, toRule(call)),
  'POST /shares/:id/action deny_access': ({ ctx, id, body }) => rules.denyAccess(ctx, { shareId: id }, body.access_id),
  'POST /shares/:id/action access_list': ({ ctx, id }) => rules.listAccessRules(ctx, { shareId: id }),
  'GET /snapshots/:id/access-list': ({ ctx, id }) => rules.listAccessRules(ctx, { snapshotId: id }),
  'POST /snapshots/:id/action allow_access': (call) => {
    const { type, to } = toRule(call)
    return rules.allowAccess(call.ctx, { snapshotId: call.id }, { type, to })
  },
  'POST /snapshots/:id/action deny_access': ({ ctx, id, body }) =>
    rules.denyAccess(ctx, { snapshotId: id }, body.access_id),
}
