import * as v from 'valibot'
import { badRequest } from './error.ts'
import { readFlag, readInteger } from './values.ts'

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
