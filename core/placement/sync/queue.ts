import { Collection } from '../../platform/store/collection.ts'
import { type CoalescedState, coalesced } from '../../platform/tasks/coalesced.ts'
import { isSyncOn, placementSettings } from '../settings.ts'
import { syncSegment } from './segment.ts'

/** The segments that have a resource provider, or may have. */
export const syncStates = new Collection<CoalescedState>({ kind: 'placement_sync', internal: true })

/** It never gives up: Placement or Nova may be down for any time. */
export const syncTask = coalesced({
  type: 'placement.sync',
  maxAttempts: Number.POSITIVE_INFINITY,
  states: syncStates,
  async run(ctx, segmentId) {
    const settings = await placementSettings.read(ctx, { fresh: true })
    // While the sync is off the state stays, for the resync that follows when it is turned on again.
    if (!isSyncOn(settings)) return 'done'
    const cloud = await ctx.openstack.open(settings, () => ctx.deadline - ctx.clock.now())
    return (await syncSegment(ctx, cloud, segmentId)) ? 'done' : 'forget'
  },
})

/** Schedules a sync of a segment. */
export const requestSync = syncTask.request
