import * as v from 'valibot'
import { readFlag, readInteger } from '../../contract/neutron/values.ts'
import { badRequest } from './errors.ts'
import type { Fields } from './fields.ts'

/** Turns the values that a query gives for one name into a test of a field as it is shown, or of the whole item. */
export type Filter<T> = (
  values: readonly string[],
  name: string,
  query: URLSearchParams,
) => (shown: unknown, item: T) => boolean

/** Any of the values. A list matches if one of its members does. */
export const exactly: Filter<unknown> = (values) => {
  const wanted = new Set(values)
  const matches = (shown: unknown): boolean => shown !== null && wanted.has(String(shown))
  return (shown) => (Array.isArray(shown) ? shown.some(matches) : matches(shown))
}

export const byFlag: Filter<unknown> = (values, name) => {
  const wanted = values.map((value) => {
    const flag = readFlag(value)
    if (flag === undefined)
      throw badRequest(`The filter ${name} must be true or false, not '${value}'.`, 'InvalidInput')
    return flag
  })
  return (shown) => wanted.includes(shown as boolean)
}

/** A filter's values as numbers are shown. The empty value is kept: it stands for none. */
export function numbersIn(values: readonly string[], name: string): string[] {
  return values.map((value) => {
    const number = value === '' ? value : readInteger(value)
    if (number !== undefined) return String(number)
    throw badRequest(`The filter ${name} must be a whole number, not '${value}'.`, 'InvalidInput')
  })
}

export const byNumber: Filter<unknown> = (values, name, query) => exactly(numbersIn(values, name), name, query)

/** For values with several spellings, such as addresses. */
export function bySpelling(schema: v.GenericSchema<string, string>): Filter<unknown> {
  return (values, name, query) =>
    exactly(
      values.map((value) => spelled(schema, value)),
      name,
      query,
    )
}

/** A value in its stored spelling, or as it came if it is not valid: then it matches nothing. */
export function spelled(schema: v.GenericSchema<string, string>, value: string): string {
  const result = v.safeParse(schema, value)
  return result.success ? result.output : value
}

/** The parameters that are not filters. */
const CONTROLS = new Set(['fields', 'limit', 'marker', 'page_reverse', 'sort_key', 'sort_dir'])

const TAG_FILTERS = new Map<string, (wanted: readonly string[], has: (tag: string) => boolean) => boolean>([
  ['tags', (wanted, has) => wanted.every(has)],
  ['tags-any', (wanted, has) => wanted.some(has)],
  ['not-tags', (wanted, has) => !wanted.every(has)],
  ['not-tags-any', (wanted, has) => !wanted.some(has)],
])

/** The test that a query's filters make together: every name must match, by any of its values. */
export function matcher<T>(fields: Fields<T>, query: URLSearchParams): (item: T) => boolean {
  const names = [...new Set(query.keys())].filter((name) => !CONTROLS.has(name))
  const tests = names.map((name): ((item: T) => boolean) => {
    const values = query.getAll(name)
    const byTags = TAG_FILTERS.get(name)
    const tagsOf = fields.tags?.show
    if (byTags && tagsOf) {
      const wanted = values.flatMap((value) => value.split(','))
      return (item) => byTags(wanted, (tag) => (tagsOf(item) as string[]).includes(tag))
    }
    const { filter, show } = fields[name] ?? {}
    if (!Object.hasOwn(fields, name) || !filter) throw badRequest(`['${name}'] is invalid attribute for filtering.`)
    const test = filter(values, name, query)
    return (item) => test(show?.(item), item)
  })
  return (item) => tests.every((test) => test(item))
}

/** The values of a filter, for narrowing a read through an index. No index lists the empty value. */
export function narrowing(query: URLSearchParams, name: string): string[] | undefined {
  const values = query.getAll(name === 'project_id' && !query.has(name) ? 'tenant_id' : name)
  return values.length === 0 || values.includes('') ? undefined : [...new Set(values)]
}

/** The filters that everything a project owns has an index for. */
export function ownedNarrowing(query: URLSearchParams): Partial<Record<'id' | 'name' | 'projectId', string[]>> {
  return { id: narrowing(query, 'id'), name: narrowing(query, 'name'), projectId: narrowing(query, 'project_id') }
}
