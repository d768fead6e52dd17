import * as v from 'valibot'
import { flag, integerFrom, oneOf, text, textUpTo } from '../../contract/neutron/values.ts'
import { HIGHEST_ID, NUMBERED_TYPES, type SegmentRange } from '../../core/network/segments/ranges/model.ts'
import {
  createSegmentRange,
  deleteSegmentRange,
  freeIds,
  getSegmentRange,
  listSegmentRanges,
  type SegmentRangeChange,
  updateSegmentRange,
  usedIds,
} from '../../core/network/segments/ranges/ranges.ts'
import { type Fields, searchable, standardFields, type UpdateBody, writable } from './fields.ts'
import { byFlag, exactly } from './filters.ts'
import { walkOver } from './lists.ts'
import type { ResourceType } from './resource.ts'

/** A range of tunnel ids can have millions, which no answer could hold. */
const MOST_AVAILABLE = 65_536

const bound = writable(integerFrom(1, HIGHEST_ID.gre))

const fields = {
  ...standardFields<SegmentRange>((range) => range),
  name: { show: (range) => range.name, ...writable(text), ...searchable },
  description: { show: (range) => range.description, ...writable(text), filter: exactly },
  tags: { show: (range) => range.tags },
  default: { show: (range) => range.configured ?? false, filter: byFlag },
  shared: { show: (range) => range.projectId === null, create: flag, filter: byFlag },
  project_id: { show: (range) => range.projectId, create: v.nullable(text), ...searchable },
  tenant_id: { show: (range) => range.projectId, hidden: true, create: text, filter: exactly },
  network_type: { show: (range) => range.type, create: oneOf(NUMBERED_TYPES), required: true, filter: exactly },
  physical_network: { show: (range) => range.physicalNetwork, create: v.nullable(textUpTo(64)), filter: exactly },
  minimum: { show: (range) => range.first, ...bound, required: true },
  maximum: { show: (range) => range.last, ...bound, required: true },
  used: { load: async (ctx, range) => Object.fromEntries(await usedIds(ctx, range)) },
  available: { load: (ctx, range) => freeIds(ctx, range, MOST_AVAILABLE) },
} satisfies Fields<SegmentRange>

function changeOf({ name, description, minimum, maximum }: UpdateBody<typeof fields>): SegmentRangeChange {
  return { name, description, first: minimum, last: maximum }
}

export const segmentRangeResource: ResourceType<SegmentRange, typeof fields> = {
  name: 'network_segment_range',
  collection: 'network_segment_ranges',
  fields,
  admin: true,
  idOf: (range) => range.id,
  list: (ctx, _query, walk) => walkOver(listSegmentRanges(ctx), walk),
  get: getSegmentRange,
  create: (ctx, body) =>
    createSegmentRange(ctx, {
      ...changeOf(body),
      type: body.network_type,
      physicalNetwork: body.physical_network ?? null,
      first: body.minimum,
      last: body.maximum,
      projectId: body.shared === false ? body.project_id || ctx.caller.projectId : null,
    }),
  update: (ctx, id, body, revision) => updateSegmentRange(ctx, id, changeOf(body), revision),
  remove: deleteSegmentRange,
  tags: { read: getSegmentRange, write: updateSegmentRange },
}
