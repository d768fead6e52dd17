import * as v from 'valibot'
import { canonical, instant, parse, queryInteger, text } from '../../contract/values.ts'
import { refusal } from '../../core/platform/errors.ts'
import { parseFlag } from '../../core/share/backends/extra-specs.ts'
import { Fault } from './faults.ts'
import type { Call } from './route.ts'

// Clients send keys that mean nothing here, and null for what they leave out. So objects are never strict.

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The fields under a body's one key. Without that key the status is `unwrapped`, which differs by route. */
export async function readWrapped<S extends v.GenericSchema>(
  call: Call,
  key: string,
  schema: S,
  unwrapped: 400 | 422 = 400,
): Promise<v.InferOutput<S>> {
  const body = await call.body()
  const fields = isObject(body) ? body[key] : undefined
  if (!isObject(fields)) throw new Fault(unwrapped, `The body must be an object of the form {"${key}": {…}}.`)
  return parse(schema, fields)
}

export async function readBody<S extends v.GenericSchema>(call: Call, schema: S): Promise<v.InferOutput<S>> {
  return parse(schema, await call.body())
}

/** The argument of a `reset_status` action. */
export async function readStatus<S extends string>(call: Call, statuses: readonly S[]): Promise<S> {
  return (await readBody(call, v.object({ status: oneOf(statuses) }))).status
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

type Naming = Partial<Record<keyof typeof naming, string | null>>

export function toNaming(sent: Naming): Pick<Naming, 'name' | 'description'> {
  const { name = sent.display_name, description = sent.display_description } = sent
  return { name, description }
}

/** Null means the same as leaving the field out. */
export function omissible<I, O>(
  schema: v.GenericSchema<I, O>,
): v.OptionalSchema<v.GenericSchema<I | null, O | undefined>, undefined> {
  return v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  )
}

/** An id or a name. Some clients send the empty text for none. */
export const reference = omissible(
  v.pipe(
    text(),
    v.transform((value) => value || undefined),
  ),
)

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

/**
 * A user's keys with a text each; a number or a boolean becomes the text that Python makes of it. Unlike `v.record`,
 * it keeps keys such as `constructor`.
 */
export const pairs: v.GenericSchema<unknown, Record<string, string>> = v.pipe(
  v.custom<Record<string, unknown>>(isObject, 'must be an object'),
  v.check((object) => Object.values(object).every((value) => typeof value !== 'object'), 'must have text for values'),
  v.transform((object) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, asText(value)]))),
)

function asText(value: unknown): string {
  if (typeof value !== 'boolean') return String(value)
  return value ? 'True' : 'False'
}

/** For a PUT of one key, whose body must hold that key and no other. */
export function requireOnlyKey(sent: object, key: string): void {
  const keys = Object.keys(sent)
  if (keys.length !== 1 || keys[0] !== key)
    throw refusal('invalid', `The body must have one key, ${key}, as in the URL.`)
}

/** A date with no time. */
export const day = v.pipe(v.string(), v.isoDate('must be a date such as 2030-01-31'), instant)

/** Checks the text of one query parameter, and names it in the refusal. */
export function parameter<T>(name: string, schema: v.GenericSchema<unknown, T>, input: string): T {
  return parse(v.object({ [name]: schema }), { [name]: input })[name] as T
}

export function queryFlag(query: Call['query'], name: string): boolean | undefined {
  const input = query[name]
  return input === undefined ? undefined : parameter(name, flag, input)
}

export function queryCount(query: Call['query'], name: string): number {
  return parameter(name, queryInteger(0, Number.MAX_SAFE_INTEGER), query[name] ?? '0')
}
