import { createShareNetwork, deleteShareNetwork } from '../../../core/share/networks/networks.ts'
import { addShareSubnet } from '../../../core/share/networks/subnets.ts'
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
]
/** These deletes are only accepted by their request. */
const accepted = { byTenant, may, deletes: undefined }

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
  deleteSnapshot: deleting('share_snapshot', 0.4, deleteSnapshot, accepted),
  deleteShare: deleting('share', 0.7, deleteShare, accepted),
}
