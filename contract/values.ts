import * as v from 'valibot'
import { formatAddress, parseAddress } from '../core/ip/address.ts'
import { parseMac } from '../core/ip/mac.ts'
import { formatPrefix, parsePrefix } from '../core/ip/prefix.ts'
import { refusal } from '../core/platform/errors.ts'

const LONGEST_QUOTE = 80

/** Checks input, and refuses it by naming the first field at fault. Messages in schemas read "must be …". */
export function parse<S extends v.GenericSchema>(schema: S, value: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true })
  if (result.success) return result.output
  throw refusal('invalid', describeIssue(result.issues[0]))
}

/** One sentence for a user. It never repeats the value of a password or a secret. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  const field = shortened(v.getDotPath(issue) ?? 'the request')
  if (issue.expected === 'never') return `Unknown field ${field}. Check its spelling, or leave it out.`
  if (issue.input === undefined) return `Missing field ${field}.`
  const generic = /^Invalid \w+:/.test(issue.message)
  const unit = /length/.test(issue.type) ? 'of length ' : ''
  const rule = generic ? `must be ${unit}${issue.expected ?? `a valid ${issue.type}`}` : issue.message
  const hidden = typeof issue.input === 'object' || /password|secret|token/i.test(field)
  const got = hidden
    ? ''
    : `, not ${shortened(typeof issue.input === 'string' ? `'${issue.input}'` : `${issue.input}`)}`
  return `Invalid input for ${field}: ${rule.replace(/\.$/, '')}${got}.`
}

function shortened(text: string): string {
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text
}

/** Text in its one stored spelling. `read` answers `undefined` for text that it cannot read. */
export function canonical(read: (text: string) => string | undefined, rule: string): v.GenericSchema<string, string> {
  return v.pipe(
    v.string(rule),
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      const spelling = read(dataset.value)
      if (spelling === undefined) addIssue({ message: rule })
      return spelling ?? NEVER
    }),
  )
}

/** Any text up to a length. */
export function text(longest = 255): v.GenericSchema<string, string> {
  return v.pipe(v.string('must be text'), v.maxLength(longest, `must have at most ${longest} characters`))
}

export const optionalText = v.nullable(v.string())

/** Adds the description that the OpenAPI document shows. */
export function described<S extends v.GenericSchema>(schema: S, description: string): S {
  return v.pipe(schema, v.description(description)) as unknown as S
}

export const ipAddress = canonical((input) => {
  const parsed = parseAddress(input)
  return parsed && formatAddress(parsed)
}, 'must be an IP address, such as 192.0.2.10 or 2001:db8::10')

/** Host bits are cleared. */
export const cidr = canonical((input) => {
  const parsed = parsePrefix(input)
  return parsed && formatPrefix(parsed)
}, 'must be a CIDR, such as 192.0.2.0/24 or 2001:db8::/64')

export const macAddress = canonical(parseMac, 'must be a MAC address, such as fa:16:3e:00:00:01')

/** A whole number in a query string. */
export function queryInteger(least: number, most: number): v.GenericSchema<string, number> {
  const rule = `must be a whole number from ${least} to ${most}`
  return v.pipe(
    v.string(),
    v.regex(/^-?\d+$/, rule),
    v.transform(Number),
    v.minValue(least, rule),
    v.maxValue(most, rule),
  )
}

/** A yes or no in a query string. A name with no value means yes. */
export const queryBoolean: v.GenericSchema<string, boolean> = v.pipe(
  v.string(),
  v.regex(/^(true|false|1|0|)$/i, 'must be true or false'),
  v.transform((input) => !/^(false|0)$/i.test(input)),
)

/** A count of addresses in an answer. The client reads it as a bigint only if a number could not hold it. */
export const bigCount: v.GenericSchema<number | bigint> = v.union([v.number(), v.bigint()])

const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i
const INSTANT_RULE = 'must be a time such as 2030-01-31T12:00:00Z'

function parseInstant(input: string): number {
  const [, day, time = '00:00', zone = 'Z'] = INSTANT.exec(input) ?? []
  // Date.parse would take 30 February for a day in March.
  const real = day !== undefined && new Date(day).toJSON()?.startsWith(day)
  return real ? Date.parse(`${day}T${time}${zone.toUpperCase()}`) : Number.NaN
}

/** An ISO 8601 time, read as milliseconds. With no zone it is UTC. */
export const instant: v.GenericSchema<string, number> = v.pipe(
  v.string(INSTANT_RULE),
  v.check((input) => !Number.isNaN(parseInstant(input)), INSTANT_RULE),
  v.transform(parseInstant),
)

/** The filters by tags that lists take. Each is given the tags that it names, and a test for one. */
export const TAG_FILTERS = new Map<string, (wanted: readonly string[], has: (tag: string) => boolean) => boolean>([
  ['tags', (wanted, has) => wanted.every(has)],
  ['tags-any', (wanted, has) => wanted.some(has)],
  ['not-tags', (wanted, has) => !wanted.every(has)],
  ['not-tags-any', (wanted, has) => !wanted.some(has)],
])
