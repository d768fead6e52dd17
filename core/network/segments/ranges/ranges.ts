import { overlaps } from '../../../ip/range.ts'
import { isAdmin, requireRole } from '../../../platform/access.ts'
import type { Context } from '../../../platform/context.ts'
import { idTaken, notFound } from '../../../platform/errors.ts'
import { createOnce } from '../../../platform/store/idempotency.ts'
import type { Row } from '../../../platform/store/item.ts'
import { takeLock } from '../../../platform/store/lock.ts'
import { collect } from '../../../platform/store/read.ts'
import { derivedId, newResource, patched, requireRevision } from '../../../platform/store/resource.ts'
import { type Transaction, transact } from '../../../platform/store/transaction.ts'
import { usedSegmentationIds } from '../../allocation/segmentation.ts'
import { segmentRangeError } from './errors.ts'
import { HIGHEST_ID, type IdSpan, NUMBERED_TYPES, type SegmentRange, segmentRanges } from './model.ts'
import { segmentSettings } from './settings.ts'
import { rangeOf, requireConfigured } from './usable.ts'

export type SegmentRangeChange = Partial<Pick<SegmentRange, 'name' | 'description' | 'tags' | 'first' | 'last'>>
export type NewSegmentRange = SegmentRangeChange &
  IdSpan &
  Pick<SegmentRange, 'projectId'> &
  Partial<Pick<SegmentRange, 'id'>>

export async function createSegmentRange(ctx: Context, input: NewSegmentRange): Promise<SegmentRange> {
  requireRole(ctx, 'admin', 'Creating a segment range')
  const { type, first, last, projectId, name = '', description = '', tags = [] } = input
  const physicalNetwork = type === 'vlan' ? input.physicalNetwork : null
  if (type === 'vlan' && !physicalNetwork) {
    throw segmentRangeError('invalid_range', 'A range of VLANs needs a physical network.')
  }
  await requireConfigured(ctx, type, physicalNetwork)
  const range = {
    ...newResource(ctx, input.id ?? ctx.random.uuid(), 0),
    name,
    description,
    tags,
    projectId,
    type,
    physicalNetwork,
    first,
    last,
  }
  return createOnce(ctx, segmentRanges, async (tx) => {
    await claimSpan(tx, range)
    return segmentRanges.insert(tx, range, idTaken('segment range', range.id)).data
  })
}

/** Only admins see ranges. */
export async function getSegmentRange(ctx: Context, id: string): Promise<SegmentRange> {
  const range = isAdmin(ctx) && ((await segmentRanges.get(ctx, id))?.data ?? (await configuredRange(ctx, id)))
  if (!range) throw notFound(segmentRanges.kind, id)
  return range
}

/** The configured ranges and the stored ones, in no order. */
export async function listSegmentRanges(ctx: Context): Promise<SegmentRange[]> {
  if (!isAdmin(ctx)) return []
  return [...(await configuredRanges(ctx)), ...(await collect(segmentRanges.all(ctx))).map((row) => row.data)]
}

/** The project that holds each id of the range that is in use. A project's range counts only that project's. */
export async function usedIds(ctx: Context, range: SegmentRange): Promise<Map<number, string>> {
  const used = await usedSegmentationIds(ctx, range.type, range.physicalNetwork, range.first, range.last)
  return new Map([...used].filter(([, holder]) => range.projectId === null || holder === range.projectId))
}

/** The lowest ids of the range that nobody holds, at most `most` of them. */
export async function freeIds(ctx: Context, range: SegmentRange, most: number): Promise<number[]> {
  const used = await usedSegmentationIds(ctx, range.type, range.physicalNetwork, range.first, range.last)
  const free: number[] = []
  for (let id = range.first; id <= range.last && free.length < most; id++) if (!used.has(id)) free.push(id)
  return free
}

/** A bound that is given must leave room beyond the ids in use, as in Neutron. */
export function updateSegmentRange(
  ctx: Context,
  id: string,
  change: SegmentRangeChange,
  revision?: number,
): Promise<SegmentRange> {
  return transact(ctx, async (tx) => {
    const row = await storedRow(ctx, id, revision)
    const next = patched(row.data, change)
    const { first = 0, last = Number.POSITIVE_INFINITY } = change
    if (change.first !== undefined || change.last !== undefined) {
      await claimSpan(tx, next)
      await requireUnused(ctx, row.data, (used) => used <= first || used >= last)
    }
    return segmentRanges.update(tx, row, next).data
  })
}

export function deleteSegmentRange(ctx: Context, id: string, revision?: number): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await storedRow(ctx, id, revision)
    await requireUnused(ctx, row.data, () => true)
    segmentRanges.remove(tx, row)
  })
}

async function configuredRanges(ctx: Context): Promise<SegmentRange[]> {
  const settings = await segmentSettings.read(ctx)
  const blank = { name: '', description: '', tags: [], projectId: null, revision: 0, createdAt: 0, updatedAt: 0 }
  return NUMBERED_TYPES.flatMap((type) => settings[`${type}_ranges`]).map((span) => {
    const id = derivedId(segmentRanges.kind, span.type, span.physicalNetwork ?? '', `${span.first}:${span.last}`)
    return { ...blank, ...span, id, configured: true }
  })
}

async function configuredRange(ctx: Context, id: string): Promise<SegmentRange | undefined> {
  return (await configuredRanges(ctx)).find((range) => range.id === id)
}

async function storedRow(ctx: Context, id: string, revision: number | undefined): Promise<Row<SegmentRange>> {
  const row = isAdmin(ctx) ? await segmentRanges.get(ctx, id) : undefined
  if (!row) {
    await getSegmentRange(ctx, id)
    throw segmentRangeError('range_configured', `Range ${id} comes from the configuration. Change it in [segments].`)
  }
  requireRevision(row.data, revision)
  return row
}

/** Checks a range's bounds. Every range of one type takes the same lock, so two overlapping ones cannot both commit. */
async function claimSpan(tx: Transaction, range: SegmentRange): Promise<void> {
  const { id, type, physicalNetwork, first, last } = range
  if (first < 1 || first > last || last > HIGHEST_ID[type]) {
    const message = `${first} to ${last} is no range of ${type} ids. They rise from 1 to at most ${HIGHEST_ID[type]}.`
    throw segmentRangeError('invalid_range', message)
  }
  await takeLock(tx, { pk: `segment-ranges#${type}`, sk: 'head' }, [segmentRanges.kind, ...segmentRanges.indexFamilies])
  for await (const { data: other } of segmentRanges.by(tx.ctx, 'type', type)) {
    if (other.id === id || other.physicalNetwork !== physicalNetwork) continue
    if (!overlaps(rangeOf(other), rangeOf(range))) continue
    const message = `${first} to ${last} overlaps range ${other.id} (${other.first} to ${other.last}). Choose other ids.`
    throw segmentRangeError('ranges_overlap', message)
  }
}

/** A segment made at this very moment may be missed. It keeps its id, which its own claim protects. */
async function requireUnused(ctx: Context, range: SegmentRange, matters: (id: number) => boolean): Promise<void> {
  const used = [...(await usedIds(ctx, range)).keys()].find(matters)
  if (used === undefined) return
  throw segmentRangeError('range_in_use', `Id ${used} of range ${range.id} is in use. Delete its segment first.`)
}
