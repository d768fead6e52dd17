import { collect } from '../../../core/platform/store/read.ts'
import { listShareNetworks } from '../../../core/share/networks/networks.ts'
import { listShares } from '../../../core/share/shares/shares.ts'
import { listSnapshots } from '../../../core/share/shares/snapshots.ts'
import { type Call, type Route, route } from '../route.ts'

const UNLIMITED = -1

function gigabytes(items: readonly { readonly size: number }[]): number {
  return items.reduce((sum, { size }) => sum + size, 0)
}

/** There are no share quotas, but dashboards read what the project uses from here. */
async function showLimits({ ctx }: Call): Promise<object> {
  const own = { projectId: ctx.caller.projectId }
  const [shares, snapshots, networks] = await Promise.all([
    collect(listShares(ctx, own)),
    collect(listSnapshots(ctx, own)),
    collect(listShareNetworks(ctx, own)),
  ])
  const absolute = {
    maxTotalShares: UNLIMITED,
    maxTotalShareGigabytes: UNLIMITED,
    maxTotalShareSnapshots: UNLIMITED,
    maxTotalSnapshotGigabytes: UNLIMITED,
    maxTotalShareNetworks: UNLIMITED,
    totalSharesUsed: shares.length,
    totalShareGigabytesUsed: gigabytes(shares),
    totalShareSnapshotsUsed: snapshots.length,
    totalSnapshotGigabytesUsed: gigabytes(snapshots),
    totalShareNetworksUsed: networks.filter(({ projectId }) => projectId === own.projectId).length,
  }
  return { limits: { rate: [], absolute } }
}

export const limitRoutes: Route[] = [
  route('GET /limits', {}, showLimits),
  // Microversions took the place of extensions, but clients still offer to list them.
  route('GET /extensions', {}, () => ({ extensions: [] })),
]
