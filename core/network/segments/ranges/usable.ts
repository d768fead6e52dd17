import { type Range, subtract, union } from '../../../ip/range.ts'
import type { Context } from '../../../platform/context.ts'
import { collect } from '../../../platform/store/read.ts'
import { networkError } from '../../errors.ts'
import type { SegmentType } from '../../model.ts'
import { HIGHEST_ID, type IdSpan, type NumberedType, segmentRanges } from './model.ts'
import { segmentSettings } from './settings.ts'

/**
 * Where to look for a free segmentation id, in order of preference: the project's own ranges, the shared ones, and
 * then the configured ones, less what an admin's ranges cover. Without a type, each of the configured tenant network
 * types is tried in turn.
 */
export async function usableRanges(
  ctx: Context,
  projectId: string,
  type?: SegmentType,
  physicalNetwork?: string | null,
): Promise<IdSpan[]> {
  if (type === 'flat') return []
  const { tenant_network_types } = await segmentSettings.read(ctx)
  const types = type ? [type] : tenant_network_types
  return (await Promise.all(types.map((each) => usableOfType(ctx, projectId, each, physicalNetwork)))).flat()
}

/** Refuses a type or a physical network that the configuration rules out. */
export async function requireConfigured(
  ctx: Context,
  type: SegmentType,
  physicalNetwork?: string | null,
): Promise<void> {
  const { types, physical_networks: names } = await segmentSettings.read(ctx)
  if (!types.includes(type)) {
    throw networkError('invalid_segment', `Network type ${type} is not enabled. Use one of ${types.join(', ')}.`)
  }
  if (physicalNetwork && names.length > 0 && !names.includes(physicalNetwork)) {
    const message = `Physical network ${physicalNetwork} is unknown. Use one of ${names.join(', ')}.`
    throw networkError('invalid_segment', message)
  }
}

async function usableOfType(
  ctx: Context,
  projectId: string,
  type: NumberedType,
  physicalNetwork?: string | null,
): Promise<IdSpan[]> {
  const matches = (span: IdSpan): boolean => !physicalNetwork || span.physicalNetwork === physicalNetwork
  const configured = (await segmentSettings.read(ctx))[`${type}_ranges`]
  const stored = (await collect(segmentRanges.by(ctx, 'type', type))).map((row) => row.data).filter(matches)
  if (type === 'vlan' && physicalNetwork && configured.length + stored.length === 0) {
    // Nobody has said which VLANs to use. Switches keep VLAN 1 for themselves.
    return [{ type, physicalNetwork, first: 2, last: HIGHEST_ID.vlan }]
  }
  return [
    ...stored.filter((range) => range.projectId === projectId),
    ...stored.filter((range) => range.projectId === null),
    ...configured.filter(matches).flatMap((span) => without(span, stored)),
  ]
}

function without(span: IdSpan, others: readonly IdSpan[]): IdSpan[] {
  const holes = union(others.filter((other) => other.physicalNetwork === span.physicalNetwork).map(rangeOf))
  return subtract([rangeOf(span)], holes).map(({ first, last }) => ({
    ...span,
    first: Number(first),
    last: Number(last),
  }))
}

export function rangeOf({ first, last }: Pick<IdSpan, 'first' | 'last'>): Range {
  return { first: BigInt(first), last: BigInt(last) }
}
