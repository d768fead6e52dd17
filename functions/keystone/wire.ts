import * as v from 'valibot'
import { toJson } from '../../contract/json.ts'
import { EXACT_FILTERS } from '../../contract/keystone/values.ts'
import type { Routes } from '../../contract/route.ts'
import { parse, queryBoolean } from '../../contract/values.ts'
import { folded, USER_ROLES, type UserRole } from '../../core/identity/model.ts'
import { notFound, refusal } from '../../core/platform/errors.ts'
import { derivedId } from '../../core/platform/store/resource.ts'
import { type Endpoint, type Handlers, implement } from '../http/endpoints.ts'
import { type Exchange, publicUrl } from '../http/env.ts'
import { json } from '../http/json.ts'
import { fillPage, type Source, sizeInAnswer } from '../http/page.ts'

/** The id of something that is not stored, such as a role. It is the same in every deployment. */
export function fixedId(...parts: string[]): string {
  return derivedId(...parts).replaceAll('-', '')
}

export function roleReference(name: string): { id: string; name: string } {
  return { id: fixedId('role', name), name }
}

export function roleById(id: string): UserRole {
  const role = USER_ROLES.find((name) => roleReference(name).id === id)
  if (!role) throw notFound('role', id)
  return role
}

export function identityUrl(c: Exchange, path = ''): string {
  return `${publicUrl(c)}/identity/v3${path}`
}

/** Keystone writes microseconds. */
export function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace('Z', '000Z')
}

/** Most clients read one page only, so it is as large as Lambda's 6 MiB allow. */
const PAGE_BYTES = 6_000_000

/** A role assignment has no id, so its link stands in. */
function markerOf({ id, links }: Record<string, unknown>): string {
  return String(id ?? (links as { assignment?: string }).assignment)
}

/**
 * A list in Keystone's form, under the filters that all of its lists share. It has one page, unless that would be too
 * large to send: then it is marked `truncated`, as by Keystone's own list limit, and links to the rest.
 */
export async function listing(c: Exchange, key: string, items: Source<Record<string, unknown>>): Promise<Response> {
  const query = c.req.query()
  const { enabled } = parse(v.object({ enabled: v.optional(queryBoolean) }), query)
  const matches = (item: Record<string, unknown>): boolean =>
    (enabled === undefined || (item.enabled ?? enabled) === enabled) &&
    EXACT_FILTERS.every((field) => {
      const wanted = query[field]
      // keystoneclient asks for what belongs to no domain with the text "None".
      return wanted === undefined || !(field in item) || folded(String(item[field] ?? 'None')) === folded(wanted)
    })
  async function* beyondMarker(): AsyncGenerator<Record<string, unknown>> {
    let started = !query.marker
    for await (const item of items) {
      if (!matches(item)) continue
      if (started) yield item
      else started = markerOf(item) === query.marker
    }
    if (!started) throw refusal('invalid', `Marker ${query.marker} is not in this list. List again from the start.`)
  }
  const { items: page, more } = await fillPage(beyondMarker(), {
    render: (item) => item,
    bytes: { most: PAGE_BYTES, of: (item) => sizeInAnswer(toJson(item)) },
  })
  const last = more ? page.at(-1) : undefined
  const self = publicUrl(c) + c.req.path
  const next = last ? `${self}?${new URLSearchParams({ ...query, marker: markerOf(last) })}` : null
  return json(c, { [key]: page, links: { self, previous: null, next }, truncated: last && true })
}

/** Of a parameter that a query repeats, Keystone takes the first value. */
export function serve<Table extends Routes>(routes: Table, handlers: Handlers<NoInfer<Table>>): Endpoint[] {
  return implement(routes, handlers, { readQuery: (c, schema) => parse(schema, c.req.query()) })
}
