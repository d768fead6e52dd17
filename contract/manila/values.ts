import * as v from 'valibot'
import { parseFlag } from '../../core/share/specs/model.ts'
import { canonical, parse, queryInteger, text } from '../values.ts'

// Clients send keys that mean nothing here, and null for what they leave out. So objects are never strict.

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Checks one value, and names it in the refusal. */
export function parseNamed<T>(name: string, schema: v.GenericSchema<unknown, T>, input: unknown): T {
  return parse(v.object({ [name]: schema }), { [name]: input })[name] as T
}

export function oneOf<S extends string>(choices: readonly S[]): v.GenericSchema<S> {
  return v.picklist(choices, `must be one of ${choices.join(', ')}`)
}

/** Text that may be left as it is, or cleared with null. */
export const clearable = v.nullish(text())

/** Shares and snapshots take their name and description in two spellings. */
export const naming = {
  name: clearable,
  description: clearable,
  display_name: clearable,
  display_description: clearable,
}

type Omissible<I, O> = v.OptionalSchema<v.GenericSchema<I | null, O | undefined>, undefined>

/** Null means the same as leaving the field out. */
export function omissible<I, O>(schema: v.GenericSchema<I, O>): Omissible<I, O> {
  const dropNull = v.transform((value: O | null) => value ?? undefined)
  return v.optional(v.pipe(v.nullable(schema), dropNull))
}

const dropEmpty = v.transform((value: string) => value || undefined)

/** An id or a name. Some clients send the empty text for none. */
export const reference = omissible(v.pipe(text(), dropEmpty))

/** Clients send a yes or no as JSON or as any of its usual spellings. */
export const flag = v.pipe(
  v.union([v.boolean(), v.string(), v.number()], 'must be true or false'),
  v.transform(String),
  canonical((input) => parseFlag(input)?.toString(), 'must be true or false'),
  v.transform((spelling) => spelling === 'true'),
)

/** Clients send a number as JSON or as text. */
export function integer(least: number, most: number): v.GenericSchema<number | string, number> {
  return v.pipe(v.union([v.number(), v.string()], 'must be a number'), v.transform(String), queryInteger(least, most))
}

/** A number or a boolean becomes the text that Python makes of it. */
const asText = (value: unknown): string => (value === true ? 'True' : value === false ? 'False' : String(value))

/** A user's keys with a text each. Unlike `v.record`, it keeps keys such as `constructor`. */
export const pairs: v.GenericSchema<unknown, Record<string, string>> = v.pipe(
  v.custom<Record<string, unknown>>(isObject, 'must be an object'),
  v.check((object) => Object.values(object).every((value) => typeof value !== 'object'), 'must have text for values'),
  v.transform((object) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, asText(value)]))),
)

/** Metadata is stored in its resource's item and travels in its events, so both must keep room for the rest. */
const MAX_KIB = 64

const fits = (texts: string[], longest: number): boolean => texts.every(({ length }) => length > 0 && length <= longest)
const kibOf = (value: object): number => new TextEncoder().encode(JSON.stringify(value)).length / 1024

/** All of one resource's metadata. */
export const wholeMetadata = v.pipe(
  pairs,
  v.check((all) => fits(Object.keys(all), 255), 'must have keys of 1 to 255 characters'),
  v.check((all) => fits(Object.values(all), 1023), 'must have values of 1 to 1023 characters'),
  v.check((all) => kibOf(all) <= MAX_KIB, `must be at most ${MAX_KIB} KiB in all`),
)
