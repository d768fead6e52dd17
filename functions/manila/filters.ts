import type * as v from 'valibot'
import { isAdmin } from '../../core/platform/access.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { Named } from '../../core/share/model.ts'
import { type Field, type Fields, since } from './fields.ts'
import { parameter, queryFlag } from './input.ts'
import { parseDictionary } from './python-dictionary.ts'
import type { Call } from './route.ts'

/** Turns the text of a query parameter into a test, or into `undefined` if this caller's is to be ignored. */
export type Filter<T> = Field<string, (item: T) => boolean>

export type Filters<T> = Readonly<Record<string, Filter<T>>>

/** Matches a value by its text, or any one of a list of values. */
export function equals<T>(field: Field<T>): Filter<T> {
  return (text, call) => (item) =>
    [field(item, call)].flat().some((value) => {
      if (typeof value === 'boolean') return String(value) === text.toLowerCase()
      return value !== null && value !== undefined && String(value) === text
    })
}

/** A filter of the same name for each field. */
export function byEach<T>(fields: Fields<T>): Filters<T> {
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, equals(field)]))
}

/** Matches a part of a text, in any case. */
function contains<T>(field: (item: T) => string | null): Filter<T> {
  return (text) => (item) => field(item)?.toLowerCase().includes(text.toLowerCase()) ?? false
}

type Described = Pick<Named, 'name' | 'description'>

export const byName: Filters<Described> = {
  name: equals((item) => item.name),
  description: since(
    '2.36',
    equals((item: Described) => item.description),
  ),
  'name~': since(
    '2.36',
    contains((item: Described) => item.name),
  ),
  'description~': since(
    '2.36',
    contains((item: Described) => item.description),
  ),
}

/** Matches what has every pair of a dictionary such as `{'tier': 'gold'}`. */
export function hasPairs<T>(field: (item: T) => Readonly<Record<string, string>>): Filter<T> {
  return (text) => {
    const wanted = Object.entries(parseDictionary(text))
    return (item) => wanted.every(([key, value]) => field(item)[key] === value)
  }
}

/** `created_since` and `created_before`, both of which include the moment that `schema` makes of their text. */
export function byCreation(schema: v.GenericSchema<unknown, number>): {
  [name in 'created_since' | 'created_before']: Filter<{ readonly createdAt: number }>
} {
  const bound =
    (name: string, sign: number): Filter<{ readonly createdAt: number }> =>
    (text) => {
      const time = parameter(name, schema, text)
      return ({ createdAt }) => sign * (createdAt - time) >= 0
    }
  return { created_since: bound('created_since', 1), created_before: bound('created_before', -1) }
}

/** For a filter on something that only admins see: ignoring it would answer another question than was asked. */
export function refusedToMembers<T>(name: string, filter: Filter<T>): Filter<T> {
  return (text, call) => {
    if (!isAdmin(call.ctx)) throw refusal('forbidden', `Filtering by ${name} needs the admin role.`)
    return filter(text, call)
  }
}

/**
 * The project whose resources a list shows, or `undefined` for all. Clients send `all_tenants` whoever the user is,
 * so from a member it is ignored and not refused.
 */
export function listedProject({ ctx, query }: Call): string | undefined {
  if (!isAdmin(ctx)) return ctx.caller.projectId
  if (query.project_id) return query.project_id
  return query.all_tenants === '' || queryFlag(query, 'all_tenants') ? undefined : ctx.caller.projectId
}
