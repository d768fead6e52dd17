import * as v from 'valibot'
import { MAX_BRIDGE_MAPPINGS } from '../../core/hosts/model.ts'
import { IPV6_MODES, SEGMENT_TYPES } from '../../core/network/model.ts'
import { MAX_ADDRESSES } from '../../core/network/ports/addressing.ts'
import { NUMBERED_TYPES } from '../../core/network/segments/ranges/model.ts'
import { TUNNEL_TYPES } from '../native/hosts.ts'
import { hasRepeats, isObject, uuid } from '../neutron/values.ts'
import { cidr, ipAddress, macAddress, text as textUpTo } from '../values.ts'

// Records are what `berth export` writes and every import is turned into. Their fields are the columns of the CSV.

const fits = (value: string): boolean => value.length <= 255 || [...value].length <= 255
const text = v.pipe(v.string('must be text'), v.check(fits, 'must have at most 255 characters'))
const line = v.pipe(text, v.regex(/^[^\r\n]*$/, 'must have no line break'))
const word = v.pipe(text, v.regex(/^(?!\s)\P{Cc}+(?<!\s)$/u, 'must be a name with no control character or outer space'))
const truth = v.boolean('must be true or false')
const whole = v.pipe(v.number('must be a whole number'), v.safeInteger('must be a whole number'), v.minValue(0))

const blank = v.optional(text, '')
const [yes, no] = [v.optional(truth, true), v.optional(truth, false)]

function list<T>(item: v.GenericSchema<T>, most: number): v.GenericSchema<readonly T[]> {
  return v.pipe(
    v.array(item, 'must be a list'),
    v.maxLength(most, `must have at most ${most} items`),
    v.check((items) => items.length < 2 || !hasRepeats(items), 'must have no duplicates'),
  ) as v.GenericSchema<readonly T[]>
}

function some<T>(item: v.GenericSchema<T>, most: number): v.OptionalSchema<v.GenericSchema<readonly T[]>, readonly []> {
  return v.optional(list(item, most), [] as const)
}

function orNull<S extends v.GenericSchema>(schema: S): v.OptionalSchema<v.NullableSchema<S, undefined>, null> {
  return v.optional(v.nullable(schema), null)
}

const described = { id: uuid, name: blank, description: blank, tags: some(text, 50) }
const owned = { ...described, project_id: v.optional(text) }

const profile = v.pipe(
  v.record(v.string(), v.unknown(), 'must be an object'),
  v.check((value) => isObject(value) && JSON.stringify(value).length <= 4095, 'must fit in 4095 characters'),
)

const addressOrCidr = v.pipe(
  v.string(),
  v.check((value) => v.is(value.includes('/') ? cidr : ipAddress, value), 'must be an IP address or a CIDR'),
)

const segment = v.strictObject({
  kind: v.literal('segment'),
  id: uuid,
  name: orNull(text),
  description: orNull(text),
  network_id: uuid,
  type: v.picklist(SEGMENT_TYPES, `must be one of ${SEGMENT_TYPES.join(', ')}`),
  physical_network: orNull(word),
  segmentation_id: orNull(whole),
  dhcp: yes,
})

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
  }),
  segment_range: v.strictObject({
    kind: v.literal('segment_range'),
    ...described,
    project_id: orNull(text),
    type: v.picklist(NUMBERED_TYPES, `must be one of ${NUMBERED_TYPES.join(', ')}`),
    physical_network: orNull(word),
    first: whole,
    last: whole,
  }),
  subnet_pool: v.strictObject({
    kind: v.literal('subnet_pool'),
    ...owned,
    prefixes: list(cidr, 10_000),
    min_length: whole,
    default_length: whole,
    max_length: whole,
    quota: orNull(whole),
    shared: no,
    is_default: no,
  }),
  network: v.strictObject({
    kind: v.literal('network'),
    ...owned,
    admin_state_up: yes,
    shared: no,
    external: no,
    mtu: v.optional(whole),
    zone_hints: some(text, 255),
    first_segment: v.optional(segment),
  }),
  segment,
  subnet: v.strictObject({
    kind: v.literal('subnet'),
    ...owned,
    network_id: uuid,
    segment_id: orNull(uuid),
    subnet_pool_id: orNull(uuid),
    cidr,
    gateway: orNull(ipAddress),
    pools: v.optional(list(v.strictObject({ start: ipAddress, end: ipAddress }), 256)),
    dhcp: no,
    dns_servers: some(ipAddress, 5),
    host_routes: some(v.strictObject({ destination: cidr, nexthop: ipAddress }), 20),
    ipv6_ra_mode: orNull(v.picklist(IPV6_MODES)),
    ipv6_address_mode: orNull(v.picklist(IPV6_MODES)),
    service_types: some(text, 255),
  }),
  port: v.strictObject({
    kind: v.literal('port'),
    ...owned,
    network_id: uuid,
    addresses: some(ipAddress, MAX_ADDRESSES),
    mac: v.optional(macAddress),
    allocation: v.optional(v.picklist(['immediate', 'deferred', 'none']), 'immediate'),
    admin_state_up: yes,
    device_id: blank,
    device_owner: blank,
    host: blank,
    bound_segment_id: orNull(uuid),
    vnic_type: v.optional(word, 'normal'),
    profile: v.optional(profile, {}),
    dhcp_options: some(v.strictObject({ name: line, value: line, family: v.picklist([4, 6]) }), 1000),
    address_pairs: some(v.strictObject({ address: addressOrCidr, mac: macAddress }), 1000),
  }),
}

export type Kind = keyof typeof RECORDS
export const KINDS = Object.keys(RECORDS) as Kind[]

export const RecordSchema = v.variant('kind', Object.values(RECORDS), `must be one of ${KINDS.join(', ')}`)

/** A record with its defaults filled in. */
export type InventoryRecord<K extends Kind = Kind> = v.InferOutput<(typeof RECORDS)[K]>

export const OutcomeSchema = v.object({
  outcome: v.picklist(['created', 'present', 'acceptable', 'unfinished', 'refused']),
  detail: v.optional(v.string()),
})

export type Outcome = v.InferOutput<typeof OutcomeSchema>

/** The most that one request takes. */
export const MAX_RECORDS = 1000
