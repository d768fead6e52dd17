import { joinStorage } from '../contract/native/feeds.ts'
import type { ServerSummary } from '../contract/native/shares.ts'
import type {
  Forwarder,
  Storage,
  StorageExport,
  StorageInterface,
  StorageOperation,
  StorageResult,
  StorageServer,
  StorageTask,
} from '../contract/native/storage.ts'
import { Calls } from './calls.ts'

export type {
  Forwarder,
  ServerSummary,
  Storage,
  StorageExport,
  StorageInterface,
  StorageOperation,
  StorageResult,
  StorageServer,
  StorageTask,
}

/** The type of the host tasks whose payload is a `StorageTask`. */
export const STORAGE_TASK = 'share.host'

export class ShareCalls extends Calls {
  /** The share servers, exports and forwarding that a host should have, from every page. */
  async storage(host: string, signal?: AbortSignal): Promise<Storage> {
    return joinStorage(host, await this.everyPage('GET /hosts/:name/storage', { name: host, signal }))
  }

  /** Changes all of the servers, or none. */
  async setCapabilities(
    ids: readonly string[],
    capabilities: Pick<ServerSummary, 'network_allocation_update_support'>,
  ): Promise<ServerSummary[]> {
    const body = { share_server_ids: ids, ...capabilities }
    return (await this.call('PUT /share-servers/capabilities', { body })).share_servers
  }

  /** Begins to move a share that is a plain folder into a volume. It is `migrating` until that has ended. */
  async convert(id: string): Promise<void> {
    await this.call('POST /shares/:id/convert', { id })
  }

  /** Does again the work that failed. Answers null if that was a deletion, and the server is now gone. */
  async retry(id: string): Promise<ServerSummary | null> {
    return (await this.call('POST /share-servers/:id/retry', { id })).share_server
  }
}
