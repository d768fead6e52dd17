import { segmentRange } from '../../contract/neutron/segment-ranges.ts'
import {
  createSegmentRange,
  deleteSegmentRange,
  freeIds,
  getSegmentRange,
  listSegmentRanges,
  updateSegmentRange,
  usedIds,
} from '../../core/network/segments/ranges/ranges.ts'
import { serveResource } from './resource.ts'

/** A range of tunnel ids can have millions, which no answer could hold. */
const MOST_AVAILABLE = 65_536

export const segmentRangeEndpoints = serveResource(segmentRange, {
  list: (ctx) => listSegmentRanges(ctx),
  unordered: true,
  get: getSegmentRange,
  load: {
    used: async (ctx, range) => Object.fromEntries(await usedIds(ctx, range)),
    available: (ctx, range) => freeIds(ctx, range, MOST_AVAILABLE),
  },
  create: (ctx, { shared, projectId, physicalNetwork = null, ...body }) =>
    createSegmentRange(ctx, {
      ...body,
      physicalNetwork,
      projectId: shared === false ? projectId || ctx.caller.projectId : null,
    }),
  update: updateSegmentRange,
  remove: deleteSegmentRange,
  tags: { read: getSegmentRange, write: updateSegmentRange },
})
