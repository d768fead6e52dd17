import * as v from 'valibot'
import type { Route } from '../route.ts'
import { queryBoolean, text } from '../values.ts'

/** Berth has one domain and one region. */
export const DOMAIN = { id: 'default', name: 'Default' } as const
export const REGION = 'RegionOne'

export const name = v.pipe(text(), v.trim(), v.nonEmpty('must not be empty'))
export const description = text(4096)
export const secret = v.pipe(text(4096), v.nonEmpty('must not be empty'))
export const domainId = v.nullish(v.literal(DOMAIN.id, "must be 'default', the only domain"))
export const idOrName = { id: v.nullish(text()), name: v.nullish(text()) }

/** Turns a request to the outside Keystone. */
export const outside = v.optional(queryBoolean)

const isOff = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0)

/** Accepting one and not honouring it would promise a protection that is not there. */
export const noOptions = v.nullish(
  v.record(v.string(), v.pipe(v.unknown(), v.check(isOff, 'is not supported; it must be false'))),
)

/** Types for answers. */
export const string = v.string()
export const named = { id: string, name: string }
export const links = v.object({ self: string })
export const options = v.record(string, v.unknown())

/** The query parameters that keep the items whose field of that name is equal, without regard to case. */
export const EXACT_FILTERS = ['name', 'domain_id', 'parent_id', 'type', 'interface', 'service_id', 'region_id']

/** The route of a list, under the filters that all lists share and its own. */
export function listRoute<const Own extends v.ObjectEntries = Record<never, never>>(
  summary: string,
  key: string,
  item: v.GenericSchema,
  own?: Own,
): Route & {
  query: v.GenericSchema<unknown, v.InferOutput<v.LooseObjectSchema<Own, undefined>>>
  answer: v.GenericSchema
} {
  const shared = Object.fromEntries([...EXACT_FILTERS, 'marker'].map((filter) => [filter, v.optional(string)]))
  const paging = v.object({ self: string, previous: v.null(), next: v.nullable(string) })
  return {
    summary,
    query: v.looseObject({ ...shared, ...(own as Own), enabled: v.optional(queryBoolean) }) as never,
    answer: v.object({ [key]: v.array(item), links: paging, truncated: v.optional(v.literal(true)) }),
  }
}
