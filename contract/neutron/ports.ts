import * as v from 'valibot'
import { MAX_GROUPS } from '../../core/network/model.ts'
import type { PortView } from '../../core/network/ports/view.ts'
import * as saved from '../inventory/values.ts'
import { macAddress } from '../values.ts'
import { statusOf, vifDetailsOf, vifTypeOf } from './bindings.ts'
import { dnsDomainField, dnsNameField } from './dns.ts'
import { type Fields, ownedFields, searchable, string, stringOrNull, strings, writable } from './fields.ts'
import { byFlag, bySpelling, exactly } from './filters.ts'
import { addressPairList, bindingProfile, byFixedIp, dhcpOptionEdits, fixedIpList, vnicType } from './port-values.ts'
import { defineResource } from './resource.ts'
import { portSecurityField } from './security-groups.ts'
import { anyObject, family, flag, setOf, tagList, text, uuid } from './values.ts'

const allocation = v.picklist(['immediate', 'deferred', 'none'])

const event = true
const admin = true

const fields = {
  ...ownedFields,
  tags: { ...ownedFields.tags, create: tagList },
  network_id: { stored: 'networkId', create: uuid, required: true, ...searchable, event, record: uuid },
  mac_address: {
    stored: 'mac',
    create: macAddress,
    update: v.nullable(macAddress),
    filter: bySpelling(macAddress),
    sort: true,
    event,
    record: v.optional(macAddress),
  },
  fixed_ips: {
    stored: 'fixedIps',
    show: (port) => port.fixedIps.map(({ subnetId, address }) => ({ subnet_id: subnetId, ip_address: address })),
    type: v.array(v.object({ subnet_id: string, ip_address: string })),
    ...writable(fixedIpList),
    filter: byFixedIp,
    event,
  },
  ip_allocation: {
    stored: 'allocation',
    type: allocation,
    ...searchable,
    event,
    record: v.optional(allocation, 'immediate'),
  },
  segment_id: { show: (port) => port.segmentId, type: stringOrNull, filter: exactly },
  admin_state_up: { stored: 'adminStateUp', ...writable(flag), filter: byFlag, sort: true, event, record: saved.yes },
  status: { stored: 'plugged', show: statusOf, type: string, ...searchable, event },
  status_reason: {
    stored: 'downReason',
    show: ({ downReason }) => downReason ?? undefined,
    type: v.optional(string),
    admin,
  },
  device_id: { stored: 'deviceId', ...writable(text), ...searchable, event, record: saved.blank },
  device_owner: { stored: 'deviceOwner', ...writable(text), ...searchable, event, record: saved.blank },
  'binding:host_id': {
    stored: 'host',
    type: string,
    admin,
    ...writable(v.nullable(text, '')),
    filter: exactly,
    record: saved.blank,
  },
  'binding:vnic_type': {
    stored: 'vnicType',
    type: string,
    ...writable(vnicType),
    filter: exactly,
    event,
    record: v.optional(saved.word, 'normal'),
  },
  'binding:profile': {
    stored: 'profile',
    type: anyObject,
    admin,
    ...writable(bindingProfile),
    record: v.optional(saved.profile, {}),
  },
  'binding:vif_type': { stored: 'vifType', show: vifTypeOf, type: string, admin, filter: exactly },
  'binding:vif_details': { show: vifDetailsOf, type: anyObject, admin },
  extra_dhcp_opts: {
    stored: 'dhcpOptions',
    show: (port) =>
      port.dhcpOptions.map(({ name, value, family }) => ({ opt_name: name, opt_value: value, ip_version: family })),
    type: v.array(v.object({ opt_name: string, opt_value: string, ip_version: family })),
    ...writable(dhcpOptionEdits),
    event,
    record: saved.some(v.strictObject({ name: saved.line, value: saved.line, family: v.picklist([4, 6]) }), 1000),
  },
  allowed_address_pairs: {
    stored: 'addressPairs',
    show: (port) => port.addressPairs.map(({ address, mac }) => ({ ip_address: address, mac_address: mac })),
    type: v.array(v.object({ ip_address: string, mac_address: string })),
    ...writable(addressPairList),
    event,
    record: saved.some(v.strictObject({ address: saved.addressOrCidr, mac: macAddress }), 1000),
  },
  dns_name: dnsNameField,
  dns_domain: dnsDomainField,
  dns_assignment: { type: v.array(v.object({ ip_address: string, hostname: string, fqdn: string })) },
  port_security_enabled: portSecurityField,
  security_groups: {
    stored: 'securityGroups',
    type: strings,
    ...writable(setOf(uuid)),
    filter: exactly,
    event,
    record: saved.some(uuid, MAX_GROUPS),
  },
} satisfies Fields<PortView>

export const port = defineResource({ name: 'port', fields, verbs: ['create', 'bulk', 'update', 'delete', 'tags'] })
