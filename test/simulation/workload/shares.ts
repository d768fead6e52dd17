import type { Context } from '../../../core/platform/context.ts'
import { createShareNetwork, deleteShareNetwork } from '../../../core/share/networks/networks.ts'
import { addShareSubnet } from '../../../core/share/networks/subnets.ts'
import { manageShare, unmanageShare } from '../../../core/share/shares/manage.ts'
import { restoreShare, softDeleteShare } from '../../../core/share/shares/recycle-bin.ts'
import { extendShare, shrinkShare } from '../../../core/share/shares/resize.ts'
import { revertShare } from '../../../core/share/shares/revert.ts'
import { allowAccess } from '../../../core/share/shares/rules/rules.ts'
import { createShare, deleteShare, getShare } from '../../../core/share/shares/shares.ts'
import { createSnapshot, deleteSnapshot } from '../../../core/share/shares/snapshots.ts'
import { deleting, type Move, on, seen } from './site.ts'

const byTenant = true
/** Share work goes on after its request, so what it is about may be in any state. */
const may = [
  'share_network_in_use',
  'share_network_has_subnets',
  'share_network_not_active',
  'share_server_in_use',
  'share_server_busy',
  'unhealthy',
  'share_not_available',
  'share_busy',
  'share_has_snapshots',
  'access_exists',
  'invalid_share',
  'subnet_full',
  'in_recycle_bin',
  'snapshot_in_use',
  'cannot_revert',
  'already_managed',
  'share_server_not_active',
  'driver_unsupported',
  'over_quota',
]
/** These deletes are only accepted by their request. */
const accepted = { byTenant, may, deletes: undefined }

/** A request about one share, which may use a small size. */
function changing(weight: number, change: (ctx: Context, id: string, size: number) => Promise<void>): Move {
  return on('share', weight, ({ id }, _, dice) => {
    const size = 1 + dice.below(3)
    return { byTenant, may, about: { share: id }, run: async (ctx) => void (await change(ctx, id, size)) }
  })
}

export const shareMoves: Record<string, Move> = {
  createShareNetwork: {
    weight: 0.5,
    plan(site) {
      if (site.all('share_network').length > 1) return undefined
      const name = site.name()
      return {
        byTenant,
        creates: { kind: 'share_network', names: [name] },
        run: async (ctx) => site.learn('share_network', await createShareNetwork(ctx, { name })),
      }
    },
  },
  addShareSubnet: on('share_network', 0.2, ({ id }) => ({
    ...{ byTenant, may },
    about: { share_network: id },
    run: async (ctx) => void (await addShareSubnet(ctx, id, {})),
  })),
  deleteShareNetwork: deleting('share_network', 0.4, deleteShareNetwork, accepted),
  createShare: on('share_network', 0.6, ({ id }, site) => {
    const input = { name: site.name(), protocol: 'nfs', size: 1, shareNetworkId: id }
    return {
      ...{ byTenant, may },
      about: { share_network: id },
      creates: { kind: 'share', names: [input.name] },
      run: async (ctx) => site.learn('share', await createShare(ctx, input)),
    }
  }),
  getShare: on('share', 1.5, ({ id }, site) => ({
    byTenant,
    about: { share: id },
    run: async (ctx) => [seen('share', await site.finding('share', id, getShare(ctx, id)))],
  })),
  allowAccess: on('share', 0.3, ({ id }, _, dice) => {
    const rule = { type: 'ip' as const, to: `198.51.100.${dice.below(3)}` }
    return {
      byTenant,
      may,
      about: { share: id },
      run: async (ctx) => void (await allowAccess(ctx, { shareId: id }, rule)),
    }
  }),
  createSnapshot: on('share', 0.15, ({ id }, site) => {
    const name = site.name()
    return {
      ...{ byTenant, may },
      about: { share: id },
      creates: { kind: 'share_snapshot', names: [name] },
      run: async (ctx) => site.learn('share_snapshot', await createSnapshot(ctx, { shareId: id, name })),
    }
  }),
  extendShare: changing(0.3, (ctx, id, size) => extendShare(ctx, id, size + 1)),
  shrinkShare: changing(0.2, shrinkShare),
  softDeleteShare: changing(0.15, softDeleteShare),
  restoreShare: changing(0.2, restoreShare),
  revertShare: on('share_snapshot', 0.2, ({ id, shareId }) => ({
    ...{ byTenant, may },
    about: { share: shareId },
    run: async (ctx) => void (await revertShare(ctx, shareId, id)),
  })),
  cloneSnapshot: on('share_snapshot', 0.2, ({ id, shareId }, site) => {
    const input = { name: site.name(), protocol: 'nfs', snapshotId: id }
    return {
      ...{ byTenant, may },
      about: { share_snapshot: id, share: shareId },
      creates: { kind: 'share', names: [input.name] },
      run: async (ctx) => site.learn('share', await createShare(ctx, input)),
    }
  }),
  unmanageShare: on('share', 0.1, ({ id }) => ({
    may,
    about: { share: id },
    run: async (ctx) => void (await unmanageShare(ctx, id)),
  })),
  manageShare: on('share', 0.15, ({ id, host, serverId }, site) => {
    const input = { name: site.name(), protocol: 'nfs', host, serverId, path: `/simulated/shares/${id}` }
    if (!host) return undefined
    return {
      may: [...may, 'share_network_not_found'],
      creates: { kind: 'share', names: [input.name] },
      run: async (ctx) => void (await manageShare(ctx, input)),
    }
  }),
  deleteSnapshot: deleting('share_snapshot', 0.4, deleteSnapshot, accepted),
  deleteShare: deleting('share', 0.7, deleteShare, accepted),
}
