import * as v from 'valibot'
import { HIGHEST_ID, NUMBERED_TYPES, type SegmentRange } from '../../core/network/segments/ranges/model.ts'
import * as saved from '../inventory/values.ts'
import { type Fields, number, ownedFields, searchable, standardFields, string, writable } from './fields.ts'
import { byFlag, exactly } from './filters.ts'
import { defineResource } from './resource.ts'
import { physicalNetwork } from './segments.ts'
import { flag, integerFrom, oneOf, text } from './values.ts'

const type = oneOf(NUMBERED_TYPES)
const bound = { ...writable(integerFrom(1, HIGHEST_ID.gre)), required: true, record: saved.whole } as const

const fields = {
  ...standardFields,
  name: ownedFields.name,
  description: ownedFields.description,
  tags: ownedFields.tags,
  default: { show: (range) => range.configured ?? false, type: flag, filter: byFlag },
  shared: { show: (range) => range.projectId === null, create: flag, filter: byFlag },
  project_id: { stored: 'projectId', create: v.nullable(text), ...searchable, record: saved.orNull(saved.text) },
  tenant_id: { show: (range) => range.projectId, hidden: true, create: text, filter: exactly },
  network_type: { stored: 'type', create: type, required: true, filter: exactly, record: type },
  physical_network: {
    stored: 'physicalNetwork',
    create: physicalNetwork,
    filter: exactly,
    record: saved.orNull(saved.word),
  },
  minimum: { stored: 'first', ...bound },
  maximum: { stored: 'last', ...bound },
  used: { type: v.pipe(v.record(string, string), v.description('The project that holds each id.')) },
  available: { type: v.array(number) },
} satisfies Fields<SegmentRange>

export const segmentRange = defineResource({
  name: 'network_segment_range',
  fields,
  verbs: ['create', 'update', 'delete', 'tags'],
  admin: true,
})
