import type { ServerSummary } from '../functions/native/shares/shares.ts'
import type { Storage } from '../functions/native/shares/storage.ts'
import { Calls, path } from './connection.ts'
import { joinStorage } from './feeds.ts'
import { getPages } from './pages.ts'

export type {
  Forwarder,
  Storage,
  StorageExport,
  StorageInterface,
  StorageServer,
  StorageTask,
} from '../functions/native/shares/storage.ts'

export type { ServerSummary }

/** The type of the host tasks whose payload is a `StorageTask`. */
export const STORAGE_TASK = 'share.host'

export class ShareCalls extends Calls {
  /** The share servers, exports and forwarding that a host should have, from every page. */
  async storage(host: string, signal?: AbortSignal): Promise<Storage> {
    return joinStorage(host, await getPages(this.connection, path`/v1/hosts/${host}/storage`, { signal }))
  }

  /** Changes all of the servers, or none. */
  async setCapabilities(
    ids: readonly string[],
    capabilities: Pick<ServerSummary, 'network_allocation_update_support'>,
  ): Promise<ServerSummary[]> {
    const body = { share_server_ids: ids, ...capabilities }
    type Answer = { share_servers: ServerSummary[] }
    return (await this.connection.request<Answer>('PUT', '/v1/share-servers/capabilities', { body })).share_servers
  }

  /** Does again the work that failed. Answers null if that was a deletion, and the server is now gone. */
  async retry(id: string): Promise<ServerSummary | null> {
    type Answer = { share_server: ServerSummary | null }
    return (await this.connection.request<Answer>('POST', path`/v1/share-servers/${id}/retry`)).share_server
  }
}
