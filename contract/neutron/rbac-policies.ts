import * as v from 'valibot'
import { ACTIONS } from '../../core/platform/access.ts'
import { OBJECT_TYPES, type RbacPolicy } from '../../core/platform/rbac/model.ts'
import * as saved from '../inventory/values.ts'
import { type Fields, ownedFields, searchable, standardFields, writable } from './fields.ts'
import { defineResource } from './resource.ts'
import { filledText, oneOf, text, uuid } from './values.ts'

const event = true

const objectType = v.pipe(
  text,
  v.transform((name) => name.trim().toLowerCase()),
  oneOf(OBJECT_TYPES),
)

const fields = {
  id: standardFields.id,
  project_id: ownedFields.project_id,
  tenant_id: ownedFields.tenant_id,
  object_type: {
    stored: 'objectType',
    type: v.picklist(OBJECT_TYPES),
    create: objectType,
    required: true,
    ...searchable,
    event,
    record: v.picklist(OBJECT_TYPES),
  },
  object_id: { stored: 'objectId', create: uuid, required: true, ...searchable, event, record: uuid },
  action: {
    stored: 'action',
    create: oneOf(ACTIONS),
    required: true,
    ...searchable,
    event,
    record: v.picklist(ACTIONS),
  },
  target_tenant: {
    stored: 'target',
    ...writable(filledText),
    required: true,
    ...searchable,
    event,
    record: saved.word,
  },
} satisfies Fields<RbacPolicy>

export const rbacPolicy = defineResource({
  name: 'rbac_policy',
  collection: 'rbac_policies',
  path: 'rbac-policies',
  fields,
  verbs: ['create', 'update', 'delete'],
})
