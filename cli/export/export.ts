import type { BerthClient } from '../../client/client.ts'
import type { InventoryRecord, Part } from '../../client/inventory.ts'
import { KINDS } from '../../contract/inventory/records.ts'

/** What ports depend on. */
export const STRUCTURE: readonly Part[] = [
  'projects',
  'hosts',
  'segment_ranges',
  'address_scopes',
  'subnet_pools',
  'networks',
  'address_groups',
  'security_groups',
  'security_group_rules',
  'rbac_policies',
]

export async function readPart(client: BerthClient, part: Part, networkId?: string): Promise<InventoryRecord[]> {
  const pages: InventoryRecord[][] = []
  for await (const page of client.inventory.pages(part, networkId)) pages.push(page)
  return pages.flat()
}

/** The whole inventory in the order in which it can be imported, with only those projects that own something. */
export async function exportRecords(client: BerthClient): Promise<InventoryRecord[]> {
  const parts: InventoryRecord[][] = []
  // Ports come first, so that what they depend on is in the export even if it was made while they were being read.
  for (const part of ['ports' as const, ...STRUCTURE.toReversed()]) parts.push(await readPart(client, part))
  const records = parts.flat()
  const owners = new Set(records.map((record) => ('project_id' in record ? record.project_id : undefined)))
  return records
    .filter((record) => record.kind !== 'project' || owners.has(record.id))
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
}
