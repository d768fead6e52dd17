import { createHash } from 'node:crypto'
import { type Port, ports } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import type { Change, Reaction } from '../platform/domain.ts'
import { batched, untilReadable } from '../platform/events/reactions.ts'
import type { Key } from '../platform/store/item.ts'
import { chunks, getRows } from '../platform/store/read.ts'
import { transact } from '../platform/store/transaction.ts'

// An agent's poll stores a watch item for each subnet that it serves, and the next change of a port there deletes it.
// So an unchanged poll reads one item per subnet, allocation touches no shared item, and a burst of ports costs one
// delete. A change that finds no watch has nothing to do: leases are read only after the next watch is stored.

/** Limits how long a lost event hides a change, and expires the watches that nobody polls. */
const WATCH_MS = 15 * 60_000
const WATCHES_PER_WRITE = 50

function watchKey(subnetId: string): Key {
  return { pk: `dhcp_watch#${subnetId}`, sk: 'watch' }
}

/** A value that changes soon after any port on these subnets does. */
export async function leasesVersion(ctx: Context, subnetIds: readonly string[]): Promise<string> {
  const now = ctx.clock.now()
  const rows = await getRows(ctx, subnetIds.map(watchKey))
  const stamps = new Map(subnetIds.map((id, n) => [id, (rows[n]?.expiresAt ?? 0) > now ? rows[n]?.stamp : undefined]))
  const unwatched = subnetIds.filter((id) => !stamps.get(id))
  for (const ids of chunks(unwatched, WATCHES_PER_WRITE)) {
    await transact(ctx, (tx) => {
      for (const id of ids) stamps.set(id, tx.overwrite(watchKey(id), null, { expiresAt: now + WATCH_MS }).stamp)
    })
  }
  return createHash('sha256')
    .update([...stamps].join())
    .digest('hex')
    .slice(0, 16)
}

export const leaseReaction: Reaction = batched({
  name: 'dhcp.leases',
  kinds: ['port'],
  async reactAll(ctx, changes) {
    const portChanges = changes as readonly Change<Port>[]
    await untilReadable(ctx, ports, portChanges, ['subnet'])
    const states = portChanges.flatMap(({ before, after }) => [before, after])
    const subnetIds = new Set(states.flatMap((port) => port?.fixedIps.map((ip) => ip.subnetId) ?? []))
    const watches = (await getRows(ctx, [...subnetIds].map(watchKey))).filter((row) => row !== undefined)
    for (const rows of chunks(watches, WATCHES_PER_WRITE)) {
      await transact(ctx, (tx) => {
        for (const row of rows) tx.discard(row)
      })
    }
  },
})
