import { isAdmin, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { idTaken, notFound } from '../../platform/errors.ts'
import { recordResult, replaying } from '../../platform/store/idempotency.ts'
import { narrowest, type Wanted } from '../../platform/store/lookup.ts'
import { patched, requireRevision } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { releaseSegmentation } from '../allocation/segmentation.ts'
import { networkError } from '../errors.ts'
import { DHCP_OWNER, type Port, ports, type Segment, segments } from '../model.ts'
import { bindingsOf } from '../ports/bindings/binding.ts'
import { segmentOfAddresses } from '../ports/eligibility.ts'
import { networkChangedTask } from '../ports/follow-up.ts'
import { findPortHolder } from '../ports/held.ts'
import { changeTopology } from '../topology/change.ts'
import type { TopologyEdit } from '../topology/edit.ts'
import { withTopologies } from '../topology/listing.ts'
import { findTopology, requireVisible, type Topology } from '../topology/topology.ts'
import { type SegmentSpec, wireSegment } from './wiring.ts'

export type SegmentChange = Partial<Pick<Segment, 'name' | 'description' | 'dhcp' | 'segmentationId'>>

export interface SegmentFilter {
  readonly id?: Wanted
  readonly networkId?: Wanted
  readonly name?: Wanted
}

export async function createSegment(
  ctx: Context,
  spec: SegmentSpec & { readonly networkId: string },
): Promise<Segment> {
  requireRole(ctx, 'admin', 'Creating a segment')
  const id = spec.id ?? ctx.random.uuid()
  return replaying(ctx, segments, () =>
    changeTopology(ctx, spec.networkId, async (edit, visible) => {
      const topology = requireVisible(ctx, spec.networkId, visible)
      const segment = await wireSegment(edit.tx, topology.network, topology.segments, { ...spec, id })
      edit.segments.add(segment, idTaken('segment', id))
      announce(edit)
      recordResult(edit.tx, segment)
      return segment
    }),
  )
}

export async function getSegment(ctx: Context, id: string): Promise<Segment> {
  const row = isAdmin(ctx) ? await segments.get(ctx, id) : undefined
  if (!row || !(await findTopology(ctx, row.data.networkId))) throw notFound('segment', id)
  return row.data
}

export async function updateSegment(
  ctx: Context,
  id: string,
  change: SegmentChange,
  revision?: number,
): Promise<Segment> {
  const { networkId } = await getSegment(ctx, id)
  return changeTopology(ctx, networkId, async (edit) => {
    const segment = current(edit, id, revision)
    if (Object.values(change).every((value) => value === undefined)) return segment
    const next = edit.segments.update(patched(segment, change))
    if (next.segmentationId !== segment.segmentationId) {
      const inUse = (cause: string): Error =>
        networkError('segment_in_use', `The segmentation id of segment ${id} cannot be changed while ${cause}.`)
      await moveClaim(edit, segment, next.segmentationId, inUse)
      edit.updateNetwork()
    }
    if (next.dhcp !== segment.dhcp) edit.followUp(networkChangedTask, networkId)
    return next
  })
}

export async function deleteSegment(ctx: Context, id: string, revision?: number): Promise<void> {
  const { networkId } = await getSegment(ctx, id)
  const inUse = (cause: string): Error => networkError('segment_in_use', `Segment ${id} is in use: ${cause} first.`)
  await changeTopology(ctx, networkId, async (edit) => {
    const segment = current(edit, id, revision)
    const subnet = edit.stored.subnets.find(({ segmentId }) => segmentId === id)
    if (subnet) throw inUse(`delete its subnet ${subnet.id}`)
    // A port that this misses holds no address of the segment, and reads as not bound to any.
    const bound = await boundPort(edit, segment)
    if (bound) throw inUse(`unbind port ${bound.id}`)
    edit.segments.delete(id)
    releaseSegmentation(edit.tx, segment)
    announce(edit)
  })
}

/** Gives a network's one segment another segmentation id. */
export async function renumber(edit: TopologyEdit, topology: Topology, segmentationId: number): Promise<Segment[]> {
  const { ctx } = edit.tx
  const { network } = topology
  const [segment, another] = topology.segments
  requireRole(ctx, 'admin', "Changing a network's segmentation id")
  const refused = (cause: string): Error =>
    networkError('invalid_segment', `The segmentation id of network ${network.id} cannot be changed while ${cause}.`)
  if (!segment || another) throw refused('it does not have exactly one segment')
  if (segment.segmentationId === segmentationId) return [segment]
  await moveClaim(edit, segment, segmentationId, refused)
  return [edit.segments.update({ ...segment, segmentationId })]
}

/**
 * Changes a segment's segmentation id, unless a port still uses the old one. The ports are listed under the lock
 * however many there are, because nothing would repair a port that was bound meanwhile.
 */
async function moveClaim(
  edit: TopologyEdit,
  segment: Segment,
  segmentationId: number | null,
  inUse: (cause: string) => Error,
): Promise<void> {
  const { tx, stored } = edit
  if (segmentationId === null) {
    throw networkError(
      'invalid_segment',
      `Segment ${segment.id} is ${segment.type}, and needs a segmentation id. Name one.`,
    )
  }
  await wireSegment(tx, stored.network, [], { ...segment, segmentationId })
  releaseSegmentation(tx, segment)
  for await (const { data: port } of ports.by(tx.ctx, 'network', segment.networkId)) {
    if (isBoundTo(segment, port)) throw inUse(`port ${port.id} is bound. Unbind it first`)
    // A share server is given the id even if its host has never reported, so that its port could not be bound.
    const holder = port.host && port.boundSegmentId === null ? await findPortHolder(tx.ctx, port) : undefined
    if (holder && (segmentOfAddresses(stored, port.fixedIps) ?? segment.id) === segment.id) {
      throw inUse(`${holder.name} uses it through port ${port.id}`)
    }
  }
}

async function boundPort(edit: TopologyEdit, segment: Segment): Promise<Port | undefined> {
  if (!(await edit.mayListPorts())) return undefined
  for await (const { data: port } of ports.by(edit.tx.ctx, 'network', segment.networkId)) {
    if (isBoundTo(segment, port)) return port
  }
  return undefined
}

/** DHCP ports do not count: their servers follow the topology. */
function isBoundTo({ id }: Segment, port: Port): boolean {
  return bindingsOf(port).some(({ boundSegmentId }) => boundSegmentId === id) && port.deviceOwner !== DHCP_OWNER
}

/** Segments are for admins; anyone else gets none. */
export async function* listSegments(
  ctx: Context,
  filter: SegmentFilter = {},
  walk: Walk = {},
): AsyncGenerator<Segment> {
  requireRole(ctx, 'reader', 'Listing segments')
  if (!isAdmin(ctx)) return
  const filters = [
    ['id', filter.id],
    ['name', filter.name],
    ['network', filter.networkId],
  ] as const
  const rows = narrowest(ctx, segments, filters, walk) ?? segments.all(ctx, walk)
  for await (const [segment] of withTopologies(ctx, rows, ({ networkId }) => networkId, walk)) yield segment
}

function current(edit: TopologyEdit, id: string, revision: number | undefined): Segment {
  const segment = edit.segments.rows.get(id)?.data
  if (!segment || edit.network.data.retiring) throw notFound('segment', id)
  requireRevision(segment, revision)
  return segment
}

/** A network shows its segments, so it gets a new revision. Its DHCP servers may have to move too. */
function announce(edit: TopologyEdit): void {
  edit.updateNetwork()
  if (edit.subnets.rows.size > 0) edit.followUp(networkChangedTask, edit.network.data.id)
}
