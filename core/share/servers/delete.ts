import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { requireBackend, usageId } from '../backends/backends.ts'
import { shareError } from '../errors.ts'
import { callForServer } from '../jobs/driver-calls.ts'
import { defineJob, type Start } from '../jobs/jobs.ts'
import { isRetired, serverListOf } from '../members.ts'
import { type ShareNetwork, type ShareServer, shareServers } from '../model.ts'
import { countUsage, dropUsage, holdUsage } from '../usage.ts'
import { release } from './release.ts'

/** Each takes up to four of a transaction's writes. */
export const RETIRE_AT_ONCE = 15

/** Refuses a server that has shares, or work under way. */
export function requireIdle(server: ShareServer, shares: number, network: ShareNetwork | undefined): void {
  if (shares > 0) {
    throw shareError('share_server_in_use', `Share server ${server.id} has ${shares} share(s). Delete them first.`)
  }
  if (server.pending || network?.change?.serverIds.includes(server.id)) {
    throw shareError('share_server_busy', `Share server ${server.id} is ${server.status}. Wait until that is over.`)
  }
}

/** Accepts the deletion of servers of one share network. From then on they take no share, and block no change to it. */
export async function planRetire(
  tx: Transaction,
  start: Start,
  network: Row<ShareNetwork> | undefined,
  rows: readonly Row<ShareServer>[],
): Promise<void> {
  if (network) tx.assert(network, network)
  for (const row of rows) {
    const { id, shareNetworkId, projectId, updateSupport } = row.data
    requireIdle(row.data, (await holdUsage(tx, id)).shares, network?.data)
    if (!isRetired(row.data)) {
      const serverList = await serverListOf(tx, shareNetworkId, projectId)
      serverList.save(serverList.ids.filter((other) => other !== id))
      countUsage(tx, shareNetworkId, { servers: -1, fixedServers: updateSupport ? 0 : -1 })
    }
    shareServers.update(tx, row, { ...row.data, status: 'deleting', pending: 'delete' })
  }
  const ids = rows.map(({ data }) => data.id)
  start(tx, deleteServer, ids, {})
}

/** It needs nothing of the share network, which may be gone already. */
export const deleteServer = defineJob('share_server.delete', {
  async run(ctx, job) {
    const server = (await shareServers.get(ctx, job.subject))?.data
    if (server?.pending !== 'delete') return
    const backend = await requireBackend(ctx, server.backend)
    if (server.identifier !== null) {
      await callForServer(ctx, job, backend, server, (driver, call) => driver.teardownServer?.(call))
    }
    const held = server.allocations.map(({ shareSubnetId }) => shareSubnetId)
    const all = new Set([...server.shareSubnetIds, ...held, ...(server.abandonedSubnetIds ?? []), null])
    await release(ctx, backend, server.id, [...all])
    await transact(ctx, async (tx) => {
      shareServers.remove(tx, await shareServers.require(ctx, server.id))
      dropUsage(tx, server.id)
      countUsage(tx, usageId(backend), { servers: -1 })
    })
  },

  // It keeps its addresses, since it may still be using them.
  fail: (ctx, job, reason) =>
    transact(ctx, async (tx) => {
      const row = await shareServers.get(ctx, job.subject)
      if (row?.data.pending !== 'delete') return
      shareServers.update(tx, row, {
        ...row.data,
        status: 'error',
        pending: null,
        failure: { during: 'delete', reason },
      })
    }),
})
