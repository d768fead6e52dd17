import * as v from 'valibot'
import type { ShareType } from '../../../core/share/model.ts'
import { HANDLES_SERVERS, SNAPSHOT_FLAGS, specZones, standardSpecs } from '../../../core/share/specs/model.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import type { Filter } from '../filters.ts'
import { within } from '../microversions.ts'
import { parseDictionary } from '../python-dictionary.ts'
import { lists, type ManilaRoutes, shows, under } from '../route.ts'
import { flag, omissible, pairs } from '../values.ts'

export type ShownType = ShareType & { readonly isDefault: boolean }

/** A member sees the standard specs only, and from 2.24 also the flags that are not set. */
function visibleSpecs({ extraSpecs }: ShareType, { admin, version }: f.Viewer): Record<string, string | boolean> {
  if (admin) return extraSpecs
  const unset = within(version, { since: '2.24' }) ? SNAPSHOT_FLAGS.map((key) => [key, false]) : []
  return { ...Object.fromEntries(unset), ...standardSpecs(extraSpecs) }
}

const fields: f.Fields<ShownType> = {
  id: f.text((type) => type.id),
  name: f.text((type) => type.name),
  extra_specs: f.typed(v.record(v.string(), v.union([v.string(), v.boolean()])))(visibleSpecs),
  required_extra_specs: f.pairs((type) => f.only(type.extraSpecs, HANDLES_SERVERS)),
  'os-share-type-access:is_public': f.flag((type) => type.isPublic, { until: '2.6' }),
  'share_type_access:is_public': f.flag((type) => type.isPublic, { since: '2.7' }),
  description: f.textOrNull((type) => type.description, { since: '2.41' }),
  is_default: f.flag((type) => type.isDefault, { since: '2.46' }),
}

/** A type matches zones if it can be used in all of them. What the viewer cannot see matches nothing. */
export const bySpecs: Filter<ShareType> = (dictionary, { admin }) => {
  const { availability_zones: zones, ...others } = parseDictionary(dictionary)
  const wantedZones = zones === undefined ? [] : (specZones({ availability_zones: zones }) ?? [])
  return ({ extraSpecs }) => {
    const specs = admin ? extraSpecs : standardSpecs(extraSpecs)
    const inZones = wantedZones.every((zone) => specZones(specs)?.includes(zone) ?? true)
    return inZones && Object.entries(others).every(([key, value]) => specs[key] === value)
  }
}

const filters = { extra_specs: f.limited({ since: '2.43' }, bySpecs) }
const listing = { key: 'share_types', alias: 'volume_types', fields, filters, parameters: ['is_public'] }
const name = v.pipe(text(), v.regex(/\S/, 'must not be blank'))
const change = { name: omissible(name), description: omissible(text()), 'share_type_access:is_public': omissible(flag) }
const creation = { ...change, name, extra_specs: omissible(pairs), 'os-share-type-access:is_public': omissible(flag) }

const KEYS = ['share_type', 'volume_type']
const one = shows(KEYS, fields, 'ShareType')
const create = { ...under(KEYS, v.object(creation)), creates: true } as const
const update = under(KEYS, v.object(change))
const spec = { answer: v.record(v.string(), v.string()) }
const specs = { answer: v.object({ extra_specs: spec.answer }) }
const setSpecs = under('extra_specs', pairs)
const project = v.pipe(text(64), v.nonEmpty('must not be empty'))
const access = { takes: v.object({ project }), status: 202, admin: true } as const
/** Here it is core that refuses others, in its own words. */
const readByAdmins = { description: 'For admins.' }

export const shareTypeRoutes = {
  'GET /types': { summary: 'List share types', ...lists<ShownType>(listing, fields, 'ShareType') },
  'GET /types/default': { summary: 'Show the default share type', ...one },
  'GET /types/:id': { summary: 'Show a share type', ...one },
  'POST /types': { summary: 'Create a share type', admin: true, ...create, ...one },
  'PUT /types/:id': { summary: 'Change a share type', since: '2.50', admin: true, ...update, ...one },
  'DELETE /types/:id': { summary: 'Delete a share type', admin: true, status: 202 },
  'GET /types/:id/extra_specs': { summary: 'Show its extra specs', ...readByAdmins, ...specs },
  'POST /types/:id/extra_specs': { summary: 'Add to its extra specs', admin: true, ...setSpecs, ...specs },
  'GET /types/:id/extra_specs/:item': { summary: 'Show one extra spec', ...readByAdmins, ...spec },
  'PUT /types/:id/extra_specs/:item': { summary: 'Set one extra spec', admin: true, takes: pairs, ...spec },
  'DELETE /types/:id/extra_specs/snapshot_support': { summary: 'Refused: types need it', until: '2.23', admin: true },
  'DELETE /types/:id/extra_specs/:item': { summary: 'Remove one extra spec', admin: true, status: 202 },
  'GET /types/:id/share_type_access': {
    summary: 'List the projects that may use a private share type',
    ...readByAdmins,
    renamed: '/types/:id/os-share-type-access',
    answer: v.object({ share_type_access: v.array(v.object({ share_type_id: v.string(), project_id: v.string() })) }),
  },
  'POST /types/:id/action addProjectAccess': { summary: 'Let a project use it', ...access },
  'POST /types/:id/action removeProjectAccess': { summary: 'Stop a project from using it', ...access },
} satisfies ManilaRoutes
