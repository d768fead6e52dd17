import { parseValue } from '../../contract/neutron/bodies.ts'
import { segment, segmentType } from '../../contract/neutron/segments.ts'
import {
  createSegment,
  deleteSegment,
  getSegment,
  listSegments,
  updateSegment,
} from '../../core/network/segments/segments.ts'
import type { SegmentSpec } from '../../core/network/segments/wiring.ts'
import { narrowing } from './filters.ts'
import { serveResource } from './resource.ts'

/** Null and the empty text mean "not given". */
export function wiringOf(type?: string | null, physical?: string | null, id?: number | null): SegmentSpec {
  return {
    type: type ? parseValue('network_type', segmentType, type, 'InvalidInput') : undefined,
    physicalNetwork: physical || undefined,
    segmentationId: id ?? undefined,
  }
}

export const segmentEndpoints = serveResource(segment, {
  list(ctx, query, walk) {
    const [id, name, networkId] = ['id', 'name', 'network_id'].map((key) => narrowing(query, key))
    return listSegments(ctx, { id, name, networkId }, walk)
  },
  get: (ctx, id) => getSegment(ctx, id),
  create: (ctx, { type, physicalNetwork, segmentationId, ...body }) =>
    createSegment(ctx, { description: '', ...body, ...wiringOf(type, physicalNetwork, segmentationId) }),
  update: updateSegment,
  remove: deleteSegment,
})
