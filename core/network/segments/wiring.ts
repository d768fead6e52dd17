import { newResource } from '../../platform/store/resource.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { chooseSegmentation, claimSegmentation, type Wiring } from '../allocation/segmentation.ts'
import { networkError } from '../errors.ts'
import type { Network, Segment, SegmentType } from '../model.ts'
import { HIGHEST_ID } from './ranges/model.ts'
import { requireConfigured, usableRanges } from './ranges/usable.ts'

/** A segment as it is asked for. What is left out is chosen from the ranges that the project may use. */
export interface SegmentSpec {
  readonly id?: string
  readonly type?: SegmentType
  readonly physicalNetwork?: string | null
  readonly segmentationId?: number | null
  readonly name?: string | null
  readonly description?: string | null
  readonly dhcp?: boolean
  readonly drained?: boolean
}

/** Builds a segment for a network that already has `siblings`, and claims its segmentation id. */
export async function wireSegment(
  tx: Transaction,
  network: Pick<Network, 'id' | 'projectId'>,
  siblings: readonly Segment[],
  spec: SegmentSpec & { readonly id: string },
): Promise<Segment> {
  const { wiring, chosen } = await resolveWiring(tx, network.projectId, spec)
  const { type, physicalNetwork } = wiring
  if (physicalNetwork && siblings.some((other) => other.type === type && other.physicalNetwork === physicalNetwork)) {
    const message = `Network ${network.id} already has a ${type} segment on physical network ${physicalNetwork}.`
    const same = siblings.some((other) => other.segmentationId === wiring.segmentationId)
    // An exact duplicate is refused by its claim instead, as it would be on any other network.
    if (!same) throw networkError('segment_duplicate', message)
  }
  claimSegmentation(tx, wiring, { segmentId: spec.id, projectId: network.projectId }, chosen)
  const { name = null, description = null, dhcp = true, drained = false } = spec
  return { ...newResource(tx.ctx, spec.id), networkId: network.id, name, description, ...wiring, dhcp, drained }
}

async function resolveWiring(
  tx: Transaction,
  projectId: string,
  spec: SegmentSpec,
): Promise<{ wiring: Wiring; chosen: boolean }> {
  const { type } = spec
  const physicalNetwork = spec.physicalNetwork || null
  const segmentationId = spec.segmentationId ?? null
  const flaw = flawIn(type, physicalNetwork, segmentationId)
  if (flaw) throw networkError('invalid_segment', flaw)
  if (type) await requireConfigured(tx.ctx, type, physicalNetwork)
  if (type && (type === 'flat' || segmentationId !== null)) {
    return { wiring: { type, physicalNetwork, segmentationId }, chosen: false }
  }
  const wiring = await chooseSegmentation(tx, await usableRanges(tx.ctx, projectId, type, physicalNetwork))
  if (wiring) return { wiring, chosen: true }
  const wanted = `${type ?? 'tenant network'} id${physicalNetwork ? ` on physical network ${physicalNetwork}` : ''}`
  throw networkError('no_segmentation_id', `No ${wanted} is free. Name one, or ask an admin to add a segment range.`)
}

function flawIn(type: SegmentType | undefined, physicalNetwork: string | null, id: number | null): string | undefined {
  if (!type) {
    return physicalNetwork || id !== null ? 'A physical network or segmentation id needs a network type.' : undefined
  }
  if (type === 'flat') {
    if (!physicalNetwork) return 'A flat segment needs a physical network.'
    return id === null ? undefined : `A flat segment has no segmentation id. Leave out ${id}, or use a VLAN.`
  }
  if (type !== 'vlan' && physicalNetwork) {
    return `A ${type} segment lies on no physical network. Leave out ${physicalNetwork}.`
  }
  if (id === null) return undefined
  if (type === 'vlan' && !physicalNetwork) return `VLAN ${id} needs a physical network.`
  const valid = Number.isInteger(id) && id >= 1 && id <= HIGHEST_ID[type]
  return valid ? undefined : `${id} is not a ${type} id. Use 1 to ${HIGHEST_ID[type]}.`
}
