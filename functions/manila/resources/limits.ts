import type { Context } from '../../../core/platform/context.ts'
import { listShareNetworks } from '../../../core/share/networks/networks.ts'
import { listShares } from '../../../core/share/shares/shares.ts'
import { listSnapshots } from '../../../core/share/shares/snapshots.ts'
import { filtered } from '../../http/page.ts'

const UNLIMITED = -1

async function total(
  items: AsyncIterable<{ readonly id: string; readonly size?: number }>,
): Promise<{ count: number; gigabytes: number }> {
  const sum = { count: 0, gigabytes: 0 }
  for await (const { size = 0 } of items) {
    sum.count++
    sum.gigabytes += size
  }
  return sum
}

/** There are no share quotas, but dashboards read what the project uses from here. */
export async function absoluteLimits(ctx: Context): Promise<Record<string, number>> {
  const own = { projectId: ctx.caller.projectId }
  const [shares, snapshots, networks] = await Promise.all([
    total(listShares(ctx, own)),
    total(listSnapshots(ctx, own)),
    total(filtered(listShareNetworks(ctx, own), ({ projectId }) => projectId === own.projectId)),
  ])
  return {
    maxTotalShares: UNLIMITED,
    maxTotalShareGigabytes: UNLIMITED,
    maxTotalShareSnapshots: UNLIMITED,
    maxTotalSnapshotGigabytes: UNLIMITED,
    maxTotalShareNetworks: UNLIMITED,
    totalSharesUsed: shares.count,
    totalShareGigabytesUsed: shares.gigabytes,
    totalShareSnapshotsUsed: snapshots.count,
    totalSnapshotGigabytesUsed: snapshots.gigabytes,
    totalShareNetworksUsed: networks.count,
  }
}
