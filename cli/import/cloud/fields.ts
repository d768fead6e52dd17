import { FIELDS, snakeCase, storedFields } from '../../../contract/neutron/stored.ts'
import type { Findings } from '../findings.ts'

/** A resource as Neutron shows it. Records are checked afterwards, so little is assumed here. */
export interface Shown {
  readonly id: string
  readonly [field: string]: unknown
}

/** Fields that come over in another form, or that Berth works out for itself. */
const ACCOUNTED_FOR = new Set(
  `tenant_id status created_at updated_at revision_number ip_version subnets segments l2_adjacency availability_zones
  ipv4_address_scope ipv6_address_scope target_project
  provider:network_type provider:physical_network provider:segmentation_id fixed_ips segment_id
  binding:vif_type binding:vif_details used available shared default hosts dns_assignment
  security_group_rules normalized_cidr belongs_to_default_sg standard_attr_id`.split(/\s+/),
)

/** Renames a resource's fields, and notes each one that holds something for which Berth has no place. */
export function copied(kind: keyof typeof FIELDS, shown: Shown, findings: Findings): Record<string, unknown> {
  const pairs = storedFields(FIELDS[kind]).flatMap(({ name, stored, record }) =>
    record ? [[snakeCase(stored), name] as const] : [],
  )
  const theirs = new Set(pairs.map(([, name]) => name))
  for (const [field, value] of Object.entries(shown)) {
    const empty = !value || (typeof value === 'object' && Object.keys(value).length === 0)
    if (empty || theirs.has(field) || ACCOUNTED_FOR.has(field)) continue
    findings.note(`${kind} ${shown.id}`, `Berth has no place for a ${kind.replaceAll('_', ' ')}'s ${field}`)
  }
  const fields = pairs.map(([ours, other]) => {
    const value = shown[other] ?? (ours === 'project_id' ? shown.tenant_id : undefined)
    // Neutron shows prefix lengths as text.
    return [ours, ours.endsWith('_length') ? Number(value) : (value ?? undefined)]
  })
  return { kind, ...Object.fromEntries(fields) }
}

/** The objects in a field that lists some. */
export function listIn(shown: Shown, field: string): Record<string, unknown>[] {
  const value = shown[field]
  return Array.isArray(value) ? value : []
}
