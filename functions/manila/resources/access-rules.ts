import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import { isRefusal, refusal } from '../../../core/platform/errors.ts'
import { ACCESS_LEVELS, ACCESS_TYPES, type AccessRule } from '../../../core/share/model.ts'
import {
  allowAccess,
  denyAccess,
  getAccessRule,
  listAccessRules,
  type NewAccessRule,
} from '../../../core/share/shares/rules/rules.ts'
import { createdAt, type Fields, only, render, since, updatedAt, without } from '../fields.ts'
import { byEach, hasPairs } from '../filters.ts'
import { omissible, oneOf, readBody } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { within } from '../microversions.ts'
import { action, type Call, type Route, renamed, route } from '../route.ts'
import { wholeMetadata } from './metadata.ts'

const fields: Fields<AccessRule> = {
  id: (rule) => rule.id,
  share_id: (rule) => rule.shareId,
  access_type: (rule) => rule.type,
  access_to: (rule) => rule.to,
  access_level: (rule) => rule.level,
  state: ({ state }, { version }) => (state.startsWith('queued') && within(version, { until: '2.27' }) ? 'new' : state),
  access_key: since('2.21', () => null),
  created_at: since('2.33', createdAt),
  updated_at: since('2.33', updatedAt),
  metadata: since('2.45', (rule) => rule.metadata),
}

const listing: Listing<AccessRule> = {
  key: 'access_list',
  fields: without(fields, 'share_id'),
  filters: {
    ...byEach(only(fields, 'access_type', 'access_to', 'access_level', 'state')),
    metadata: hasPairs((rule) => rule.metadata),
  },
}

const snapshotListing: Listing<AccessRule> = {
  key: 'snapshot_access_list',
  fields: only(fields, 'id', 'access_type', 'access_to', 'state'),
  filters: {},
}

const grant = v.object({
  access_type: oneOf(ACCESS_TYPES),
  access_to: text(),
  access_level: omissible(oneOf(ACCESS_LEVELS)),
  metadata: omissible(wholeMetadata),
})

async function readGrant(call: Call): Promise<NewAccessRule> {
  const { access_type: type, access_to: to, access_level: level, metadata } = await readBody(call, grant)
  const { version } = call
  if (type === 'cephx' && within(version, { until: '2.12' })) {
    throw refusal('invalid', `There are no cephx rules at microversion ${version}. Use 2.13 or later.`)
  }
  if (type === 'ip' && to.includes(':') && within(version, { until: '2.37' })) {
    throw refusal('invalid', `${to} is not IPv4, which is all that microversion ${version} takes. Use 2.38 or later.`)
  }
  return { type, to, level, metadata: within(version, { since: '2.45' }) ? metadata : undefined }
}

async function readRuleId(call: Call): Promise<string> {
  return (await readBody(call, v.object({ access_id: text() }))).access_id
}

/** The share is a parameter here and not the resource, so a missing one is 400. */
async function listByQuery(call: Call): Promise<object> {
  const { share_id: shareId } = call.query
  if (!shareId) throw refusal('invalid', 'Access rules are listed by share. Add share_id to the query.')
  const rules = await listAccessRules(call.ctx, { shareId }).catch((error: unknown) => {
    throw isRefusal(error, 'share_not_found') ? refusal('invalid', error.message) : error
  })
  return list(call, listing, rules)
}

export const accessRuleRoutes: Route[] = [
  route('GET /share-access-rules', { since: '2.45' }, listByQuery),
  route('GET /share-access-rules/:id', { since: '2.45' }, async (call) => ({
    access: render(call, fields, await getAccessRule(call.ctx, call.id)),
  })),
  ...[
    action('shares', 'allow_access', {}, async (call) => ({
      access: render(call, fields, await allowAccess(call.ctx, { shareId: call.id }, await readGrant(call))),
    })),
    action('shares', 'deny_access', { status: 202 }, async (call) => {
      await denyAccess(call.ctx, { shareId: call.id }, await readRuleId(call))
    }),
    action('shares', 'access_list', { until: '2.44' }, async (call) =>
      list(call, listing, await listAccessRules(call.ctx, { shareId: call.id })),
    ),
  ].flatMap((declared) => renamed(declared)),

  route('GET /snapshots/:id/access-list', { since: '2.32' }, async (call) =>
    list(call, snapshotListing, await listAccessRules(call.ctx, { snapshotId: call.id })),
  ),
  action('snapshots', 'allow_access', { since: '2.32', status: 202 }, async (call) => {
    const { type, to } = await readGrant(call)
    const rule = await allowAccess(call.ctx, { snapshotId: call.id }, { type, to })
    return { snapshot_access: render(call, snapshotListing.fields, rule) }
  }),
  action('snapshots', 'deny_access', { since: '2.32', status: 202 }, async (call) => {
    await denyAccess(call.ctx, { snapshotId: call.id }, await readRuleId(call))
  }),
]
