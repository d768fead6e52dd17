import type { Domain } from '../platform/domain.ts'
import { placementSettings } from './settings.ts'
import { syncStates, syncTask } from './sync/queue.ts'
import { resyncSweep, resyncTask, syncReaction } from './sync/triggers.ts'

export const placementDomain: Domain = {
  collections: [syncStates],
  tasks: [syncTask, resyncTask],
  settings: [placementSettings],
  reactions: [syncReaction],
  sweeps: [resyncSweep],
}
