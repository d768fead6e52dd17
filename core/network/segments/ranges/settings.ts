import * as v from 'valibot'
import { defineSettings, listSetting } from '../../../platform/config/settings.ts'
import { SEGMENT_TYPES } from '../../model.ts'
import { HIGHEST_ID, type IdSpan, NUMBERED_TYPES, type NumberedType } from './model.ts'

function typeList<const T extends string>(types: readonly T[]): v.GenericSchema<string, T[]> {
  return v.pipe(listSetting, v.array(v.picklist(types, `must list only ${types.join(', ')}`)))
}

/** `100:199,300:399`, and for VLANs `rack1:100:199`. */
function spanList(type: NumberedType): v.GenericSchema<string, IdSpan[]> {
  const [pattern, form] =
    type === 'vlan' ? [/^([^:]+):(\d+):(\d+)$/, 'PHYSICAL_NETWORK:FIRST:LAST'] : [/^()(\d+):(\d+)$/, 'FIRST:LAST']
  const span = v.pipe(
    v.string(),
    v.transform((text): IdSpan => {
      const [, physicalNetwork, first, last] = pattern.exec(text) ?? []
      return { type, physicalNetwork: physicalNetwork || null, first: Number(first), last: Number(last) }
    }),
    v.check(
      ({ first, last }) => 1 <= first && first <= last && last <= HIGHEST_ID[type],
      `must list ranges as ${form}, with ids that rise from 1 to at most ${HIGHEST_ID[type]}`,
    ),
  )
  return v.pipe(listSetting, v.array(span))
}

export const segmentSettings = defineSettings(
  'segments',
  v.strictObject({
    /** The types that a segment may have. */
    types: v.optional(typeList(SEGMENT_TYPES), SEGMENT_TYPES.join()),
    /** For a network that names no type, in order of preference. */
    tenant_network_types: v.optional(typeList(NUMBERED_TYPES), 'vxlan'),
    /** The names that a segment may use. If there are none, any. */
    physical_networks: v.optional(listSetting, ''),
    vlan_ranges: v.optional(spanList('vlan'), ''),
    vxlan_ranges: v.optional(spanList('vxlan'), '1:2000'),
    gre_ranges: v.optional(spanList('gre'), ''),
    geneve_ranges: v.optional(spanList('geneve'), ''),
  }),
)
