import * as v from 'valibot'
import { BITS, formatAddress, parseAddress } from '../../core/ip/address.ts'
import { parsePrefix } from '../../core/ip/prefix.ts'
import { DIRECTIONS, LAST_PORT, type Rule, remoteBlock, type SecurityGroup } from '../../core/security/model.ts'
import * as saved from '../inventory/values.ts'
import { canonical } from '../values.ts'
import {
  type Fields,
  number,
  ownedFields,
  schemaOf,
  searchable,
  searchableNumber,
  string,
  stringOrNull,
  writable,
} from './fields.ts'
import { byFlag } from './filters.ts'
import { defineResource } from './resource.ts'
import { flag, integer, oneOf, text, textUpTo } from './values.ts'

const event = true

/** An address or a CIDR, as a CIDR that keeps its host bits. */
export const hostPrefix = canonical((input) => {
  const parsed = parseAddress(input.replace(/\/.*/s, ''))
  const length = parsed && (input.includes('/') ? parsePrefix(input)?.length : BITS[parsed.family])
  return parsed && length !== undefined ? `${formatAddress(parsed)}/${length}` : undefined
}, 'must be an IP address or a CIDR, such as 192.0.2.0/24 or 2001:db8::/64')

/** Clients send the empty string for "any". */
function orAny<T, Sent>(schema: v.GenericSchema<Sent, T>): v.GenericSchema<Sent | null, T | null> {
  const emptied = v.transform((value: unknown) => (value === '' ? null : value))
  return v.pipe(v.unknown(), emptied, v.nullable(schema)) as v.GenericSchema<Sent | null, T | null>
}

const ethertype = v.pipe(
  v.string('must be IPv4 or IPv6'),
  v.regex(/^[Ii][Pp][Vv][46]$/, 'must be IPv4 or IPv6'),
  v.transform((value): 4 | 6 => (value.endsWith('4') ? 4 : 6)),
)

const protocol = v.pipe(
  v.union([textUpTo(40), v.number()], 'must be the name or number of a protocol'),
  v.transform(String),
)

const portNumber = {
  type: v.nullable(number),
  create: v.nullable(integer),
  ...searchableNumber,
  event,
  record: saved.orNull(v.pipe(saved.whole, v.maxValue(LAST_PORT))),
} as const

/** An id that is no UUID is not found, as in Neutron. */
const remoteId = {
  type: stringOrNull,
  create: orAny(text),
  ...searchable,
  event,
  record: saved.orNull(saved.id),
} as const

const { name: _name, tags: _tags, ...unnamed } = ownedFields

const ruleFields = {
  ...unnamed,
  security_group_id: {
    stored: 'groupId',
    create: textUpTo(36),
    required: true,
    ...searchable,
    event,
    record: saved.id,
  },
  direction: {
    stored: 'direction',
    create: oneOf(DIRECTIONS),
    required: true,
    ...searchable,
    event,
    record: oneOf(DIRECTIONS),
  },
  ethertype: {
    stored: 'family',
    show: ({ family }) => `IPv${family}`,
    type: v.picklist(['IPv4', 'IPv6']),
    create: ethertype,
    ...searchable,
    event,
    record: v.optional(v.pipe(saved.whole, v.picklist([4, 6], 'must be 4 or 6')), 4),
  },
  protocol: {
    stored: 'protocol',
    type: stringOrNull,
    create: v.nullable(protocol),
    ...searchable,
    event,
    record: saved.orNull(saved.word),
  },
  port_range_min: { stored: 'portMin', ...portNumber },
  port_range_max: { stored: 'portMax', ...portNumber },
  remote_ip_prefix: {
    stored: 'remotePrefix',
    type: stringOrNull,
    create: orAny(hostPrefix),
    ...searchable,
    event,
    record: saved.orNull(hostPrefix),
  },
  normalized_cidr: { show: remoteBlock, type: stringOrNull, ...searchable },
  remote_group_id: { stored: 'remoteGroupId', ...remoteId },
  remote_address_group_id: { stored: 'remoteAddressGroupId', ...remoteId },
  tags: { show: () => [], type: v.array(string) },
} satisfies Fields<Rule>

export const securityGroupRule = defineResource({
  name: 'security_group_rule',
  fields: ruleFields,
  verbs: ['create', 'bulk', 'delete'],
})

const groupFields = {
  ...ownedFields,
  stateful: { stored: 'stateful', ...writable(flag), filter: byFlag, event, record: saved.yes },
  shared: { show: ({ shared }) => shared, type: v.boolean(), filter: byFlag },
  security_group_rules: { type: v.array(schemaOf(ruleFields, 'answer')) },
} satisfies Fields<SecurityGroup & { readonly shared: boolean }>

export const securityGroup = defineResource({
  name: 'security_group',
  fields: groupFields,
  verbs: ['create', 'bulk', 'update', 'delete', 'tags'],
})

/** Of networks and ports. An export keeps the null of one for which nobody has chosen. */
export const portSecurityField = {
  stored: 'portSecurity',
  show: ({ portSecurity }: { readonly portSecurity: boolean | null }) => portSecurity === true,
  ...writable(flag),
  filter: byFlag,
  event,
  record: saved.orNull(v.boolean('must be true or false')),
} as const
