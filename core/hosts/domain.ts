import { groups, pins } from '../dhcp/model.ts'
import { reassignTask } from '../dhcp/pinning.ts'
import { agentCountSweep, lostPortReaction, rescheduleTask, silenceSweep, starvedSweep } from '../dhcp/reschedule.ts'
import { leaseReaction } from '../dhcp/watch.ts'
import { syncStates, syncTask } from '../placement/sync/queue.ts'
import { resyncSweep, resyncTask, syncReaction } from '../placement/sync/triggers.ts'
import type { Domain } from '../platform/domain.ts'
import { hosts } from './model.ts'
import { dhcpSettings, placementSettings } from './settings.ts'

export const hostsDomain: Domain = {
  collections: [hosts, groups, pins, syncStates],
  tasks: [rescheduleTask, reassignTask, syncTask, resyncTask],
  settings: [dhcpSettings, placementSettings],
  reactions: [leaseReaction, lostPortReaction, syncReaction],
  sweeps: [silenceSweep, starvedSweep, agentCountSweep, resyncSweep],
}
