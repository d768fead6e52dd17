import * as v from 'valibot'
import type { DeepReadonly } from '../route.ts'
import { described, optionalText } from '../values.ts'
import { describeLimits, type Limits, type Microversion, within } from './microversions.ts'

/** What an answer depends on besides its resource. */
export interface Viewer {
  readonly version: Microversion
  readonly admin: boolean
  /** The endpoint that the client used, with or without its project. */
  readonly baseUrl: string
}

/** Gives a value of a resource, or `undefined` where this viewer has none. */
export type Getter<T, R = unknown> = (source: T, viewer: Viewer) => R | undefined

export type Field<T, R = unknown, L = Limits> = Getter<T, R> & { readonly schema: v.GenericSchema; readonly limits?: L }

/** A resource as it is shown, by wire name. Declare one with `satisfies`, which keeps the type of each field. */
export type Fields<T> = Readonly<Record<string, Field<T>>>

/** A resource as it is shown at the newest microversion. */
export type Shown<F extends Fields<never>> = {
  readonly [K in keyof F as F[K] extends Field<never, unknown, { until: string }> ? never : K]: ValueOf<F[K]>
}

type ValueOf<F> = F extends Field<never, infer R, infer L> ? R | (L extends { admin: true } ? undefined : never) : never

export function limited<T, R>(limits: Limits, get: Getter<T, R>): Getter<T, R> {
  return (source, viewer) =>
    within(viewer.version, limits) && (viewer.admin || !limits.admin) ? get(source, viewer) : undefined
}

type Declare<R> = <T, const L extends Limits>(get: (source: T, viewer: Viewer) => R, limits?: L) => Field<T, R, L>

/** Makes the function that declares fields of one type. */
export function typed<R>(type: v.GenericSchema<R>): Declare<DeepReadonly<R>> {
  return (get, limits) => {
    const schema = limits ? v.optional(described(type, describeLimits(limits))) : type
    return Object.assign(limited(limits ?? {}, get), { schema, limits })
  }
}

export const text = typed(v.string())
export const textOrNull = typed(optionalText)
export const texts = typed(v.array(v.string()))
export const pairs = typed(v.record(v.string(), v.string()))
export const flag = typed(v.boolean())
export const number = typed(v.number())
export const numberOrNull = typed(v.nullable(v.number()))

/** A field of a feature that Berth leaves out. */
export const alwaysNull = <const L extends Limits>(limits?: L): Field<unknown, null, L> =>
  typed(v.null())(() => null, limits)

/** From milliseconds to UTC with six decimals and no zone, which is the only form that clients parse. */
export function time<T>(get: (source: T) => number | null, limits?: Limits): Field<T, string | null> {
  const format = (at: number | null): string | null => (at === null ? null : new Date(at).toJSON().replace('Z', '000'))
  return textOrNull((source) => format(get(source)), limits)
}

export const createdAt = (limits?: Limits): Field<{ readonly createdAt: number }, string | null> =>
  time((source) => source.createdAt, limits)

/** Null until the first change. */
export const updatedAt = (limits?: Limits): Field<{ readonly revision: number; readonly updatedAt: number }> =>
  time((source) => (source.revision > 1 ? source.updatedAt : null), limits)

export const LinksSchema = v.array(v.object({ rel: v.string(), href: v.string() }))

export function links<T>(path: (source: T) => string): Field<T> {
  return typed(LinksSchema)((source, { baseUrl }) =>
    ['self', 'bookmark'].map((rel) => ({ rel, href: `${baseUrl}/${path(source)}` })),
  )
}

export function render<T, F extends Fields<T>>(viewer: Viewer, fields: F, source: T): Shown<F> {
  const entries = Object.entries(fields).map(([name, field]) => [name, field(source, viewer)])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

/** The schema of what `render` makes, at any microversion. A title names it in the OpenAPI document. */
export function schemaOf<F extends Fields<never>>(fields: F, title?: string): v.GenericSchema<Shown<F>> {
  const object = v.object(Object.fromEntries(Object.entries(fields).map(([name, { schema }]) => [name, schema])))
  return (title ? v.pipe(object, v.title(title)) : object) as v.GenericSchema as v.GenericSchema<Shown<F>>
}

export function only<V>(fields: Readonly<Record<string, V>>, ...names: string[]): Record<string, V> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.includes(name)))
}

export function without<V>(fields: Readonly<Record<string, V>>, ...names: string[]): Record<string, V> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)))
}
