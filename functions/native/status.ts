import { timestamp } from '../../contract/events/event.ts'
import { statusRoutes } from '../../contract/native/status.ts'
import { readStatus } from '../../core/operations/status/status.ts'
import { implement } from '../http/endpoints.ts'

export const statusEndpoints = implement(statusRoutes, {
  'GET /status': async ({ ctx }) => {
    const { concerns, omitted, hosts, unmeasured } = await readStatus(ctx)
    const counts = { healthy: 0, failing: 0, silent: 0, unwatched: 0 }
    for (const { state } of hosts) counts[state]++
    return {
      concerns: concerns.map(({ since, networkId = null, ...concern }) => ({
        ...concern,
        since: since === null ? null : timestamp(since),
        network_id: networkId,
      })),
      omitted,
      hosts: counts,
      unmeasured_subnets: unmeasured,
    }
  },
})
