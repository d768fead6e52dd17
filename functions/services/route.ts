import { ProjectPageQuery } from '../../contract/paging.ts'
import { parse } from '../../contract/values.ts'
import type { Walk } from '../../core/platform/store/shards.ts'
import type { Fields, Kit, ServiceRoute } from '../../core/services/plugin.ts'
import { fillPage } from '../http/page.ts'
import { byId, takePage } from '../http/pager.ts'

/** Lambda answers with at most 6 MiB, and the same items take up to three times more as XML. */
const PAGE_BYTES = 2_000_000

/** Declares a route whose handler's body is typed by its fields. */
export function serviceRoute<const F extends Fields>(route: ServiceRoute<F>): ServiceRoute {
  return route as ServiceRoute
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
      const { project_id, after, limit } = parse(ProjectPageQuery, query)
      const source = list(kit, project_id, { after, pageSize: limit + 1 })
      const { items, more } = await fillPage(source, { render: (item) => item, limit })
      // Rendering may leave out an item that is gone, so the items that were read say whether the list goes on.
      const end = more ? items.at(-1)?.id : null
      return takePage(name, await render(items, kit), {
        cursorOf: byId,
        render: (view) => view,
        end,
        maxBytes: PAGE_BYTES,
      })
    },
  }
}
