import * as v from 'valibot'
import type { AddressScope } from '../../core/network/pools/model.ts'
import * as saved from '../inventory/values.ts'
import { type Fields, ownedFields, searchableNumber, standardFields, writable } from './fields.ts'
import { byFlag } from './filters.ts'
import { defineResource } from './resource.ts'
import { family, flag } from './values.ts'

const event = true

const fields = {
  id: standardFields.id,
  name: ownedFields.name,
  project_id: ownedFields.project_id,
  tenant_id: ownedFields.tenant_id,
  ip_version: {
    stored: 'family',
    create: family,
    required: true,
    ...searchableNumber,
    event,
    record: v.pipe(saved.whole, v.picklist([4, 6], 'must be 4 or 6')),
  },
  shared: { stored: 'shared', ...writable(flag), filter: byFlag, sort: true, event, record: saved.no },
} satisfies Fields<AddressScope>

export const addressScope = defineResource({
  name: 'address_scope',
  path: 'address-scopes',
  fields,
  verbs: ['create', 'update', 'delete'],
})
