import { BLOCK_FIELDS } from '../../contract/services/fields.ts'
import { notFound } from '../../core/platform/errors.ts'
import {
  createFloatingIp,
  deleteFloatingIp,
  getFloatingIp,
  listFloatingIps,
  pointFloatingIp,
  viewFloatingIps,
} from '../../core/services/floating/floating.ts'
import { createFloatingPool, deleteFloatingPool, listFloatingPools } from '../../core/services/floating/pools.ts'
import { blockOf } from './networks.ts'
import { listRoute, serviceRoute } from './route.ts'
import { floatingIpView, poolView } from './views.ts'

export const floatingRoutes = [
  serviceRoute({
    method: 'GET',
    path: '/floating_pools',
    role: 'reader',
    handle: async ({ context }) => ({ floating_pools: (await listFloatingPools(context)).map(poolView) }),
  }),
  serviceRoute({
    method: 'POST',
    path: '/floating_pools',
    role: 'admin',
    body: { name: 'floating_pool', fields: { ...BLOCK_FIELDS, cidr: { type: 'cidr', required: true } } },
    handle: async ({ context }, { body }) => ({
      floating_pool: poolView(await createFloatingPool(context, { ...blockOf(body), cidr: body.cidr })),
    }),
  }),
  serviceRoute({
    method: 'GET',
    path: '/floating_pools/:id',
    role: 'reader',
    async handle({ context }, { params: { id = '' } }) {
      const pool = (await listFloatingPools(context)).find(({ network }) => network.id === id)
      if (!pool) throw notFound('floating_pool', id)
      return { floating_pool: poolView(pool) }
    },
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/floating_pools/:id',
    role: 'admin',
    handle: ({ context }, { params: { id = '' } }) => deleteFloatingPool(context, id),
  }),
  listRoute(
    'floating_ips',
    ({ context }, projectId, walk) => listFloatingIps(context, projectId, walk),
    async (list, { context }) => (await viewFloatingIps(context, list)).map(floatingIpView),
  ),
  serviceRoute({
    method: 'POST',
    path: '/floating_ips',
    role: 'member',
    body: {
      name: 'floating_ip',
      fields: { pool_id: { type: 'text' }, address: { type: 'address' }, vnic_id: { type: 'text' } },
    },
    handle: async ({ context, projectId }, { body: { pool_id: poolId, address, vnic_id: vnicId } }) => ({
      floating_ip: floatingIpView(await createFloatingIp(context, { projectId, poolId, address, vnicId })),
    }),
  }),
  serviceRoute({
    method: 'GET',
    path: '/floating_ips/:id',
    role: 'reader',
    handle: async ({ context }, { params: { id = '' } }) => ({
      floating_ip: floatingIpView(await getFloatingIp(context, id)),
    }),
  }),
  serviceRoute({
    method: 'PUT',
    path: '/floating_ips/:id',
    role: 'member',
    body: { name: 'floating_ip', fields: { vnic_id: { type: 'text', required: true, nullable: true } } },
    handle: async ({ context }, { params: { id = '' }, body }) => ({
      floating_ip: floatingIpView(await pointFloatingIp(context, id, body.vnic_id)),
    }),
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/floating_ips/:id',
    role: 'member',
    handle: ({ context }, { params: { id = '' } }) => deleteFloatingIp(context, id),
  }),
]
