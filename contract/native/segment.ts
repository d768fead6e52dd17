import * as v from 'valibot'
import { SEGMENT_TYPES } from '../../core/network/model.ts'
import { optionalText } from '../values.ts'

/** The fields that say which layer 2 network a segment is. */
export const layer2 = {
  network_type: v.picklist(SEGMENT_TYPES),
  physical_network: optionalText,
  segmentation_id: v.nullable(v.number()),
}

export const hostRouteList = v.array(v.object({ destination: v.string(), nexthop: v.string() }))

export const SegmentSchema = v.object({ id: v.string(), network_id: v.string(), name: optionalText, ...layer2 })

export type SegmentView = v.InferOutput<typeof SegmentSchema>
