import * as v from 'valibot'
import { parseSignature, type Route, type Routes } from '../route.ts'
import { type Fields, type Getter, LinksSchema, render, schemaOf, type Viewer } from './fields.ts'
import type { Filters } from './filters.ts'
import { describeLimits, type Limits, OLDEST, VERSION_HEADER } from './microversions.ts'
import { oneOf } from './values.ts'

/** `admin` refuses others before anything is read, so that the answer does not tell them what exists. */
export interface ManilaRoute extends Route, Limits {
  /** Microversion 2.7 took the `os-` off its path or its action. A path that changed in another way is given. */
  readonly renamed?: true | `/${string}`
  /** What the handler is given of the body: its value under the action, or under a key of `wrapper`, or all of it. */
  readonly takes?: v.GenericSchema
  /** Any one of the keys will do. Without one the answer has `status`. */
  readonly wrapper?: { readonly keys: readonly string[]; readonly status: 400 | 422 }
  /** Makes the answer of what the handler returns. */
  readonly show?: (source: never, viewer: Viewer) => object
  /** The handler returns the items, and the answer is one page of them. */
  readonly listing?: Listing<never>
}

export type ManilaRoutes = Routes<ManilaRoute>

/** How one kind of resource is listed. */
export interface Listing<T> {
  /** The key of the list in the answer. */
  readonly key: string
  /** A second key under which old clients read the list. */
  readonly alias?: string
  /** Each can also be a `sort_key`, as can those of `sortKeys`. */
  readonly fields: Fields<T>
  readonly sortKeys?: Readonly<Record<string, Getter<T>>>
  /** The fields in the answer, if not `fields`. */
  readonly shown?: Fields<T>
  readonly filters: Filters<T>
  /** Parameters that the handler reads itself. */
  readonly parameters?: readonly string[]
  /** Whether a parameter that is no filter matches nothing, instead of being ignored. */
  readonly strict?: (viewer: Viewer) => boolean
}

/** The parameters of every list. */
export const NOT_FILTERS = ['limit', 'offset', 'marker', 'sort_key', 'sort_dir', 'with_count', 'all_tenants']

const each = <V>(keys: readonly string[], value: V): Record<string, V> =>
  Object.fromEntries(keys.map((key) => [key, value]))

/** It only names the parameters. Each is checked where it is used, as it depends on the viewer which ones count. */
export const queryOf = (...names: string[]): v.GenericSchema => v.object(each(names, v.optional(v.string())))

type Takes<S> = Pick<ManilaRoute, 'wrapper'> & { takes: S }
type Resets<S> = { summary: string; takes: v.GenericSchema<{ status: S }>; status: 202; admin: true }
type Shows<T> = { answer: v.GenericSchema; show: (source: T, viewer: Viewer) => object }
type Lists<T> = { answer: v.GenericSchema; query: v.GenericSchema; listing: Listing<T> }

/** A body of the form `{"key": {…}}`. */
export function under<S>(keys: string | string[], takes: S, status: 400 | 422 = 400): Takes<S> {
  return { takes, wrapper: { keys: [keys].flat(), status } }
}

/** A `reset_status` action. */
export function resets<S extends string>(statuses: readonly S[]): Resets<S> {
  return { summary: 'Set its status', takes: v.object({ status: oneOf(statuses) }), status: 202, admin: true }
}

export const forceDelete = { summary: 'Delete it in any state', status: 202, admin: true, renamed: true } as const

/** An answer of one resource, under each of the keys. */
export function shows<T>(keys: string | string[], fields: Fields<T>, title?: string): Shows<T> {
  const answer = v.object(each([keys].flat(), schemaOf(fields, title)))
  return { answer, show: (source, viewer) => each([keys].flat(), render(viewer, fields, source)) }
}

/** An answer of a few resources, which is neither sorted nor paged. */
export function showsAll<T>(key: string, fields: Fields<T>, title?: string): Shows<readonly T[]> {
  const answer = v.object({ [key]: v.array(schemaOf(fields, title)) })
  return { answer, show: (all, viewer) => ({ [key]: all.map((source) => render(viewer, fields, source)) }) }
}

export function lists<T>(listing: Listing<T>, shown: Fields<T> = listing.fields, title?: string): Lists<T> {
  const { key, alias, filters, parameters = [] } = listing
  const items = each(alias ? [key, alias] : [key], v.array(schemaOf(shown, title)))
  const answer = v.object({ ...items, count: v.optional(v.number()), [`${key}_links`]: v.optional(LinksSchema) })
  const query = queryOf(...Object.keys(filters), ...parameters, ...NOT_FILTERS)
  return { answer, query, listing: { ...listing, shown } }
}

/** A declared route in each of its spellings, with all that follows from the declaration. */
export function spellings(signature: string, route: ManilaRoute): [string, ManilaRoute][] {
  if (!route.renamed) return [complete(signature, route)]
  const { method, path, variant } = parseSignature(signature)
  const oldPath = route.renamed === true ? `/os-${path.slice(1)}` : route.renamed
  const old = variant ? `${method} ${path} os-${variant}` : `${method} ${oldPath}`
  return [complete(old, { ...route, until: '2.6' }), complete(signature, { ...route, since: '2.7' })]
}

const headers = v.object({ [VERSION_HEADER]: v.optional(v.string(), OLDEST) })

function complete(signature: string, route: ManilaRoute): [string, ManilaRoute] {
  const { variant } = parseSignature(signature)
  const keys = variant ? [variant] : route.wrapper?.keys
  const [first = route.takes, ...others] = keys?.map((key) => v.object({ [key]: route.takes ?? v.unknown() })) ?? []
  const body = first && others.length > 0 ? v.union([first, ...others]) : first
  const description = [variant && `Action \`${variant}\`.`, describeLimits(route), route.description].join(' ').trim()
  return [signature, { ...route, body, headers, description }]
}
