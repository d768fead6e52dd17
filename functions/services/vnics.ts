import {
  createVnic,
  deleteVnic,
  getVnic,
  listVnics,
  plugVnic,
  unplugVnic,
  withPorts,
} from '../../core/services/vnics/vnics.ts'
import { listRoute, serviceRoute } from './route.ts'
import { vnicView } from './views.ts'

const DESTINATION = { port_id: { type: 'text' }, network_id: { type: 'text' } } as const

export const vnicRoutes = [
  listRoute(
    'vnics',
    ({ context, service }, projectId, walk) => listVnics(context, service.name, projectId, walk),
    async (vnics, { context }) => (await withPorts(context, vnics)).map(vnicView),
  ),
  serviceRoute({
    method: 'POST',
    path: '/vnics',
    role: 'member',
    body: { name: 'vnic', fields: { name: { type: 'text' }, mac_address: { type: 'mac' }, ...DESTINATION } },
    async handle({ context, service, projectId }, { body }) {
      const { name, mac_address: mac, port_id: portId, network_id: networkId } = body
      const created = await createVnic(context, { projectId, service: service.name, name, mac, portId, networkId })
      return { vnic: vnicView(created) }
    },
  }),
  serviceRoute({
    method: 'GET',
    path: '/vnics/:id',
    role: 'reader',
    handle: async ({ context, service }, { params: { id = '' } }) => ({
      vnic: vnicView(await getVnic(context, id, service.name)),
    }),
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/vnics/:id',
    role: 'member',
    handle: ({ context, service }, { params: { id = '' } }) => deleteVnic(context, id, service.name),
  }),
  serviceRoute({
    method: 'PUT',
    path: '/vnics/:id/plug',
    role: 'member',
    body: { name: 'plug', fields: DESTINATION },
    handle: async ({ context, service }, { params: { id = '' }, body }) => ({
      vnic: vnicView(await plugVnic(context, id, { portId: body.port_id, networkId: body.network_id }, service.name)),
    }),
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/vnics/:id/plug',
    role: 'member',
    handle: ({ context, service }, { params: { id = '' } }) => unplugVnic(context, id, service.name),
  }),
]
