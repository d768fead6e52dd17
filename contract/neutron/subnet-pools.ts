import * as v from 'valibot'
import type { SubnetPool } from '../../core/network/pools/model.ts'
import * as saved from '../inventory/values.ts'
import type { Routes } from '../route.ts'
import { cidr } from '../values.ts'
import { type Fields, ownedFields, searchable, searchableNumber, string, writable } from './fields.ts'
import { byFlag } from './filters.ts'
import { defineResource, ifMatch } from './resource.ts'
import { family, filledText, flag, integerFrom, LARGEST_INTEGER, listOf, uuid } from './values.ts'

const prefixes = listOf(cidr)
const length = integerFrom(0, LARGEST_INTEGER)
const event = true
/** Neutron shows prefix lengths as text. */
const prefixLength = { type: string, ...writable(length), ...searchableNumber, event, record: saved.whole } as const

const fields = {
  ...ownedFields,
  name: { ...ownedFields.name, type: string, ...writable(filledText), required: true },
  prefixes: { stored: 'prefixes', ...writable(prefixes), required: true, event, record: saved.list(cidr, 10_000) },
  ip_version: { stored: 'family', type: family, ...searchableNumber, event },
  min_prefixlen: { stored: 'minLength', show: (pool) => String(pool.minLength), ...prefixLength },
  default_prefixlen: { stored: 'defaultLength', show: (pool) => String(pool.defaultLength), ...prefixLength },
  max_prefixlen: { stored: 'maxLength', show: (pool) => String(pool.maxLength), ...prefixLength },
  default_quota: {
    stored: 'quota',
    ...writable(v.nullable(length)),
    ...searchableNumber,
    event,
    record: saved.orNull(saved.whole),
  },
  shared: { stored: 'shared', create: flag, filter: byFlag, sort: true, event, record: saved.no },
  is_default: { stored: 'isDefault', ...writable(flag), filter: byFlag, sort: true, event, record: saved.no },
  address_scope_id: {
    stored: 'addressScopeId',
    ...writable(v.nullable(uuid)),
    ...searchable,
    event,
    record: saved.orNull(uuid),
  },
} satisfies Fields<SubnetPool>

export const subnetPool = defineResource({ name: 'subnetpool', fields, verbs: ['create', 'update', 'delete', 'tags'] })

const prefixChange = { headers: ifMatch, body: v.object({ prefixes }), answer: v.object({ prefixes }) }

export const prefixRoutes = {
  'PUT /subnetpools/:id/add_prefixes': { summary: 'Add prefixes to a subnet pool', ...prefixChange },
  'PUT /subnetpools/:id/remove_prefixes': { summary: 'Take prefixes out of a subnet pool', ...prefixChange },
} satisfies Routes
