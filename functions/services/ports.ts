import {
  createServicePort,
  deleteServicePort,
  getServicePort,
  listServicePorts,
} from '../../core/services/vnics/ports.ts'
import { listRoute, serviceRoute } from './route.ts'
import { portView } from './views.ts'

export const portRoutes = [
  listRoute(
    'ports',
    ({ context, service }, projectId, walk) => listServicePorts(context, service, projectId, walk),
    (ports) => ports.map(portView),
  ),
  serviceRoute({
    method: 'POST',
    path: '/ports',
    role: 'member',
    body: {
      name: 'port',
      fields: { name: { type: 'text' }, network_id: { type: 'text' }, address: { type: 'address' } },
    },
    handle: async ({ context, service, projectId }, { body: { name, network_id: networkId, address } }) => ({
      port: portView(await createServicePort(context, service, { projectId, networkId, name, address })),
    }),
  }),
  serviceRoute({
    method: 'GET',
    path: '/ports/:id',
    role: 'reader',
    handle: async ({ context, service }, { params: { id = '' } }) => ({
      port: portView(await getServicePort(context, service, id)),
    }),
  }),
  serviceRoute({
    method: 'DELETE',
    path: '/ports/:id',
    role: 'member',
    handle: ({ context, service }, { params: { id = '' } }) => deleteServicePort(context, service, id),
  }),
]
