import { isAdmin } from '../../core/platform/access.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import { type Microversion, within } from './microversions.ts'
import type { Call } from './route.ts'

/** Gives one field of a resource, or `undefined` where this caller's answer has no such field. */
export type Field<T, R = unknown> = (source: T, call: Call) => R | undefined

/** A resource as it is shown, by wire name. */
export type Fields<T> = Readonly<Record<string, Field<T>>>

/** Confines a field, or a filter, to a microversion and those after it. */
export function since<T, R>(version: Microversion, field: Field<T, R>): Field<T, R> {
  return (source, call) => (within(call.version, { since: version }) ? field(source, call) : undefined)
}

/** Confines a field, or a filter, to a microversion and those before it. */
export function until<T, R>(version: Microversion, field: Field<T, R>): Field<T, R> {
  return (source, call) => (within(call.version, { until: version }) ? field(source, call) : undefined)
}

export function forAdmins<T, R>(field: Field<T, R>): Field<T, R> {
  return (source, call) => (isAdmin(call.ctx) ? field(source, call) : undefined)
}

export function render<T>(call: Call, fields: Fields<T>, source: T): Record<string, unknown> {
  const entries = Object.entries(fields).map(([name, field]) => [name, field(source, call)])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

export function only<T>(fields: Fields<T>, ...names: string[]): Fields<T> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.includes(name)))
}

export function without<T>(fields: Fields<T>, ...names: string[]): Fields<T> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)))
}

/** UTC with six decimals and no zone, which is the only form that clients parse. */
export function timestamp(milliseconds: number | null): string | null {
  return milliseconds === null ? null : `${new Date(milliseconds).toISOString().slice(0, -1)}000`
}

export const createdAt = ({ createdAt }: Pick<Resource, 'createdAt'>): string | null => timestamp(createdAt)

/** Null until the first change. */
export const updatedAt = ({ revision, updatedAt }: Resource): string | null =>
  timestamp(revision > 1 ? updatedAt : null)

/** The `links` of a resource whose URL is its id under `collection`. */
export function linksUnder(collection: string): Field<{ readonly id: string }> {
  return ({ id }, { baseUrl }) => ['self', 'bookmark'].map((rel) => ({ rel, href: `${baseUrl}/${collection}/${id}` }))
}
