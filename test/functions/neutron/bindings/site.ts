import { agent } from '../../../support/api.ts'
import { openNeutron, outcome } from '../neutron.ts'

export const on = (host: string | null) => ({ 'binding:host_id': host })

/** Two racks, with a1 and a2 in the first and b1 in the second, and an instance's port on a1. */
export async function openSite() {
  const neutron = await openNeutron()
  const { api, admin } = neutron
  const racks = await neutron.racks()
  const newPort = (fields: object) =>
    admin.create('port', { network_id: racks.network_id, device_owner: 'compute:nova', ...fields })
  const port = await newPort({ project_id: 'alice', ...on('a1') })
  const bindings = (method: string, path = '', binding?: object) =>
    admin.send(method, `ports/${port.id}/bindings${path}`, binding && { binding })
  return {
    ...neutron,
    ...racks,
    port,
    newPort,
    bindings,
    tryBindings: async (...call: Parameters<typeof bindings>) => outcome(await bindings(...call)),
    show: (id = port.id) => admin.read(`ports/${id}`),
    report: (name: string, host: object) => api.admin.put(`/v1/hosts/${name}`, { host }),
    /** What the host's agent says of a port. */
    say: (host: string, status: string, reason?: string, id = port.id) =>
      api.as(agent(host)).put(`/v1/hosts/${host}/ports/${id}`, { port: { status, reason } }),
  }
}
