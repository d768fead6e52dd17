import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { restore } from '../../cli/commands/admin/backup.ts'
import { readBackup } from '../../cli/commands/admin/backup-file.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { ports } from '../../core/network/model.ts'
import { createNetwork } from '../../core/network/networks.ts'
import { createPort } from '../../core/network/ports/ports.ts'
import { check, everyCollection } from '../../core/operations/check/check.ts'
import { familyOf } from '../../core/platform/store/item.ts'
import { collect } from '../../core/platform/store/read.ts'
import { ownTasks } from '../../core/platform/tasks/queue.ts'
import { progressIn } from '../core/operations/backup/table.ts'
import { createServer, scratchFolder } from '../support/server.ts'
import { settle } from '../support/worker.ts'
import { createWorld } from '../support/world.ts'
import { logIn, MODULES, PASSWORDS } from './site.ts'

const SAMPLES = fileURLToPath(new URL('samples', import.meta.url))
const PLUGIN = fileURLToPath(new URL('../../examples/l2-only/index.mjs', import.meta.url))

/** For each kind: where the API shows a resource, and the field that the answer must repeat if that is not its id. */
// biome-ignore lint/suspicious/noExplicitAny: resources of every kind
const SHOWN: Record<string, (resource: any) => string | [path: string, text: string]> = {
  configuration: () => ['/v1/config', 'alpha'],
  project: ({ id }) => `/identity/v3/projects/${id}`,
  user: ({ id }) => `/identity/v3/users/${id}`,
  application_credential: () => '/v1/host-credentials',
  network: ({ id }) => `/network/v2.0/networks/${id}`,
  segment: ({ id }) => `/network/v2.0/segments/${id}`,
  subnet: ({ id }) => `/network/v2.0/subnets/${id}`,
  port: ({ id, mac }) => [`/network/v2.0/ports/${id}`, mac],
  subnet_pool: ({ id }) => `/network/v2.0/subnetpools/${id}`,
  segment_range: ({ id }) => `/network/v2.0/network_segment_ranges/${id}`,
  quota: ({ projectId, limits }) => [`/network/v2.0/quotas/${projectId}`, `"network":${limits.network}`],
  host: ({ name }) => [`/v1/hosts/${name}`, name],
  service_list: ({ enabled }) => ['/v1/services', enabled.at(-1)],
  service_association: ({ projectId, service }) => [`/v1/projects/${projectId}/network_service`, service],
  service_network: ({ id, service }) =>
    service === 'l2_only' ? '/services/v1/l2_only/wires' : `/services/v1/${service}/networks/${id}`,
  service_record: ({ service, type, key }) => [`/services/v1/${service}/${type}s`, key],
  vnic: ({ id, service }) => `/services/v1/${service}/vnics/${id}`,
  instance: ({ id }) => `/v1/instances/${id}`,
  floating_ip: ({ id }) => `/services/v1/flat_dhcp/floating_ips/${id}`,
  share_type: ({ id }) => `/share/v2/types/${id}`,
  security_service: ({ id }) => `/share/v2/security-services/${id}`,
  share_network: ({ id }) => `/share/v2/share-networks/${id}`,
  share_server: ({ id }) => `/share/v2/share-servers/${id}`,
  share: ({ id }) => `/share/v2/shares/${id}`,
  share_snapshot: ({ id }) => `/share/v2/snapshots/${id}`,
  share_access_rule: ({ id }) => `/share/v2/share-access-rules/${id}`,
  user_message: ({ id }) => `/share/v2/messages/${id}`,
  share_backend: () => ['/share/v2/services', '"disabled"'],
}

describe.each(readdirSync(SAMPLES))('the sample %s', (name) => {
  test('restores whole: it is consistent, all of it can be read, and its work goes on', async () => {
    const file = join(SAMPLES, name, 'berth.backup')
    const world = await createWorld({ modules: MODULES, seed: 2 })
    world.advance((await readBackup(file, () => {})).taken_at - world.runtime.clock.now())
    await ensureFirstAdmin(world.admin, PASSWORDS.admin)
    const { admin, connection } = logIn(world.runtime)
    await restore(admin, file, progressIn(world))
    const rows = await world.rows()
    expect(check(rows)).toEqual([])

    const headers = { 'X-OpenStack-Manila-API-Version': '2.72' }
    const kinds = new Set(everyCollection().flatMap(({ kind, internal }) => (internal ? [] : kind)))
    expect(Object.keys(SHOWN).filter((kind) => !kinds.has(kind))).toEqual([])
    for (const row of rows.filter((each) => kinds.has(familyOf(each)) && !each.bulkId)) {
      const [path, text = (row.data as { id: string }).id] = [SHOWN[familyOf(row)](row.data)].flat()
      expect((await connection.send('GET', path, { headers })).text, path).toContain(text)
    }
    expect((await connection.send('GET', '/v1/events?limit=1000')).text).toContain('share.created')
    expect((await connection.send('GET', '/v1/addresses/10.8.0.9/history')).text).toContain('port_id')
    await logIn(world.runtime, 'alice').identity.whoami()

    await settle(world, { retries: true })
    expect(await ownTasks(world.admin)).toEqual([])
    const held = (await collect(ports.all(world.admin))).flatMap(({ data }) =>
      data.fixedIps.map((ip) => ({ ...ip, networkId: data.networkId })),
    )
    for (const { networkId, subnetId } of new Map(held.map((ip) => [ip.subnetId, ip])).values()) {
      const port = await createPort(world.admin, { networkId, fixedIps: [{ subnetId }] })
      for (const ip of port.fixedIps) expect(held).not.toContainEqual({ ...ip, networkId })
    }
    await createNetwork(world.admin, {})
    expect(check(await world.rows())).toEqual([])
  })

  test('is served from its data folder', async () => {
    const data = join(scratchFolder(), 'data')
    cpSync(join(SAMPLES, name, 'data'), data, { recursive: true })
    const server = await createServer({ data, args: ['--plugin', PLUGIN, '--reset-admin'] })
    const { connection } = server.client
    const { networks } = await connection.request<{ networks: { id: string }[] }>(
      'GET',
      '/network/v2.0/networks?name=lab',
    )
    await connection.request('POST', '/network/v2.0/ports', { body: { port: { network_id: networks[0].id } } })
    expect(await server.berth('check', '--pause')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('no faults'),
    })
  })
})
