import * as v from 'valibot'
import type { GroupType } from '../../../core/share/model.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import { lists, type ManilaRoutes, shows, under } from '../route.ts'
import { flag, omissible, wholeMetadata } from '../values.ts'

const fields: f.Fields<GroupType> = {
  id: f.text((type) => type.id),
  name: f.text((type) => type.name),
  is_public: f.flag((type) => type.isPublic),
  group_specs: f.pairs((type, { admin }) => (admin ? type.specs : {})),
  share_types: f.texts((type) => type.typeIds),
  is_default: f.flag(() => false, { since: '2.46' }),
}

const creation = v.object({
  name: v.pipe(text(), v.regex(/\S/, 'must not be blank')),
  is_public: omissible(flag),
  group_specs: omissible(wholeMetadata),
  share_types: v.pipe(
    v.array(text(), 'must be a list of share types'),
    v.minLength(1, 'must name a share type'),
    v.maxLength(100, 'may name at most 100 share types'),
  ),
})

const listing = { key: 'share_group_types', fields, filters: {}, parameters: ['is_public'] }
const all = { summary: 'List share group types', ...lists<GroupType>(listing, fields, 'ShareGroupType') }
const one = shows('share_group_type', fields, 'ShareGroupType')

export const groupTypeRoutes = {
  'GET /share-group-types': all,
  'GET /share-group-types/detail': all,
  'GET /share-group-types/:id': { summary: 'Show a share group type', ...one },
  'POST /share-group-types': {
    summary: 'Create a share group type, though no group can be made',
    ...under('share_group_type', creation),
    creates: true,
    admin: true,
    ...one,
  },
  'DELETE /share-group-types/:id': { summary: 'Delete a share group type', admin: true, status: 204 },
} satisfies ManilaRoutes
