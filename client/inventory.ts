import type { InventoryRecord, Kind, Outcome } from '../contract/inventory/records.ts'
import type { Part } from '../contract/native/inventory.ts'
import { Calls } from './calls.ts'

export type { InventoryRecord, Kind, Outcome, Part }

/** Importing and exporting. Both are for admins. */
export class InventoryCalls extends Calls {
  /** Every record of one part, a page at a time. `networkId` narrows ports. */
  async *pages(part: Part, networkId?: string): AsyncGenerator<InventoryRecord[]> {
    const request = { part, query: { network_id: networkId } }
    for await (const page of this.eachPage('GET /inventory/:part', request)) yield page.records
  }

  /** Creates up to 1,000 records, each unless its id exists. Send again those that come back `unfinished`. */
  async put(records: readonly InventoryRecord[], { dryRun = false } = {}): Promise<Outcome[]> {
    return (await this.call('PUT /inventory', { body: { records, dry_run: dryRun } })).outcomes
  }

  /** For a segment that was imported with DHCP off, once its ports are in. */
  openToDhcp(segmentId: string): Promise<void> {
    return this.call('PUT /inventory/segments/:id/dhcp', { id: segmentId })
  }
}
