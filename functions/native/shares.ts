import { joinStorage } from '../../contract/native/feeds.ts'
import { type ServerSummary, shareRoutes } from '../../contract/native/shares.ts'
import type { Storage, StorageExport, StorageInterface } from '../../contract/native/storage.ts'
import type { Allocation, ShareServer } from '../../core/share/model.ts'
import { retryShareServer, setUpdateSupport } from '../../core/share/servers/servers.ts'
import { type HostedExport, type StoragePart, storageParts } from '../../core/share/servers/storage.ts'
import { convertShare } from '../../core/share/shares/convert.ts'
import { getShare } from '../../core/share/shares/shares.ts'
import { implement } from '../http/endpoints.ts'
import { takePage } from '../http/pager.ts'

/** Each export costs a read of its rules. Without a limit of the caller's, this keeps a page within a request's time. */
const PARTS_PER_PAGE = 2000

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

export function renderExport({ shareId, path, size, isNew, rootSquash, clients }: HostedExport): StorageExport {
  return {
    share_id: shareId,
    path,
    size_gb: size,
    is_new: isNew,
    ...(rootSquash && { root_squash: true }),
    clients: [...clients],
  }
}

export function renderStorage({ servers, forwarders }: Omit<StoragePart, 'cursor'>): Omit<Storage, 'host'> {
  return {
    servers: servers.map(({ id, backend, allocations, hostAddresses, exports }) => ({
      id,
      backend,
      interfaces: allocations.map(interfaceOf),
      ...(hostAddresses && { host_addresses: [...hostAddresses] }),
      exports: exports.map(renderExport),
    })),
    forwarders: forwarders.map(({ id, service, tenant }) => ({
      id,
      service: interfaceOf(service),
      tenant: interfaceOf(tenant),
    })),
  }
}

export const shareEndpoints = implement(shareRoutes, {
  'GET /hosts/:name/storage': async ({ ctx, params, query: { after, limit = PARTS_PER_PAGE } }) => {
    const parts = storageParts(ctx, params.name, after)
    const page = await takePage('parts', parts, {
      cursorOf: (part: StoragePart) => part.cursor,
      render: renderStorage,
      limit,
    })
    return { ...joinStorage(params.name, page.parts), next: page.next }
  },
  'PUT /share-servers/capabilities': async ({ ctx, body }) => {
    const servers = await setUpdateSupport(ctx, body.share_server_ids, body.network_allocation_update_support)
    return { share_servers: servers.map(summaryOf) }
  },
  'POST /shares/:id/convert': async ({ ctx, params }) => {
    await convertShare(ctx, params.id)
    return { share: { id: params.id, status: (await getShare(ctx, params.id)).status } }
  },
  'POST /share-servers/:id/retry': async ({ ctx, params }) => {
    const server = await retryShareServer(ctx, params.id)
    return { share_server: server ? summaryOf(server) : null }
  },
})
