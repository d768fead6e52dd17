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
  read(ctx: Context, options?: { fresh?: boolean }): Promise<T>
}

export function defineSettings<T>(section: string, schema: v.GenericSchema<unknown, T>): Settings<T> {
  const parsed = new WeakMap<Sections, T>()
  return {
    section,
    schema,
    async read(ctx, options) {
      const sections = (await configRow(ctx, options))?.data ?? NONE
      const values = parsed.get(sections) ?? v.parse(schema, sections[section] ?? {})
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
