import { expect } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import l2Only from '../../../examples/l2-only/index.mjs'
import { openApi } from '../../support/api.ts'
import { createWorld, member } from '../../support/world.ts'

export type Site = Awaited<ReturnType<typeof openSite>>

/** A deployment with the L2-only example enabled, and hosts h1 and h2 on physnet1. */
export async function openSite({ modules = [l2Only] as { name: string }[] } = {}) {
  const world = await createWorld({ modules })
  const api = openApi(world)
  const admin = (await api.client()).services
  await admin.enable(['flat', 'flat_dhcp', 'vlan', ...modules.map(({ name }) => name)].join('\n'))
  for (const host of ['h1', 'h2']) {
    await reportHost(world.admin, host, {
      bridgeMappings: { physnet1: 'br0', public: 'br-ex' },
      tunnelTypes: ['vxlan'],
    })
  }
  let made = 0

  /** A member of a project that uses a service. Without one, the project has no association. */
  async function project(id: string, service?: string) {
    const calls = (await api.client(member(id))).services
    if (service) await admin.associate(id, service)
    const http = api.as(member(id))
    const name = service ?? 'vlan'

    /** Gives the project one more network, in the way that its service has for that. */
    async function addNetwork(fields = {}): Promise<string> {
      const n = ++made
      if (name === 'l2_only') {
        return (await http.post('/services/v1/l2_only/wires', { wire: { name: `wire${n}` } })).body.wire.network_id
      }
      const own = name === 'vlan' ? { project_id: id } : { cidr: `10.${n}.0.0/24`, vlan: 10 + n }
      return (await admin.of(name).networks.create({ ...own, ...fields })).id
    }
    return { id, calls, http, addNetwork, ...calls.of(name) }
  }

  /** The kinds of the services' own items, index rows included, that name an id. */
  async function traces(id: string) {
    const own = /^(vnic|instance|floating_ip|service_network|service_record|service_association)[.#_]/
    return (await world.rows())
      .filter((row) => own.test(row.pk) && JSON.stringify(row).includes(id))
      .map((row) => row.pk)
  }

  return { world, api, admin, project, traces }
}

export async function refused(call: Promise<unknown>, status: number, code: string, message = /./) {
  await expect(call).rejects.toMatchObject({ status, code, message: expect.stringMatching(message) })
}
