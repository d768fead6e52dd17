import { isDeepStrictEqual } from 'node:util'
import { address, formatAddress } from '../../../core/ip/address.ts'
import { hostRange } from '../../../core/ip/prefix.ts'
import { clip, type Range, subtract, union } from '../../../core/ip/range.ts'
import type { Pool } from '../../../core/network/model.ts'
import { defaultPools } from '../../../core/network/subnets/shape.ts'
import type { Draft } from './layout.ts'

/**
 * Ranges become the pools, and what is held back is cut out of them. With no ranges the whole subnet is the pool. Pools
 * that somebody has shaped in the deployment are added to, not replaced. Applying the same rows again changes nothing.
 */
export function shapeOf(draft: Draft): { gateway: string | null; pools: readonly Pool[] } {
  const { block, existing, pools: ranges, heldBack } = draft
  const gateway = draft.gateway ?? existing?.gateway ?? null
  if (existing && gateway === existing.gateway && ranges.length + heldBack.length === 0) {
    return { gateway, pools: existing.pools ?? [] }
  }
  const whole = defaultPools(block, existing?.gateway ?? null)
  const current = existing?.pools ?? whole
  const kept = ranges.length > 0 && isDeepStrictEqual(current, whole) ? [] : current
  const rangeOf = ({ start, end }: Pool): Range => ({ first: address(start).value, last: address(end).value })
  const holes = union([...heldBack, ...(gateway ? [rangeOf({ start: gateway, end: gateway })] : [])])
  const pools = subtract(clip(union([...kept.map(rangeOf), ...ranges]), hostRange(block)), holes)
  const text = (value: bigint): string => formatAddress({ family: block.family, value })
  return { gateway, pools: pools.map(({ first, last }) => ({ start: text(first), end: text(last) })) }
}
