import { createFloatingIp, deleteFloatingIp, pointFloatingIp } from '../../../core/services/floating/floating.ts'
import { createInstance, deleteInstance } from '../../../core/services/vnics/instances.ts'
import { createVnic, deleteVnic, getVnic, plugVnic, unplugVnic } from '../../../core/services/vnics/vnics.ts'
import { deleting, type Move, on, type Site, seen } from './site.ts'

const byTenant = true
const networkOf = (site: Site) => site.all('service_network')[0].id
const TARGETING = ['vnic_unplugged', 'floating_ip_in_use']

export const serviceMoves: Record<string, Move> = {
  createVnic: {
    weight: 1.5,
    plan(site, dice) {
      const [name, networkId] = [site.name(), dice.chance(0.8) ? networkOf(site) : undefined]
      return {
        byTenant,
        about: { network: networkId },
        creates: { kind: 'vnic', names: [name] },
        run: async (ctx) => site.learn('vnic', (await createVnic(ctx, { name, networkId })).vnic),
      }
    },
  },
  plugVnic: on('vnic', 0.7, ({ id }, site) => ({
    byTenant,
    about: { vnic: id, network: networkOf(site) },
    run: async (ctx) => site.learn('vnic', (await plugVnic(ctx, id, { networkId: networkOf(site) })).vnic),
  })),
  unplugVnic: on('vnic', 0.5, ({ id }) => ({ byTenant, about: { vnic: id }, run: (ctx) => unplugVnic(ctx, id) })),
  getVnic: on('vnic', 2, ({ id }, site) => ({
    byTenant,
    about: { vnic: id },
    run: async (ctx) => [seen('vnic', (await site.finding('vnic', id, getVnic(ctx, id))).vnic)],
  })),
  deleteVnic: deleting('vnic', 1.2, deleteVnic, { byTenant, may: ['vnic_in_use'] }),
  createInstance: on('vnic', 0.4, ({ id }, site) => {
    const name = site.name()
    return {
      byTenant,
      about: { vnic: id },
      creates: { kind: 'instance', names: [name] },
      may: ['vnic_in_use'],
      run: async (ctx) => site.learn('instance', await createInstance(ctx, { name, vnicIds: [id] })),
    }
  }),
  deleteInstance: deleting('instance', 0.4, deleteInstance, { byTenant }),
  createFloatingIp: on('vnic', 0.7, ({ id }, site, dice) => {
    const vnicId = dice.chance(0.6) ? id : undefined
    return {
      byTenant,
      about: { vnic: vnicId, network: site.floatingPoolId },
      may: TARGETING,
      run: async (ctx) => site.learn('floating_ip', await createFloatingIp(ctx, { vnicId })),
    }
  }),
  pointFloatingIp: on('floating_ip', 0.7, ({ id }, site, dice) => {
    const vnicId = dice.pick([...site.all('vnic'), undefined])?.id
    return {
      byTenant,
      about: { floating_ip: id, vnic: vnicId },
      may: TARGETING,
      run: async (ctx) => site.learn('floating_ip', await pointFloatingIp(ctx, id, vnicId ?? null)),
    }
  }),
  deleteFloatingIp: deleting('floating_ip', 0.6, deleteFloatingIp, { byTenant }),
}
