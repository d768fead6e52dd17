import { requireReady } from './recovery.ts'
import { settings } from './settings.ts'

/** It stays beside a recovered table, so that a recovery can be undone. */
const own = new sst.aws.Dynamo('Table', {
  fields: { pk: 'string', sk: 'string' },
  primaryIndex: { hashKey: 'pk', rangeKey: 'sk' },
  stream: 'new-and-old-images',
  ttl: 'ttl',
  deletionProtection: $app.stage === 'production',
  transform: {
    table(args, options) {
      args.pointInTimeRecovery = { enabled: true }
      args.warmThroughput = settings.warmThroughput
      // Warm throughput cannot be lowered, so Pulumi would meet a lower figure by making a new, empty table.
      if (settings.warmThroughput) options.protect = true
    },
  },
})

/** The one table that Berth uses. It has no secondary index; docs/internals/keys.md has its keys. */
export const table = settings.recoveredTable ? sst.aws.Dynamo.get('Recovered', settings.recoveredTable) : own

/** Every function takes the name from here, so none is moved to a table that is not ready. */
export const tableName = settings.recoveredTable ? checkedName() : own.name

function checkedName(): $util.Output<string> {
  const { name, streamEnabled, streamViewType, ttl, pointInTimeRecovery } = table.nodes.table
  return $util.output({ name, streamEnabled, streamViewType, ttl, pointInTimeRecovery }).apply((found) => {
    requireReady(found)
    return found.name
  })
}
