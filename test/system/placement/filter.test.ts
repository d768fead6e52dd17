import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { type AddressInfo, createServer as createSilentServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { run, type Server, scratchFolder, startServer } from '../../support/server.ts'

const HOSTS = ['full', 'tight', 'drained', 'drained-too', 'v6', 'roomy', 'unknown']
const NODE = randomUUID()

let server: Server
let network: string
const ports: Record<string, string> = {}

beforeAll(async () => {
  server = await startServer()
  const { client } = server
  network = (await client.networks.create({ name: 'dc' })).id
  const racks = {
    full: '10.1.0.0/30',
    tight: '10.2.0.0/29',
    drained: '10.3.0.0/24',
    v6: '2001:db8::/64',
    roomy: '10.5.0.0/24',
  }
  for (const [rack, cidr] of Object.entries(racks)) {
    await client.hosts.report(rack, { bridge_mappings: { [rack]: 'br0' } })
    const { id } = await client.segments.create({ network_id: network, network_type: 'flat', physical_network: rack })
    await client.subnets.create({ network_id: network, segment_id: id, cidr, ip_version: rack === 'v6' ? 6 : 4 })
    ports[rack] = (await client.ports.create({ network_id: network, 'binding:host_id': rack })).id
  }
  await client.hosts.report('drained-too', { bridge_mappings: { drained: 'br0' } })
  await client.hosts.report(NODE, { bridge_mappings: { roomy: 'br0' } })
  ports.deferred = (await client.ports.create({ network_id: network })).id
  // Four addresses were left there. Now two are.
  for (const _ of [1, 2]) await client.ports.create({ network_id: network, 'binding:host_id': 'tight' })
  expect((await server.berth('drain', 'rack', 'drained')).stdout).toMatch(/is drained[\s\S]*1 port[\s\S]*10\.3\.0\./)
})

afterAll(() => server?.stop())

/** Runs the named requests in one scheduler, with Debian's Nova. */
async function schedule(requests: Record<string, object>, { password = server.password, more = '' } = {}) {
  const config = join(scratchFolder(), 'nova.conf')
  writeFileSync(
    config,
    `[filter_scheduler]
available_filters = nova.scheduler.filters.all_filters
available_filters = berth_nova.AddressFilter
enabled_filters = AddressFilter
[neutron]
auth_type = password
auth_url = ${server.url}/identity/v3
username = admin
password = ${password}
project_name = admin
user_domain_name = Default
project_domain_name = Default
${more || '[berth]\ntimeout = 60'}`,
  )
  const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url))
  const { code, stdout, stderr } = await run('/usr/bin/python3', ['-B', path('schedule.py'), config], {
    env: { PYTHONPATH: path('../../../integrations/nova') },
    input: JSON.stringify(Object.values(requests).map((request) => ({ hosts: HOSTS, ...request }))),
  })
  expect(code, stderr).toBe(0)
  return Object.fromEntries(JSON.parse(stdout).map((result, n) => [Object.keys(requests)[n], result]))
}

test('a host passes if every interface of the instance can have its addresses there', async () => {
  const nic = { network_id: network }
  const open = ['tight', 'v6', 'roomy']
  const asked = (calls: number, ...passed: string[][]) => ({ calls, passed, warnings: [] })
  expect(
    await schedule({
      byNetwork: { networks: [nic] },
      byDeferredPort: { networks: [{ port_id: ports.deferred }] },
      byPortInFullRack: { networks: [{ port_id: ports.full }] },
      byAddress: { networks: [{ ...nic, address: '10.5.0.77' }] },
      migrationInDrainedRack: { networks: [{ ...nic, port_id: ports.drained }] },
      inTwoRacks: { networks: [{ port_id: ports.full }, { port_id: ports.roomy }] },
      threeInterfaces: { networks: [nic, nic, nic] },
      fourInstances: { networks: [nic], instances: 4 },
      bareMetal: { networks: [nic], hosts: [`full/${NODE}`, `roomy/${randomUUID()}`] },
      deletedPort: { networks: [{ port_id: randomUUID() }, nic] },
      noNetwork: { networks: [{ network_id: 'none' }] },
      unspecified: {},
      rebuild: { networks: [nic], rebuild: true },
    }),
  ).toEqual({
    byNetwork: asked(1, open),
    byDeferredPort: asked(1, open),
    byPortInFullRack: asked(1, ['full']),
    byAddress: asked(1, ['roomy']),
    migrationInDrainedRack: asked(1, ['drained', 'drained-too']),
    inTwoRacks: asked(2, []),
    threeInterfaces: asked(1, ['v6', 'roomy']),
    fourInstances: asked(1, open, open, ['v6', 'roomy'], ['v6', 'roomy']),
    bareMetal: asked(1, [NODE]),
    deletedPort: { ...asked(2, open), warnings: [expect.stringContaining('does not know /ports/')] },
    noNetwork: asked(0, HOSTS),
    unspecified: asked(0, HOSTS),
    rebuild: asked(0, HOSTS),
  })
})

test('when Berth does not answer, every host passes after one attempt, and that is logged', async () => {
  const silent = createSilentServer((socket) => socket.resume()).listen(0, '127.0.0.1')
  await once(silent, 'listening')
  onTestFinished(() => void silent.close())
  const more = `[berth]\nurl = http://127.0.0.1:${(silent.address() as AddressInfo).port}`
  const networks = [{ network_id: network }, { port_id: ports.full }]
  const { boot } = await schedule({ boot: { networks, instances: 2 } }, { more })
  expect(boot).toMatchObject({
    passed: [HOSTS, HOSTS],
    warnings: [expect.stringMatching(/every host passes.*timed out/)],
  })
  expect(boot.calls).toBeLessThanOrEqual(1)
})

test('so it is when the login is refused', async () => {
  const { boot } = await schedule({ boot: { networks: [{ network_id: network }] } }, { password: 'wrong' })
  expect(boot).toMatchObject({ passed: [HOSTS], warnings: [expect.stringMatching(/every host passes.*401/)] })
})
