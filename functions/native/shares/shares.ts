import * as v from 'valibot'
import { joinStorage } from '../../../contract/native/feeds.ts'
import type { Storage } from '../../../contract/native/storage.ts'
import { type StorageInterface, StorageSchema } from '../../../contract/native/storage.ts'
import { text } from '../../../contract/values.ts'
import { type Allocation, SERVER_STATUSES, type ShareServer } from '../../../core/share/model.ts'
import { retryShareServer, setUpdateSupport } from '../../../core/share/servers/servers.ts'
import { type StoragePart, storageParts } from '../../../core/share/servers/storage.ts'
import { next, PageQuery, takePage } from '../hosts-paging.ts'
import { type Route, route } from '../route.ts'

/** Each export costs a read of its rules. Without a limit of the caller's, this keeps a page within a request's time. */
const PARTS_PER_PAGE = 2000

const ServerSchema = v.object({
  id: v.string(),
  host: v.string(),
  status: v.picklist(SERVER_STATUSES),
  network_allocation_update_support: v.boolean(),
  failure: v.pipe(v.nullable(v.string()), v.description('Why its last set-up, update or deletion failed.')),
})

export type ServerSummary = v.InferOutput<typeof ServerSchema>

function summaryOf({ id, host, status, updateSupport, failure, pending }: ShareServer): ServerSummary {
  const reason = pending ? null : (failure?.reason ?? null)
  return { id, host, status, network_allocation_update_support: updateSupport, failure: reason }
}

function interfaceOf(allocation: Allocation): StorageInterface {
  return {
    port_id: allocation.portId,
    mac_address: allocation.mac,
    ip_address: allocation.address,
    cidr: allocation.cidr,
    gateway: allocation.gateway,
    routes: [...allocation.routes],
    mtu: allocation.mtu,
    segment_id: allocation.segmentId ?? '',
    network_type: allocation.networkType ?? 'flat',
    physical_network: allocation.physicalNetwork,
    segmentation_id: allocation.segmentationId,
    admin: allocation.shareSubnetId === null,
  }
}

function partView({ servers, forwarders }: StoragePart): Omit<Storage, 'host'> {
  return {
    servers: servers.map(({ id, backend, allocations, exports }) => ({
      id,
      backend,
      interfaces: allocations.map(interfaceOf),
      exports: exports.map(({ shareId, path, size, isNew, clients }) => ({
        share_id: shareId,
        path,
        size_gb: size,
        is_new: isNew,
        clients: [...clients],
      })),
    })),
    forwarders: forwarders.map(({ id, service, tenant }) => ({
      id,
      service: interfaceOf(service),
      tenant: interfaceOf(tenant),
    })),
  }
}

export const shareRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/hosts/:name/storage',
      summary: 'The share servers, exports and forwarding that a host should have',
      query: PageQuery,
      response: v.object({ ...StorageSchema.entries, next }),
    },
    async ({ ctx, params, query: { after, limit = PARTS_PER_PAGE } }) => {
      const page = await takePage(storageParts(ctx, params.name, after), (part) => part.cursor, partView, limit)
      return { ...joinStorage(params.name, page.items), next: page.next }
    },
  ),
  route(
    {
      method: 'PUT',
      path: '/share-servers/capabilities',
      summary: 'Set a capability on existing share servers: on all of them, or on none',
      body: v.strictObject({
        share_server_ids: v.pipe(v.array(text()), v.minLength(1, 'must name at least one share server')),
        network_allocation_update_support: v.boolean(),
      }),
      response: v.object({ share_servers: v.array(ServerSchema) }),
    },
    async ({ ctx, body }) => {
      const servers = await setUpdateSupport(ctx, body.share_server_ids, body.network_allocation_update_support)
      return { share_servers: servers.map(summaryOf) }
    },
  ),
  route(
    {
      method: 'POST',
      path: '/share-servers/:id/retry',
      summary: 'Do again the set-up, update or deletion that failed; null if the server is then gone',
      response: v.object({ share_server: v.nullable(ServerSchema) }),
      status: 202,
    },
    async ({ ctx, params }) => {
      const server = await retryShareServer(ctx, params.id)
      return { share_server: server ? summaryOf(server) : null }
    },
  ),
]
