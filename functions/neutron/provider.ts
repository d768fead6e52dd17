import * as v from 'valibot'
import { integer, oneOf, textUpTo } from '../../contract/neutron/values.ts'
import { SEGMENT_TYPES, type Segment } from '../../core/network/model.ts'
import type { SegmentSpec } from '../../core/network/segments/segments.ts'
import { parseValue } from './bodies.ts'

// Where a segment lies, as networks and segments both state it.

export const physicalNetwork = v.nullable(textUpTo(64))
export const segmentationId = v.nullable(integer)

/** Null and the empty text mean "not given". */
export function wiringOf(type?: string | null, physical?: string | null, id?: number | null): SegmentSpec {
  return {
    type: type ? parseValue('network_type', oneOf(SEGMENT_TYPES), type, 'InvalidInput') : undefined,
    physicalNetwork: physical || undefined,
    segmentationId: id ?? undefined,
  }
}

export const providerEntries = {
  'provider:network_type': v.nullish(textUpTo(32)),
  'provider:physical_network': v.optional(physicalNetwork),
  'provider:segmentation_id': v.optional(segmentationId),
}

export type Provider = v.InferOutput<v.ObjectSchema<typeof providerEntries, undefined>>

export function specOf(provider: Provider): SegmentSpec {
  const { 'provider:network_type': type, 'provider:physical_network': physical } = provider
  return wiringOf(type, physical, provider['provider:segmentation_id'])
}

export function providerOf(segment: Segment | undefined): Required<Provider> {
  return {
    'provider:network_type': segment?.type ?? null,
    'provider:physical_network': segment?.physicalNetwork ?? null,
    'provider:segmentation_id': segment?.segmentationId ?? null,
  }
}
