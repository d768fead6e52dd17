import { publishing } from './events.ts'
import { berthFunction } from './function.ts'
import { table } from './table.ts'

// This only starts tasks early. One that it misses is still in the table, where the sweeper finds it.
table.subscribe('Tasks', berthFunction('functions/stream.tasks', { timeout: '90 seconds', ...publishing }), {
  filters: [{ dynamodb: { NewImage: { kind: { S: ['task'] } } } }],
  transform: { eventSourceMapping: { batchSize: 16, parallelizationFactor: 10, maximumRetryAttempts: 0 } },
})

const DEV_SWEEP_MS = 12 * 3600_000

// Once `sst dev` has stopped, each call of a function is billed for the 16 s that it waits for the developer's machine.
// So there the schedule ends by itself, and each deployment puts the end off again.
const endDate = $dev ? new Date(Date.now() + DEV_SWEEP_MS).toISOString().replace(/\.\d+/, '') : undefined

new sst.aws.CronV2('Sweep', {
  transform: { schedule: { endDate } },
  schedule: 'rate(1 minute)',
  function: berthFunction('functions/sweep.handler', { timeout: '90 seconds', ...publishing }),
})
