import type { InventoryRecord, Kind, Outcome } from '../contract/inventory/records.ts'
import type { Part } from '../core/operations/inventory/export.ts'
import { Calls, path } from './connection.ts'

export type { InventoryRecord, Kind, Outcome, Part }

/** Importing and exporting. Both are for admins. */
export class InventoryCalls extends Calls {
  /** Every record of one part, a page at a time. `networkId` narrows ports. */
  async *pages(part: Part, networkId?: string): AsyncGenerator<InventoryRecord[]> {
    type Page = { records: InventoryRecord[]; next?: string }
    let after: string | undefined
    do {
      const query = { after, network_id: networkId }
      const page = await this.connection.request<Page>('GET', path`/v1/inventory/${part}`, { query })
      yield page.records
      after = page.next
    } while (after)
  }

  /** Creates up to 1,000 records, each unless its id exists. Send again those that come back `unfinished`. */
  async put(records: readonly InventoryRecord[], { dryRun = false } = {}): Promise<Outcome[]> {
    const body = { records, dry_run: dryRun }
    return (await this.connection.request<{ outcomes: Outcome[] }>('PUT', '/v1/inventory', { body })).outcomes
  }

  /** For a segment that was imported with DHCP off, once its ports are in. */
  openToDhcp(segmentId: string): Promise<void> {
    return this.connection.request('PUT', path`/v1/inventory/segments/${segmentId}/dhcp`)
  }
}
