import type { Context } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { transact } from '../../platform/store/transaction.ts'
import { requireBackend } from '../backends/backends.ts'
import { dataOf } from '../members.ts'
import { type ShareServer, shareServers } from '../model.ts'
import { releaseHelpers } from '../servers/release.ts'

// Cancelling a subnet must not wait for a helper that is missing or failing. The server then lists the subnet as
// abandoned, until the sweep or its own deletion has had the helper give back what it made there.

/** Asks the helper to release what it made for a subnet on which the server has no ports. Returns false if that fails. */
export async function tryRelease(ctx: Context, { id, backend }: ShareServer, subnetId: string): Promise<boolean> {
  try {
    await releaseHelpers(ctx, await requireBackend(ctx, backend), id, subnetId)
    return true
  } catch (err) {
    ctx.log.warn({ err, server: id, subnet: subnetId }, 'a network helper has yet to release a cancelled subnet')
    return false
  }
}

/** With nothing to do, it costs one read. */
export const abandonedSubnetSweep: Sweep = {
  name: 'share_servers.abandoned',
  async run(ctx) {
    for (const server of await dataOf(shareServers.by(ctx, 'abandoned', 'true'))) {
      for (const subnetId of server.abandonedSubnetIds ?? []) {
        if (ctx.clock.now() > ctx.deadline) return
        if (await tryRelease(ctx, server, subnetId)) await clearAbandoned(ctx, server.id, subnetId)
      }
    }
  },
}

function clearAbandoned(ctx: Context, serverId: string, subnetId: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shareServers.get(ctx, serverId)
    const abandonedSubnetIds = row?.data.abandonedSubnetIds?.filter((other) => other !== subnetId)
    if (row) shareServers.update(tx, row, { ...row.data, abandonedSubnetIds })
  })
}
