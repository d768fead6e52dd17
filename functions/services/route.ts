import * as v from 'valibot'
import { parse, queryInteger, text } from '../../contract/values.ts'
import type { Walk } from '../../core/platform/store/shards.ts'
import type { Fields, Kit, ServiceRoute } from '../../core/services/plugin.ts'
import { fillPage, fitted, type Page } from '../http/page.ts'

/** Declares a route whose handler's body is typed by its fields. */
export function serviceRoute<const F extends Fields>(route: ServiceRoute<F>): ServiceRoute {
  return route as ServiceRoute
}

export const listQuery = v.strictObject({
  project_id: v.optional(text()),
  after: v.optional(text()),
  limit: v.optional(queryInteger(1, 1000), '1000'),
})

export async function pageOf<T extends { readonly id: string }>(
  { project_id, after, limit }: v.InferOutput<typeof listQuery>,
  list: (projectId: string | undefined, walk: Walk) => AsyncIterable<T>,
): Promise<Page<T>> {
  const source = list(project_id, { after, pageSize: limit + 1 })
  const { items, more } = await fillPage(source, { render: (item) => item, limit })
  return { items, next: more ? (items.at(-1)?.id ?? null) : null }
}

/** `GET /NAME`, a page at a time. */
export function listRoute<T extends { readonly id: string }>(
  name: string,
  list: (kit: Kit, projectId: string | undefined, walk: Walk) => AsyncIterable<T>,
  render: (items: T[], kit: Kit) => { id: string }[] | Promise<{ id: string }[]>,
): ServiceRoute {
  return {
    method: 'GET',
    path: `/${name}`,
    role: 'reader',
    async handle(kit, { query }) {
      const found = await pageOf(parse(listQuery, query), (projectId, walk) => list(kit, projectId, walk))
      const { items, next } = fitted(await render(found.items, kit), found.next)
      return { [name]: items, next }
    },
  }
}
