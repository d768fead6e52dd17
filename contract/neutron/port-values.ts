import * as v from 'valibot'
import type { DhcpOption, FixedIp } from '../../core/network/model.ts'
import { canonical, cidr, ipAddress, macAddress } from '../values.ts'
import { badRequest } from './error.ts'
import { type Filter, spelled } from './filters.ts'
import { anyObject, family, hasRepeats, listOf, objectOf, oneOf, text, textUpTo, uuid } from './values.ts'

// The attributes of a port that have a structure of their own.

const LONGEST_PROFILE = 4095

export const VNIC_TYPES: readonly string[] = [
  'normal',
  'direct',
  'direct-physical',
  'macvtap',
  'baremetal',
  'virtio-forwarder',
  'smart-nic',
  'vdpa',
  'remote-managed',
  'accelerator-direct',
  'accelerator-direct-physical',
]

export const vnicType = oneOf(VNIC_TYPES)

/** What a host may report. The two that are left out say that a port has no VIF. */
export const vifType: v.GenericSchema<string, string> = v.pipe(
  v.string('must be text'),
  v.regex(/^[a-z0-9][a-z0-9_.-]{0,63}$/, "must be one of Nova's VIF types in lower case, such as ovs or tap"),
  v.notValues(['unbound', 'binding_failed'], 'must say how ports are plugged, such as ovs or tap'),
)

export const fixedIpList = v.pipe(
  listOf(objectOf({ subnet_id: v.optional(uuid), ip_address: v.optional(ipAddress) })),
  v.check((entries) => !hasRepeats(entries.flatMap((entry) => entry.ip_address ?? [])), 'must not repeat an address'),
  v.transform((entries) => entries.map((entry) => ({ subnetId: entry.subnet_id, address: entry.ip_address }))),
)

/** A CIDR keeps its host bits: a client compares what it reads with what it sent. */
const addressOrCidr = canonical((value) => {
  const [host = '', length] = value.split('/')
  if (!v.is(length === undefined ? ipAddress : cidr, value)) return undefined
  return spelled(ipAddress, host) + (length === undefined ? '' : `/${length}`)
}, 'must be an IP address or a CIDR')

export const addressPairList = v.pipe(
  listOf(objectOf({ ip_address: addressOrCidr, mac_address: v.optional(macAddress) })),
  v.check((pairs) => !hasRepeats(pairs), 'must have no duplicates'),
  v.transform((pairs) => pairs.map((pair) => ({ address: pair.ip_address, mac: pair.mac_address }))),
)

export const bindingProfile = v.pipe(
  v.nullable(anyObject, {}),
  v.check((profile) => JSON.stringify(profile).length <= LONGEST_PROFILE, `must fit in ${LONGEST_PROFILE} characters`),
)

/** An option without a value is one to remove. */
export type DhcpOptionEdit = Omit<DhcpOption, 'value'> & { readonly value: string | null }

/** These two are sent with no value to keep a port from getting routes. */
const MAY_BE_BLANK = ['router', 'classless-static-route']

export const dhcpOptionEdits = v.pipe(
  listOf(objectOf({ opt_name: textUpTo(64), opt_value: v.nullable(text), ip_version: v.optional(family, 4) })),
  v.transform((options): DhcpOptionEdit[] =>
    options.map((option) => ({ name: option.opt_name, value: option.opt_value, family: option.ip_version })),
  ),
  v.check(
    (options) =>
      options.every(({ name, value }) => name.trim() !== '' && (value?.trim() !== '' || MAY_BE_BLANK.includes(name))),
    'must give each option a name and a value that are not blank',
  ),
  v.check(
    (options) => options.every(({ name, value }) => !/[\r\n]/.test(name + value)),
    'must have no line break in a name or a value',
  ),
)

const FIXED_IP_KEYS = ['ip_address', 'subnet_id', 'ip_address_substr'] as const

/** Reads the values of `fixed_ips=KEY=VALUE`. A key that is not given has no entry. */
export function fixedIpQuery(values: readonly string[]): Partial<Record<(typeof FIXED_IP_KEYS)[number], string[]>> {
  const query: ReturnType<typeof fixedIpQuery> = {}
  for (const value of values) {
    const key = FIXED_IP_KEYS.find((each) => value.startsWith(`${each}=`))
    if (!key) {
      const forms = FIXED_IP_KEYS.map((each) => `${each}=…`).join(', ')
      throw badRequest(`The filter fixed_ips must be one of ${forms}, not '${value}'.`, 'InvalidInput')
    }
    const given = value.slice(key.length + 1)
    query[key] = [...(query[key] ?? []), key === 'ip_address' ? spelled(ipAddress, given) : given.toLowerCase()]
  }
  return query
}

/** Each key that is given must match one of the port's addresses. */
export const byFixedIp: Filter<{ readonly fixedIps: readonly FixedIp[] }> = (values) => {
  const { ip_address: addresses, subnet_id: subnetIds, ip_address_substr: parts } = fixedIpQuery(values)
  return (_shown, { fixedIps }) =>
    (!addresses || fixedIps.some(({ address }) => addresses.includes(address))) &&
    (!subnetIds || fixedIps.some(({ subnetId }) => subnetIds.includes(subnetId))) &&
    (!parts || fixedIps.some(({ address }) => parts.some((part) => address.includes(part))))
}
