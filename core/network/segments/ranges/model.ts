import { Collection } from '../../../platform/store/collection.ts'
import type { Resource } from '../../../platform/store/resource.ts'
import type { SegmentType } from '../../model.ts'

/** The types of segment that have a segmentation id. */
export const NUMBERED_TYPES = ['vlan', 'vxlan', 'gre', 'geneve'] as const satisfies readonly SegmentType[]
export type NumberedType = (typeof NUMBERED_TYPES)[number]

/** The highest segmentation id of each type. The lowest is 1. */
export const HIGHEST_ID: Readonly<Record<NumberedType, number>> = {
  vlan: 4094,
  vxlan: 2 ** 24 - 1,
  gre: 2 ** 32 - 1,
  geneve: 2 ** 24 - 1,
}

/** The segmentation ids from `first` to `last`, both included. Only VLANs have a physical network. */
export interface IdSpan {
  readonly type: NumberedType
  readonly physicalNetwork: string | null
  readonly first: number
  readonly last: number
}

/** Ids that are given to segments which name none. */
export interface SegmentRange extends Resource, IdSpan {
  readonly name: string
  readonly description: string
  readonly tags: readonly string[]
  /** The one project that draws from it, or null for all. */
  readonly projectId: string | null
  /** It comes from the configuration, and is not stored. */
  readonly configured?: true
}

export const segmentRanges = new Collection<SegmentRange, 'type'>({
  kind: 'segment_range',
  indexes: { type: { of: (range) => range.type } },
})
