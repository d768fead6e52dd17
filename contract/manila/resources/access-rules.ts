import * as v from 'valibot'
import { ACCESS_LEVELS, ACCESS_TYPES, type AccessRule } from '../../../core/share/model.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import { byEach, byMetadata } from '../filters.ts'
import { within } from '../microversions.ts'
import { lists, type ManilaRoutes, shows } from '../route.ts'
import { omissible, oneOf, wholeMetadata } from '../values.ts'

const fields: f.Fields<AccessRule> = {
  id: f.text((rule) => rule.id),
  share_id: f.text((rule) => rule.shareId),
  access_type: f.text((rule) => rule.type),
  access_to: f.text((rule) => rule.to),
  access_level: f.text((rule) => rule.level),
  state: f.text(({ state }, { version }) =>
    state.startsWith('queued') && within(version, { until: '2.27' }) ? 'new' : state,
  ),
  access_key: f.alwaysNull({ since: '2.21' }),
  created_at: f.createdAt({ since: '2.33' }),
  updated_at: f.updatedAt({ since: '2.33' }),
  metadata: f.pairs((rule) => rule.metadata, { since: '2.45' }),
}

const filters = { ...byEach(f.only(fields, 'access_type', 'access_to', 'access_level', 'state')), metadata: byMetadata }
const listing = { key: 'access_list', fields: f.without(fields, 'share_id'), filters }
const ofSnapshot = f.only(fields, 'id', 'access_type', 'access_to', 'state')
const one = shows('access', fields, 'ShareAccessRule')

export const GrantSchema = v.object({
  access_type: oneOf(ACCESS_TYPES),
  access_to: text(),
  access_level: omissible(oneOf(ACCESS_LEVELS)),
  metadata: omissible(wholeMetadata),
})

const allow = { summary: 'Let a client in', takes: GrantSchema, creates: true } as const
const deny = { summary: 'Remove an access rule', takes: v.object({ access_id: text() }), status: 202 } as const
const list = { summary: 'List its access rules', ...lists<AccessRule>(listing) }
const byShare = lists<AccessRule>({ ...listing, parameters: ['share_id'] })
const bySnapshot = lists({ key: 'snapshot_access_list', fields: ofSnapshot, filters: {} })

export const accessRuleRoutes = {
  'GET /share-access-rules': { summary: 'List the access rules of the share in share_id', since: '2.45', ...byShare },
  'GET /share-access-rules/:id': { summary: 'Show an access rule', since: '2.45', ...one },
  'POST /shares/:id/action allow_access': { ...allow, renamed: true, ...one },
  'POST /shares/:id/action deny_access': { ...deny, renamed: true },
  'POST /shares/:id/action access_list': { ...list, renamed: true, until: '2.44' },
  'GET /snapshots/:id/access-list': { summary: "List a snapshot's access rules", since: '2.32', ...bySnapshot },
  'POST /snapshots/:id/action allow_access': {
    ...allow,
    since: '2.32',
    status: 202,
    ...shows('snapshot_access', ofSnapshot),
  },
  'POST /snapshots/:id/action deny_access': { ...deny, since: '2.32' },
} satisfies ManilaRoutes
