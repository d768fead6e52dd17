import type { InventoryRecord } from '../../client/inventory.ts'
import { BadRow } from './findings.ts'

/** Finds a record of the import or the deployment, or throws. */
export interface Groups {
  securityGroup(id: string): InventoryRecord<'security_group'>
  addressGroup(id: string): unknown
}

/** What a rule or a port names must be there, and a port's groups must be able to filter it. */
export function checkSecurity(record: InventoryRecord, groups: Groups): void {
  if (record.kind === 'security_group_rule') {
    groups.securityGroup(record.group_id)
    if (record.remote_group_id) groups.securityGroup(record.remote_group_id)
    if (record.remote_address_group_id) groups.addressGroup(record.remote_address_group_id)
  }
  if (record.kind !== 'port') return
  const kinds = new Set(record.security_groups.map((id) => groups.securityGroup(id).stateful))
  if (kinds.size > 1) throw new BadRow('It is in both stateful and stateless security groups. A port has one kind.')
  if (kinds.size > 0 && !record.port_security)
    throw new BadRow('It has security groups, so port_security must be true.')
  if (record.port_security === false && record.address_pairs.length > 0) {
    throw new BadRow('It has address pairs, so port_security must be true or empty.')
  }
}
