import { timestamp } from '../../contract/events/event.ts'
import { type SearchResults, searchRoutes } from '../../contract/native/search.ts'
import type { Findable } from '../../core/search/indexing.ts'
import { search } from '../../core/search/search.ts'
import { implement } from '../http/endpoints.ts'

function renderMatch({ id, name, projectId }: Findable): SearchResults['ports'][number] {
  return { id, name, project_id: projectId }
}

export const searchEndpoints = implement(searchRoutes, {
  'GET /search': async ({ ctx, query: { text, limit, network_id: networkId } }) => {
    const { ports, shares, pastHolders } = await search(ctx, { text: text.trim(), limit, networkId })
    return {
      ports: ports.found.map(renderMatch),
      shares: shares.found.map(renderMatch),
      past_holders: pastHolders.map((holder) => ({
        port_id: holder.portId,
        name: holder.name,
        project_id: holder.projectId,
        network_id: holder.networkId,
        mac_address: holder.mac,
        addresses: holder.addresses,
        until: timestamp(holder.until),
      })),
      more: ports.more || shares.more,
    }
  },
})
