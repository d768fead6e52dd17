import type { Context } from '../../platform/context.ts'
import type { BerthError } from '../../platform/errors.ts'
import { type Key, keyId, keyPart } from '../../platform/store/item.ts'
import { getRows, queryPages } from '../../platform/store/read.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import { networkError } from '../errors.ts'
import type { Segment, SegmentType } from '../model.ts'

/** What identifies a segment on the wire. A flat segment takes its physical network's untagged traffic. */
export type Wiring = Pick<Segment, 'type' | 'physicalNetwork' | 'segmentationId'>

export interface IdRange extends Pick<Segment, 'type' | 'physicalNetwork'> {
  readonly first: number
  readonly last: number
}

export interface SegmentationClaim {
  readonly segmentId: string
  readonly projectId: string
}

const PROBES = 8

export function segmentationKey({ type, physicalNetwork, segmentationId }: Wiring): Key {
  const scope = physicalNetwork === null ? type : `${type}#${keyPart(physicalNetwork)}`
  return { pk: `segmentation#${scope}`, sk: (segmentationId ?? 0).toString(16).padStart(8, '0') }
}

/** If an id that Berth chose is taken meanwhile, the plan is retried. One that the caller chose is refused. */
export function claimSegmentation(tx: Transaction, wiring: Wiring, claim: SegmentationClaim, chosen: boolean): void {
  const key = segmentationKey(wiring)
  claimedIn(tx).add(keyId(key))
  tx.create(key, claim, { refusal: chosen ? undefined : () => inUse(wiring) })
}

/** Throws now what a claim would throw later, for work that must know before its first write. */
export async function requireUnclaimed(ctx: Context, wiring: Wiring): Promise<void> {
  if (await transactGetRow(ctx, segmentationKey(wiring))) throw inUse(wiring)
}

export function releaseSegmentation(tx: Transaction, wiring: Wiring): void {
  tx.discard(segmentationKey(wiring))
}

/** A free id from the first range that has one. It probes a few at random, then looks for the first gap. */
export async function chooseSegmentation(tx: Transaction, ranges: readonly IdRange[]): Promise<Wiring | undefined> {
  const { ctx } = tx
  for (const { type, physicalNetwork, first, last } of ranges) {
    const wiring = (segmentationId: number): Wiring => ({ type, physicalNetwork, segmentationId })
    const unplanned = (id: number): boolean => !claimedIn(tx).has(keyId(segmentationKey(wiring(id))))
    const probes = Array.from({ length: PROBES }, () => first + ctx.random.below(last - first + 1)).filter(unplanned)
    const claims = await getRows(ctx, probes.map(wiring).map(segmentationKey))
    const lucky = probes.find((_, n) => !claims[n])
    if (lucky !== undefined) return wiring(lucky)
    const used = await usedSegmentationIds(ctx, type, physicalNetwork, first, last)
    for (let id = first; id <= last; id++) if (!used.has(id) && unplanned(id)) return wiring(id)
  }
  return undefined
}

/** The project that holds each id of a range that is in use. */
export async function usedSegmentationIds(
  ctx: Context,
  type: SegmentType,
  physicalNetwork: string | null,
  first: number,
  last: number,
): Promise<Map<number, string>> {
  const { pk, sk } = segmentationKey({ type, physicalNetwork, segmentationId: Math.max(first - 1, 0) })
  const used = new Map<number, string>()
  for await (const claims of queryPages<SegmentationClaim>(ctx, pk, {
    after: sk,
    pageSize: Math.min(last - first + 1, 10_000),
  })) {
    for (const claim of claims) {
      const id = Number.parseInt(claim.sk, 16)
      if (id > last) return used
      used.set(id, claim.data.projectId)
    }
  }
  return used
}

function claimedIn(tx: Transaction): Set<string> {
  return tx.once('segmentation', () => new Set<string>())
}

function inUse({ type, physicalNetwork, segmentationId }: Wiring): BerthError {
  if (type === 'flat') {
    return networkError('flat_network_in_use', `Physical network ${physicalNetwork} already carries a flat segment.`)
  }
  return type === 'vlan'
    ? networkError('vlan_in_use', `VLAN ${segmentationId} is in use on physical network ${physicalNetwork}.`)
    : networkError('tunnel_id_in_use', `The ${type} id ${segmentationId} is in use.`)
}
