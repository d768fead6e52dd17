import * as v from 'valibot'
import { canonical } from '../values.ts'

// The values of attributes, with the coercions that Neutron's clients rely on.

/** `Sent` is the plain form, which the client's types show. */
type Schema<T, Sent = T> = v.GenericSchema<Sent, T>

const A_FLAG = 'must be true or false'
const AN_INTEGER = 'must be a whole number'

/** Neutron reports a value that it cannot convert in another way than one that is not valid. */
export const CONVERSIONS: readonly string[] = [A_FLAG, AN_INTEGER]

/** A value that `read` turns into its one form, or refuses with `undefined`. */
function converted<T>(expected: string, read: (value: unknown) => T | undefined): Schema<T> {
  return v.pipe(
    v.unknown(),
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      const value = read(dataset.value)
      if (value !== undefined) return value
      addIssue({ message: expected })
      return NEVER
    }),
  ) as Schema<T>
}

export function readFlag(value: unknown): boolean | undefined {
  if (typeof value === 'object') return undefined
  if (/^(true|t|yes|y|on|1)$/i.test(String(value))) return true
  return /^(false|f|no|n|off|0)$/i.test(String(value)) ? false : undefined
}

export function readInteger(value: unknown): number | undefined {
  return typeof value !== 'object' && /^[+-]?\d{1,15}$/.test(String(value).trim()) ? Number(value) : undefined
}

export const flag = converted(A_FLAG, readFlag)
export const integer = converted(AN_INTEGER, readInteger)

export const uuid = canonical(
  (value) => (/^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i.test(value) ? value.toLowerCase() : undefined),
  'must be a UUID',
)

/** Lengths are in characters, not in UTF-16 units. */
export function textUpTo(length: number): Schema<string> {
  const fits = (value: string): boolean => value.length <= length || [...value].length <= length
  return canonical((value) => (fits(value) ? value : undefined), `must be text of at most ${length} characters`)
}

export const text = textUpTo(255)

export const filledText: Schema<string> = v.pipe(
  text,
  v.check((value) => value.trim() !== '', 'must not be blank'),
)

export const LARGEST_INTEGER = 2 ** 31 - 1

export function integerFrom(least: number, most: number): Schema<number> {
  const expected = `must be from ${least} to ${most}`
  return v.pipe(integer, v.minValue(least, expected), v.maxValue(most, expected))
}

export const family: Schema<4 | 6> = v.pipe(integer, v.picklist([4, 6], 'must be 4 or 6')) as Schema<4 | 6>

export function oneOf<const T extends string>(options: readonly T[]): Schema<T> {
  return v.picklist(options, `must be one of ${options.join(', ')}`)
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export const anyObject = converted('must be an object', (value) => (isObject(value) ? value : undefined))

export function objectOf<const E extends v.ObjectEntries>(
  entries: E,
): Schema<v.InferOutput<v.StrictObjectSchema<E, undefined>>, v.InferInput<v.StrictObjectSchema<E, undefined>>> {
  const expected = `must be an object with the keys ${Object.keys(entries).join(', ')}`
  return v.pipe(v.unknown(), v.check(isObject, expected), v.strictObject(entries)) as never
}

/** Above every list's own limit. A body can hold a million members, and checking them all would take seconds. */
export const LONGEST_LIST = 10_000

/** Null is the empty list. */
export function listOf<T, Sent>(item: Schema<T, Sent>): Schema<T[], Sent[]> {
  return v.pipe(
    v.unknown(),
    v.transform((value) => value ?? []),
    v.check(
      (value) => !Array.isArray(value) || value.length <= LONGEST_LIST,
      `must have at most ${LONGEST_LIST} items`,
    ),
    v.array(item, 'must be a list'),
  ) as Schema<T[], Sent[]>
}

/** A list in which nothing comes twice. */
export function setOf<T, Sent>(item: Schema<T, Sent>, most = Number.POSITIVE_INFINITY): Schema<T[], Sent[]> {
  return v.pipe(
    listOf(item),
    v.check((items) => items.length <= most, `must have at most ${most} items`),
    v.check((items) => !hasRepeats(items), 'must have no duplicates'),
  )
}

export function hasRepeats(items: readonly unknown[]): boolean {
  return new Set(items.map((item) => JSON.stringify(item))).size < items.length
}

const MOST_TAGS = 50

export const tagList = v.pipe(setOf(text), v.maxLength(MOST_TAGS, `must have at most ${MOST_TAGS} tags`))
