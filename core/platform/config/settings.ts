import * as v from 'valibot'
import type { Context } from '../context.ts'
import type { Row } from '../store/item.ts'
import { readControls } from '../store/mode.ts'

/** A configuration file as it is stored: text by section and key. Each domain reads its own sections. */
export type Sections = Readonly<Record<string, Readonly<Record<string, string>>>>

export { CACHE_MS as CONFIG_CACHE_MS, CONFIG_KEY } from '../store/mode.ts'

const NONE: Sections = {}

/** The stored configuration. It is cached, or its item would be read by every request. */
export async function configRow(ctx: Context, options?: { fresh?: boolean }): Promise<Row<Sections> | undefined> {
  return (await readControls(ctx, options)).config as Row<Sections> | undefined
}

/** One section with a fixed name. Its schema turns the section's text into values, and holds the defaults. */
export interface Settings<T> {
  readonly section: string
  readonly schema: v.GenericSchema<unknown, T>
  /** The text that the schema is given. */
  keysIn(ctx: Context, sections: Sections): Sections[string]
  read(ctx: Context, options?: { fresh?: boolean }): Promise<T>
}

/**
 * Operators name their own back ends and helpers, and may have used the name of a section before Berth did. With
 * `unlessOwned` such a section stays theirs, and these settings keep their defaults.
 */
export function defineSettings<T>(
  section: string,
  schema: v.GenericSchema<unknown, T>,
  { unlessOwned = false } = {},
): Settings<T> {
  const parsed = new WeakMap<Sections, T>()
  const keysIn: Settings<T>['keysIn'] = ({ domains }, sections) =>
    unlessOwned && domains.some((domain) => domain.ownsSection?.(sections, section)) ? {} : (sections[section] ?? {})
  return {
    section,
    schema,
    keysIn,
    async read(ctx, options) {
      const sections = (await configRow(ctx, options))?.data ?? NONE
      const values = parsed.get(sections) ?? v.parse(schema, keysIn(ctx, sections))
      parsed.set(sections, values)
      return values
    },
  }
}

/** A whole number between two bounds, from a file's text. */
export function integerSetting(least: number, most: number): v.GenericSchema<string, number> {
  const expected = `must be a whole number from ${least} to ${most}`
  return v.pipe(
    v.string(),
    v.regex(/^-?\d+$/, expected),
    v.transform(Number),
    v.minValue(least, expected),
    v.maxValue(most, expected),
  )
}

/** `true`, `False`, `yes`, `off`, `1` and the like. */
export const booleanSetting: v.GenericSchema<string, boolean> = v.pipe(
  v.string(),
  v.regex(/^(true|yes|on|1|false|no|off|0)$/i, 'must be true or false'),
  v.transform((text) => /^(true|yes|on|1)$/i.test(text)),
)

/** Items between commas. */
export const listSetting: v.GenericSchema<string, string[]> = v.pipe(
  v.string(),
  v.transform((text) => text.split(',').flatMap((item) => item.trim() || [])),
)

const NOT_A_URL = 'must be an http or https URL without a user name or password'

export const urlSetting = v.pipe(v.string(), v.url(NOT_A_URL), v.regex(/^https?:\/\/[^/@]+(\/|$)/i, NOT_A_URL))
export const textSetting = v.pipe(v.string(), v.nonEmpty('must not be empty'))
