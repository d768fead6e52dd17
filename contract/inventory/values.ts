import * as v from 'valibot'
import { hasRepeats, isObject, uuid } from '../neutron/values.ts'
import { cidr, ipAddress } from '../values.ts'

// The values of an export. Unlike a request's, they are never converted, and they take whatever may have been stored.

const fits = (value: string): boolean => value.length <= 255 || [...value].length <= 255
const truth = v.boolean('must be true or false')

export const id = uuid
export const text = v.pipe(v.string('must be text'), v.check(fits, 'must have at most 255 characters'))
export const line = v.pipe(text, v.regex(/^[^\r\n]*$/, 'must have no line break'))
export const word = v.pipe(
  text,
  v.regex(/^(?!\s)\P{Cc}+(?<!\s)$/u, 'must be a name with no control character or outer space'),
)
export const whole = v.pipe(v.number('must be a whole number'), v.safeInteger('must be a whole number'), v.minValue(0))
export const blank = v.optional(text, '')
export const yes = v.optional(truth, true)
export const no = v.optional(truth, false)

export const profile = v.pipe(
  v.record(v.string(), v.unknown(), 'must be an object'),
  v.check((value) => isObject(value) && JSON.stringify(value).length <= 4095, 'must fit in 4095 characters'),
)

export const addressOrCidr = v.pipe(
  v.string(),
  v.check((value) => v.is(value.includes('/') ? cidr : ipAddress, value), 'must be an IP address or a CIDR'),
)

export function list<T>(item: v.GenericSchema<T>, most: number): v.GenericSchema<readonly T[]> {
  return v.pipe(
    v.array(item, 'must be a list'),
    v.maxLength(most, `must have at most ${most} items`),
    v.check((items) => items.length < 2 || !hasRepeats(items), 'must have no duplicates'),
  ) as v.GenericSchema<readonly T[]>
}

/** A list that is empty unless it is given. */
export function some<T>(
  item: v.GenericSchema<T>,
  most: number,
): v.OptionalSchema<v.GenericSchema<readonly T[]>, readonly []> {
  return v.optional(list(item, most), [] as const)
}

export function orNull<S extends v.GenericSchema>(schema: S): v.OptionalSchema<v.NullableSchema<S, undefined>, null> {
  return v.optional(v.nullable(schema), null)
}
