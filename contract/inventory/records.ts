import * as v from 'valibot'
import { MAX_BRIDGE_MAPPINGS } from '../../core/hosts/model.ts'
import { ACTIVE_WHEN, DEFAULT_VIF_TYPE, MAX_ADDRESSES, SEGMENT_TYPES } from '../../core/network/model.ts'
import { TUNNEL_TYPES } from '../native/hosts.ts'
import { VNIC_TYPES, vifType, vnicType } from '../neutron/port-values.ts'
import { FIELDS, recordEntries } from '../neutron/stored.ts'
import { uuid } from '../neutron/values.ts'
import { ipAddress, text as textUpTo } from '../values.ts'
import { list, no, orNull, some, text, word, yes } from './values.ts'

// Records are what `berth export` writes and every import is turned into. Their fields are the columns of the CSV.

const segment = v.strictObject({ kind: v.literal('segment'), ...recordEntries(FIELDS.segment) })

/** The schema of each kind of record, in the order in which they can be imported. */
export const RECORDS = {
  project: v.strictObject({
    kind: v.literal('project'),
    id: uuid,
    name: v.pipe(text, v.nonEmpty('must not be empty')),
    description: v.optional(textUpTo(4096), ''),
    tags: some(text, 80),
    enabled: yes,
  }),
  host: v.strictObject({
    kind: v.literal('host'),
    name: word,
    description: orNull(text),
    bridge_mappings: v.optional(v.pipe(v.record(word, word), v.maxEntries(MAX_BRIDGE_MAPPINGS)), {}),
    tunnel_types: some(v.picklist(SEGMENT_TYPES.filter((type) => TUNNEL_TYPES.some((each) => each === type))), 3),
    tunnel_ip: orNull(ipAddress),
    zone: orNull(word),
    enabled: yes,
    dhcp: no,
    dhcp_enabled: yes,
    dhcp_description: orNull(text),
    vif_type: v.optional(vifType, DEFAULT_VIF_TYPE),
    vnic_types: orNull(list(vnicType, VNIC_TYPES.length)),
    active_when: v.optional(v.picklist(ACTIVE_WHEN, 'must be reported or bound'), 'reported'),
  }),
  segment_range: v.strictObject({ kind: v.literal('segment_range'), ...recordEntries(FIELDS.segment_range) }),
  address_scope: v.strictObject({ kind: v.literal('address_scope'), ...recordEntries(FIELDS.address_scope) }),
  subnet_pool: v.strictObject({ kind: v.literal('subnet_pool'), ...recordEntries(FIELDS.subnet_pool) }),
  network: v.strictObject({
    kind: v.literal('network'),
    ...recordEntries(FIELDS.network),
    first_segment: v.optional(segment),
  }),
  segment,
  subnet: v.strictObject({ kind: v.literal('subnet'), ...recordEntries(FIELDS.subnet) }),
  address_group: v.strictObject({ kind: v.literal('address_group'), ...recordEntries(FIELDS.address_group) }),
  security_group: v.strictObject({ kind: v.literal('security_group'), ...recordEntries(FIELDS.security_group) }),
  security_group_rule: v.strictObject({
    kind: v.literal('security_group_rule'),
    ...recordEntries(FIELDS.security_group_rule),
  }),
  rbac_policy: v.strictObject({ kind: v.literal('rbac_policy'), ...recordEntries(FIELDS.rbac_policy) }),
  port: v.strictObject({
    kind: v.literal('port'),
    ...recordEntries(FIELDS.port),
    addresses: some(ipAddress, MAX_ADDRESSES),
    bound_segment_id: orNull(uuid),
    vif_type: v.optional(vifType, DEFAULT_VIF_TYPE),
    plugged: no,
  }),
}

export type Kind = keyof typeof RECORDS
export const KINDS = Object.keys(RECORDS) as Kind[]

// A variant tries its options in turn, and nearly all records are ports.
const { port, ...others } = RECORDS
export const RecordSchema = v.variant('kind', [port, ...Object.values(others)], `must be one of ${KINDS.join(', ')}`)

/** A record with its defaults filled in. */
export type InventoryRecord<K extends Kind = Kind> = v.InferOutput<(typeof RECORDS)[K]>

export const OutcomeSchema = v.object({
  outcome: v.picklist(['created', 'present', 'acceptable', 'unfinished', 'refused']),
  detail: v.optional(v.string()),
})

export type Outcome = v.InferOutput<typeof OutcomeSchema>

/** The most that one request takes. */
export const MAX_RECORDS = 1000
