import { defineErrors } from '../../platform/errors.ts'

export const backupError = defineErrors({
  already_paused: 'conflict',
  pause_lost: 'conflict',
  snapshot_under_way: 'conflict',
  snapshot_lost: 'conflict',
  deployment_not_empty: 'conflict',
  restore_superseded: 'conflict',
})
