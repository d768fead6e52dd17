import * as v from 'valibot'
import { formatPrefix, prefix } from '../../core/ip/prefix.ts'
import { type AddressGroup, MAX_GROUP_ADDRESSES } from '../../core/security/model.ts'
import * as saved from '../inventory/values.ts'
import type { Routes } from '../route.ts'
import { cidr } from '../values.ts'
import { type Fields, ownedFields, schemaOf, strings } from './fields.ts'
import { defineResource, ifMatch } from './resource.ts'
import { hostPrefix } from './security-groups.ts'
import { listOf } from './values.ts'

const { tags: _, ...untagged } = ownedFields

const fields = {
  ...untagged,
  addresses: {
    stored: 'addresses',
    type: strings,
    create: listOf(cidr),
    event: true,
    record: saved.some(cidr, MAX_GROUP_ADDRESSES),
  },
} satisfies Fields<AddressGroup>

export const addressGroup = defineResource({ name: 'address_group', fields, verbs: ['create', 'update', 'delete'] })

/** Unlike a create, a change takes an address without a length too. */
const block = v.pipe(
  hostPrefix,
  v.transform((given) => formatPrefix(prefix(given))),
)

const change = {
  headers: ifMatch,
  body: v.object({ addresses: v.pipe(listOf(block), v.nonEmpty('must not be empty')) }),
  answer: v.object({ address_group: schemaOf(fields, 'answer') }),
}

export const addressRoutes = {
  'PUT /address_groups/:id/add_addresses': { summary: 'Add addresses to an address group', ...change },
  'PUT /address_groups/:id/remove_addresses': { summary: 'Take addresses out of an address group', ...change },
} satisfies Routes
