import type * as v from 'valibot'
import { refusal } from '../../core/platform/errors.ts'
import type { Named } from '../../core/share/model.ts'
import { type Getter, limited } from './fields.ts'
import type { Limits } from './microversions.ts'
import { parseDictionary } from './python-dictionary.ts'
import { parseNamed } from './values.ts'

/** Turns the text of a query parameter into a test, or into `undefined` if this viewer's is to be ignored. */
export type Filter<T> = Getter<string, (item: T) => boolean>

export type Filters<T> = Readonly<Record<string, Filter<T>>>

/** Matches a value by its text, or any one of a list of values. */
export function equals<T>(get: Getter<T>, limits: Limits = {}): Filter<T> {
  const matches = (value: unknown, text: string): boolean =>
    value !== null && value !== undefined && String(value) === (typeof value === 'boolean' ? text.toLowerCase() : text)
  return limited(limits, (text, viewer) => (item) => [get(item, viewer)].flat().some((value) => matches(value, text)))
}

/** A filter of the same name for each field. */
export function byEach<T>(fields: Readonly<Record<string, Getter<T>>>): Filters<T> {
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, equals(field)]))
}

/** Matches a part of a text, in any case. */
function contains<T>(get: (item: T) => string | null, limits: Limits): Filter<T> {
  return limited(limits, (text) => (item) => get(item)?.toLowerCase().includes(text.toLowerCase()) ?? false)
}

export const byName: Filters<Named> = {
  name: equals((item) => item.name),
  description: equals((item) => item.description, { since: '2.36' }),
  'name~': contains((item) => item.name, { since: '2.36' }),
  'description~': contains((item) => item.description, { since: '2.36' }),
}

/** Matches what has every pair of a dictionary such as `{'tier': 'gold'}`. */
export const byMetadata: Filter<{ readonly metadata: Readonly<Record<string, string>> }> = (text) => {
  const wanted = Object.entries(parseDictionary(text))
  return ({ metadata }) => wanted.every(([key, value]) => metadata[key] === value)
}

/** Both bounds include the moment that `schema` makes of their text. */
export function byCreation(schema: v.GenericSchema<unknown, number>, limits: Limits): Filters<{ createdAt: number }> {
  const bound = (name: string, sign: number): Filter<{ createdAt: number }> =>
    limited(limits, (text) => {
      const time = parseNamed(name, schema, text)
      return ({ createdAt }) => sign * (createdAt - time) >= 0
    })
  return { created_since: bound('created_since', 1), created_before: bound('created_before', -1) }
}

/** For a filter on something that only admins see: ignoring it would answer another question than was asked. */
export function refusedToMembers<T>(name: string, get: Getter<T>): Filter<T> {
  return (text, viewer) => {
    if (!viewer.admin) throw refusal('forbidden', `Filtering by ${name} needs the admin role.`)
    return equals(get)(text, viewer)
  }
}
