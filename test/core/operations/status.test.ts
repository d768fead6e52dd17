import { expect, test } from 'vitest'
import { createPort } from '../../../core/network/ports/ports.ts'
import { runSweeps } from '../../../core/platform/tasks/sweeper.ts'
import { agent, openApi } from '../../support/api.ts'
import { routedNetwork } from '../../support/network.ts'
import { createSite, flatBackend } from '../../support/shares.ts'
import { settle, sweep } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { callsOf } from '../hosts/site.ts'

async function open(world) {
  const api = openApi(world)
  const client = await api.client()
  const concerns = async () =>
    (await client.status.get()).concerns.map(({ kind, name, message }) => `${kind} ${name}: ${message}`)
  const sync = async (name: string, problems = []) =>
    (await api.client(agent(name))).hosts.sync(name, { host: { bridge_mappings: { front: 'br0' } }, problems })
  return { api, client, concerns, sync }
}

test('a failing host shows on the host, its agent and the status, and so does a silent one', async () => {
  const world = await createWorld()
  const { api, client, concerns, sync } = await open(world)
  await client.hosts.report('node', { active_when: 'bound' })
  await sync('h1', [{ unit: 'bridge-front', reason: 'br0 is missing.' }])
  await sync('h2')
  expect(await concerns()).toEqual(['host h1: bridge-front: br0 is missing.'])
  expect((await client.hosts.get('h1')).problems).toMatchObject([{ unit: 'bridge-front' }])
  expect(
    (await api.admin.get('/network/v2.0/agents?host=h1&binary=neutron-linuxbridge-agent')).body.agents,
  ).toMatchObject([{ resources_synced: false, configurations: { problems: { 'bridge-front': 'br0 is missing.' } } }])

  for (let n = 0; n < 4; n++) {
    world.advance(20_000)
    await sync('h1')
  }
  expect(await concerns()).toEqual(['host h2: Its agent is silent.'])
  expect((await client.status.get()).hosts).toEqual({ healthy: 1, failing: 0, silent: 1, unwatched: 1 })
})

test('a nearly full rack is named, and a subnet is measured again only when it has changed', async () => {
  const world = await createWorld()
  const { concerns, client } = await open(world)
  const { networkId } = await routedNetwork(world.admin, ['10.1.0.0/29', '10.2.0.0/29'])
  const add = async (host: string, count: number) => {
    for (let n = 0; n < count; n++) await createPort(world.admin, { networkId, host })
    await settle(world)
  }
  await add('h2', 1)
  await add('h1', 3)
  expect(await concerns()).toEqual([])
  await add('h1', 2)
  expect(await concerns()).toEqual([expect.stringMatching(/^segment rack1 of .*: 100% full: 0 of 5 IPv4 addresses/)])
  const calls = await callsOf(world, () => client.status.get())
  expect(calls.flatMap(({ partitionKeys }) => partitionKeys).filter((key) => key.includes('slot#'))).toEqual([])
})

test('a stream or a sweeper that has stopped shows', async () => {
  const world = await createWorld()
  const { concerns } = await open(world)
  await sweep(world)
  for (let minute = 0; minute < 7; minute++) {
    world.advance(60_000)
    await runSweeps(world.runtime, world.runtime.domains)
  }
  expect((await concerns()).filter((line) => line.startsWith('background'))).toEqual([
    expect.stringContaining('stream'),
  ])
  await settle(world, { retries: true })
  world.advance(60_000)
  await sweep(world)
  expect(await concerns()).toEqual([])
  world.advance(301_000)
  expect(await concerns()).toEqual([expect.stringContaining('background sweeper')])
})

test('a fault on a storage host shows on its share service and server, and a share in error has its reason', async () => {
  const site = await createSite({ alpha: flatBackend({ driver: 'ganesha', host: 's1' }) })
  const { api, concerns, sync } = await open(site.world)
  await sync('s1')
  const network = await site.network()
  await site.share(network, { name: 'waiting' })
  const [{ id }] = (await api.admin.get('/share/v2/share-servers')).body.share_servers
  await sync('s1', [{ unit: `share-${id}`, reason: 'ganesha does not answer.' }])
  const manila = api.as(await api.token(site.world.admin.caller), { 'X-OpenStack-Manila-API-Version': '2.72' })
  expect((await manila.get(`/share/v2/share-servers/${id}/details`)).body.details.failure).toBe(
    'ganesha does not answer.',
  )
  expect((await manila.get('/share/v2/services?binary=manila-share')).body.services).toMatchObject([{ state: 'down' }])

  await site.share(network, { name: 'large', protocol: 'cifs' })
  expect(await concerns()).toEqual([
    expect.stringMatching(/^host s1/),
    'share_service s1@alpha: ganesha does not answer.',
    expect.stringMatching(/^share large: .*No storage/),
  ])
})
