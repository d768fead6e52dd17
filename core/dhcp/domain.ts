import { dhcpOfferFollowers } from '../hosts/reports.ts'
import { topologyFollowers } from '../network/topology/hooks.ts'
import type { Domain } from '../platform/domain.ts'
import { checkHosts } from './check.ts'
import { groups, pins } from './model.ts'
import { reassignTask } from './pinning.ts'
import { agentCountSweep, lostPortReaction, rescheduleTask, starvedSweep } from './reschedule.ts'
import { scheduleDhcp } from './schedule.ts'
import { leaseTopic } from './topics.ts'

export const dhcpDomain: Domain = {
  collections: [groups, pins],
  tasks: [rescheduleTask, reassignTask],
  reactions: [leaseTopic.reaction, lostPortReaction],
  sweeps: [starvedSweep, agentCountSweep],
  checks: { hosts: checkHosts },
  derived: ['dhcp_load'],
  hooks: [topologyFollowers.with(scheduleDhcp), dhcpOfferFollowers.with(rescheduleTask)],
}
