import { expect } from 'vitest'
import { applyConfigFile } from '../../../core/platform/config/apply.ts'
import { CONFIG_CACHE_MS } from '../../../core/platform/config/settings.ts'
import type { Caller } from '../../../core/platform/context.ts'
import { openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'

export const VERSION = 'X-OpenStack-Manila-API-Version'
export const ALICE = 'a'.repeat(32)
export const BOB = 'b'.repeat(32)

const CONFIG = `
enabled_backends = alpha, legacy
default_share_type = default
host = store
[alpha]
driver = simulated
mode = flat_multi_svm
network_helper = front
admin_network_helper = admin
availability_zone = az1
[legacy]
driver = simulated
mode = flat_multi_svm
network_helper = front
availability_zone = az2
network_allocation_update_support = false
[front]
plugin = flat
network = 192.0.2.0
netmask = 255.255.255.0
gateway = 192.0.2.1
[admin]
plugin = flat
network = 198.51.100.0
netmask = 255.255.255.0
gateway = 198.51.100.1
`

/** Two simulated back ends behind the real app, and callers whose paths are relative to /share/v2. */
export async function createCloud() {
  const world = await createWorld()
  await applyConfigFile(world.admin, CONFIG)
  world.advance(CONFIG_CACHE_MS)
  const api = openApi(world)

  function as(caller?: Caller, version = '2.72') {
    const send = (method: string) => (path: string, body?: unknown, headers?: Record<string, string>) =>
      api.as(caller, { [VERSION]: version }).request(method, `/share/v2${path}`, body, headers)
    return {
      send,
      get: send('GET'),
      post: send('POST'),
      put: send('PUT'),
      delete: send('DELETE'),
      at: (other: string) => as(caller, other),
      /** Creates a resource, lets its work finish, and returns it as it was first answered. */
      async create(path: string, key: string, fields: object) {
        const answer = await send('POST')(path, { [key]: fields })
        expect(answer.status, answer.text).toBeLessThan(300)
        await settle(world)
        return Object.values(answer.body)[0]
      },
    }
  }

  const [admin, alice, bob] = [as(ADMIN), as(member(ALICE)), as(member(BOB))]

  /** An available share of Alice's, on its own share network, with mountable snapshots. */
  async function share(fields: object = {}) {
    const extra_specs = { driver_handles_share_servers: true, snapshot_support: true, mount_snapshot_support: true }
    await admin.post('/types', { share_type: { name: 'snappy', extra_specs } })
    const network = await alice.create('/share-networks', 'share_network', { name: 'net' })
    const defaults = { share_proto: 'nfs', size: 1, share_type: 'snappy', availability_zone: 'az1' }
    return alice.create('/shares', 'share', { ...defaults, share_network_id: network.id, ...fields })
  }

  return { world, api, as, admin, alice, bob, share }
}
