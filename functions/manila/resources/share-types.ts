import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import { isAdmin } from '../../../core/platform/access.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { HANDLES_SERVERS, SNAPSHOT_FLAGS, specZones, standardSpecs } from '../../../core/share/backends/extra-specs.ts'
import {
  getExtraSpecs,
  getTypeAccess,
  grantTypeAccess,
  revokeTypeAccess,
  setExtraSpecs,
  unsetExtraSpec,
} from '../../../core/share/types/edits.ts'
import {
  createShareType,
  defaultShareTypeName,
  deleteShareType,
  getDefaultShareType,
  getShareType,
  listShareTypes,
  type ShareType,
  updateShareType,
} from '../../../core/share/types/types.ts'
import { type Fields, render, since, until } from '../fields.ts'
import type { Filter } from '../filters.ts'
import { flag, isObject, omissible, pairs, queryFlag, readBody, readWrapped, requireOnlyKey } from '../input.ts'
import { type Listing, list } from '../listing.ts'
import { within } from '../microversions.ts'
import { parseDictionary } from '../python-dictionary.ts'
import { action, type Call, type Route, renamed, route } from '../route.ts'

type Shown = ShareType & { readonly isDefault: boolean }

/** A member sees the standard specs only, and from 2.24 also the flags that are not set. */
function visibleSpecs({ extraSpecs }: ShareType, { ctx, version }: Call): Readonly<Record<string, string | boolean>> {
  if (isAdmin(ctx)) return extraSpecs
  const unset = within(version, { since: '2.24' }) ? SNAPSHOT_FLAGS.map((key) => [key, false]) : []
  return { ...Object.fromEntries(unset), ...standardSpecs(extraSpecs) }
}

const fields: Fields<Shown> = {
  id: (type) => type.id,
  name: (type) => type.name,
  extra_specs: visibleSpecs,
  required_extra_specs: (type) => ({ [HANDLES_SERVERS]: type.extraSpecs[HANDLES_SERVERS] }),
  'os-share-type-access:is_public': until('2.6', (type) => type.isPublic),
  'share_type_access:is_public': since('2.7', (type) => type.isPublic),
  description: since('2.41', (type) => type.description),
  is_default: since('2.46', (type) => type.isDefault),
}

/** A type matches zones if it can be used in all of them. What the caller cannot see matches nothing. */
export const bySpecs: Filter<ShareType> = (dictionary, { ctx }) => {
  const { availability_zones: zones, ...others } = parseDictionary(dictionary)
  const wantedZones = zones === undefined ? [] : (specZones({ availability_zones: zones }) ?? [])
  return ({ extraSpecs }) => {
    const specs = isAdmin(ctx) ? extraSpecs : standardSpecs(extraSpecs)
    const inZones = wantedZones.every((zone) => specZones(specs)?.includes(zone) ?? true)
    return inZones && Object.entries(others).every(([key, value]) => specs[key] === value)
  }
}

const listing: Listing<Shown> = {
  key: 'share_types',
  alias: 'volume_types',
  fields,
  filters: { extra_specs: since('2.43', bySpecs) },
}

/** An admin's list holds the types open to their own project, unless `is_public` asks for the private ones or all. */
async function listTypes(call: Call): Promise<object> {
  const { ctx, query } = call
  const everything = !isAdmin(ctx) || query.is_public?.toLowerCase() === 'all'
  const open = everything || (queryFlag(query, 'is_public') ?? true)
  const wanted = ({ isPublic, projectIds }: ShareType): boolean =>
    everything || (open ? isPublic || projectIds.includes(ctx.caller.projectId) : !isPublic)
  const defaultName = await defaultShareTypeName(ctx)
  const types = (await collect(listShareTypes(ctx))).filter(wanted)
  return list(
    call,
    listing,
    types.map((type) => ({ ...type, isDefault: type.name === defaultName })),
  )
}

async function show(call: Call, type: ShareType): Promise<object> {
  const shown = render(call, fields, { ...type, isDefault: type.name === (await defaultShareTypeName(call.ctx)) })
  return { share_type: shown, volume_type: shown }
}

const name = v.pipe(text(), v.regex(/\S/, 'must not be blank'))

const change = v.object({
  name: omissible(name),
  description: omissible(text()),
  'share_type_access:is_public': omissible(flag),
})

const creation = v.object({
  ...change.entries,
  name,
  extra_specs: omissible(pairs),
  'os-share-type-access:is_public': omissible(flag),
})

async function readType<S extends v.GenericSchema>(call: Call, schema: S): Promise<v.InferOutput<S>> {
  const body = await call.body()
  return readWrapped(
    call,
    isObject(body) && !body.share_type && body.volume_type ? 'volume_type' : 'share_type',
    schema,
  )
}

async function create(call: Call): Promise<object> {
  const sent = await readType(call, creation)
  if (sent.description && within(call.version, { until: '2.40' })) {
    throw refusal('invalid', `A share type has no description at microversion ${call.version}. Use 2.41 or later.`)
  }
  const type = await createShareType(call.ctx, {
    name: sent.name,
    description: sent.description || null,
    isPublic: sent['os-share-type-access:is_public'] ?? sent['share_type_access:is_public'],
    extraSpecs: { ...(within(call.version, { until: '2.23' }) && { snapshot_support: 'True' }), ...sent.extra_specs },
  })
  return show(call, type)
}

async function update(call: Call): Promise<object> {
  const { name, description, 'share_type_access:is_public': isPublic } = await readType(call, change)
  if ((name ?? description ?? isPublic) === undefined) {
    throw refusal('invalid', 'There is nothing to change. Send name, description or share_type_access:is_public.')
  }
  const next = { name, isPublic, description: description === '' ? null : description }
  return show(call, await updateShareType(call.ctx, call.id, next))
}

const admin = true
const projectSent = v.object({ project: v.pipe(text(64), v.nonEmpty('must not be empty')) })

export const shareTypeRoutes: Route[] = [
  route('GET /types', {}, listTypes),
  route('GET /types/default', {}, async (call) => show(call, await getDefaultShareType(call.ctx))),
  route('GET /types/:id', {}, async (call) => show(call, await getShareType(call.ctx, call.id))),
  route('POST /types', { admin }, create),
  route('PUT /types/:id', { since: '2.50', admin }, update),
  route('DELETE /types/:id', { status: 202, admin }, ({ ctx, id }) => deleteShareType(ctx, id)),

  route('GET /types/:id/extra_specs', {}, async ({ ctx, id }) => ({ extra_specs: await getExtraSpecs(ctx, id) })),
  route('POST /types/:id/extra_specs', { admin }, async (call) => {
    const specs = await readWrapped(call, 'extra_specs', pairs)
    await setExtraSpecs(call.ctx, call.id, specs)
    return { extra_specs: specs }
  }),
  route('GET /types/:id/extra_specs/:item', {}, async ({ ctx, id, item }) => {
    const specs = await getExtraSpecs(ctx, id)
    if (!Object.hasOwn(specs, item)) throw notFound('extra_spec', item)
    return { [item]: specs[item] }
  }),
  route('PUT /types/:id/extra_specs/:item', { admin }, async (call) => {
    const spec = await readBody(call, pairs)
    requireOnlyKey(spec, call.item)
    return { [call.item]: (await setExtraSpecs(call.ctx, call.id, spec)).extraSpecs[call.item] }
  }),
  route('DELETE /types/:id/extra_specs/snapshot_support', { until: '2.23', admin }, ({ version }) => {
    throw refusal('forbidden', `A share type needs snapshot_support at microversion ${version}. Use 2.24 or later.`)
  }),
  route('DELETE /types/:id/extra_specs/:item', { status: 202, admin }, async ({ ctx, id, item }) => {
    await unsetExtraSpec(ctx, id, item)
  }),

  ...renamed(
    route('GET /types/:id/share_type_access', {}, async ({ ctx, id }) => ({
      share_type_access: (await getTypeAccess(ctx, id)).map((project) => ({ share_type_id: id, project_id: project })),
    })),
    { path: '/types/:id/os-share-type-access' },
  ),
  action('types', 'addProjectAccess', { status: 202, admin }, async (call) => {
    await grantTypeAccess(call.ctx, call.id, (await readBody(call, projectSent)).project)
  }),
  action('types', 'removeProjectAccess', { status: 202, admin }, async (call) => {
    await revokeTypeAccess(call.ctx, call.id, (await readBody(call, projectSent)).project)
  }),
]
