import * as v from 'valibot'
import { SEGMENT_TYPES, type Segment } from '../../core/network/model.ts'
import * as saved from '../inventory/values.ts'
import { type Fields, searchable, searchableNumber, standardFields, stringOrNull, writable } from './fields.ts'
import { exactly } from './filters.ts'
import { defineResource } from './resource.ts'
import { filledText, flag, integer, oneOf, text, textUpTo, uuid } from './values.ts'

export const segmentType = oneOf(SEGMENT_TYPES)
export const physicalNetwork = v.nullable(textUpTo(64))
export const segmentationId = v.nullable(integer)

const fields = {
  ...standardFields,
  name: { stored: 'name', ...writable(v.nullable(text)), ...searchable, record: saved.orNull(saved.text) },
  description: {
    stored: 'description',
    type: stringOrNull,
    ...writable(text),
    filter: exactly,
    record: saved.orNull(saved.text),
  },
  network_id: { stored: 'networkId', create: uuid, required: true, ...searchable, record: uuid },
  network_type: {
    stored: 'type',
    type: segmentType,
    create: filledText,
    required: true,
    ...searchable,
    record: segmentType,
  },
  physical_network: {
    stored: 'physicalNetwork',
    create: physicalNetwork,
    ...searchable,
    record: saved.orNull(saved.word),
  },
  segmentation_id: {
    stored: 'segmentationId',
    ...writable(segmentationId),
    ...searchableNumber,
    record: saved.orNull(saved.whole),
  },
  // Berth's own. It is shown only where it is off, so a segment otherwise has just Neutron's fields.
  enable_dhcp: {
    stored: 'dhcp',
    show: ({ dhcp }) => (dhcp ? undefined : false),
    type: v.optional(flag),
    ...writable(flag),
    record: saved.yes,
  },
  // Berth's own, and changed under /v1. It is shown only where it is set.
  drained: {
    stored: 'drained',
    show: ({ drained }) => drained || undefined,
    type: v.optional(flag),
    record: saved.no,
  },
  // Clients may send a project, but a segment has none.
  project_id: { hidden: true, create: text },
  tenant_id: { hidden: true, create: text },
} satisfies Fields<Segment>

export const segment = defineResource({ name: 'segment', fields, verbs: ['create', 'update', 'delete'], admin: true })
