import { expect, test } from 'vitest'
import { desiredOf } from '../../../../agent/desired.ts'
import { BerthClient } from '../../../../client/client.ts'
import { reportHost } from '../../../../core/hosts/reports.ts'
import { updatePort } from '../../../../core/network/ports/ports.ts'
import { openSite } from '../../../core/services/site.ts'
import { API_URL, type Api, agent, openApi } from '../../../support/api.ts'
import { follow } from '../../../support/follow.ts'
import { plainNetwork } from '../../../support/network.ts'
import { createServicePools, createSite, flatBackend, idsOf, managedBackend, SERVICE } from '../../../support/shares.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld } from '../../../support/world.ts'

/** A client that gets one entry a page. `between` is run before each page but a list's first. */
async function inShortPages(api: Api, between: (after: string) => unknown = () => {}) {
  const cursors: string[] = []
  async function fetch(target: string, init?: RequestInit) {
    const url = new URL(target)
    const after = url.searchParams.get('after')
    if (after) await between(cursors[cursors.push(after) - 1])
    url.searchParams.set('limit', '1')
    return api.fetch(url.href, init)
  }
  const client = new BerthClient({ url: API_URL, credentials: { token: await api.token(ADMIN) }, fetch, retries: 0 })
  return { client, cursors }
}

/** Host h1 routes two networks, and has two VNICs with floating addresses on each. One VNIC's port is down. */
async function gatewayHost() {
  const site = await openSite()
  const own = await site.project('aa', 'flat_dhcp')
  await site.admin.of('flat_dhcp').floatingPools.create({ cidr: '203.0.113.0/24', physical_network: 'public' })
  const networkIds = [await own.addNetwork(), await own.addNetwork()].sort()
  const guests = []
  for (const network_id of networkIds.flatMap((id) => [id, id])) {
    const vnic = await own.vnics.create({ network_id })
    await site.admin.setUp('h1', [vnic.id])
    guests.push({ vnic, floating: await own.floatingIps.create({ vnic_id: vnic.id }) })
  }
  await updatePort(site.world.admin, guests[0].vnic.port_id, { adminStateUp: false })
  return { ...site, own, networkIds, guests }
}

test("a host's plumbing is the same wherever its pages end, and for its own host only", async () => {
  const { api, admin, networkIds } = await gatewayHost()
  const whole = await admin.plumbing('h1')
  const both = { vnics: [{}, {}], gateway: { floating: [{}, {}] } }
  expect(whole).toMatchObject({ segments: [both, both], blocked_taps: [expect.any(String)] })
  const { client, cursors } = await inShortPages(api)
  expect(await client.services.plumbing('h1')).toEqual(whole)
  expect(cursors).toHaveLength(4 + 2 + 4 - 1)

  const other = api.as(agent('h2'))
  expect((await other.get(`/v1/hosts/h2/plumbing?after=gateway:${networkIds[0]}`)).body.segments).toEqual([])
  expect((await other.get('/v1/hosts/h2/plumbing?after=nonsense')).status).toBe(400)
})

test('a floating address that moves between two pages is only where it went', async () => {
  const { api, admin, own, networkIds, guests } = await gatewayHost()
  const spare = await own.vnics.create({ network_id: networkIds[1] })
  const move = () => own.floatingIps.update(guests[0].floating.id, { vnic_id: spare.id })
  const { client } = await inShortPages(api, (after) => after === `gateway:${networkIds[1]}` && move())
  const { segments } = await client.services.plumbing('h1')
  expect(segments.map(({ gateway }) => gateway.floating.length).sort()).toEqual([1, 3])
  expect(segments).toEqual((await admin.plumbing('h1')).segments)
})

test('an agent keeps what it knew when a later request fails', async () => {
  const { world, api, admin, guests } = await gatewayHost()
  const [host, options] = [follow(api, 'h1'), { host: 'h1', dhcp: null }]
  await host.sync()
  const desired = desiredOf(host.follower, {}, options)
  expect({ host: 'h1', ...desired.plumbing }).toEqual(await admin.plumbing('h1'))
  await admin.tearDown('h1', [guests[1].vnic.id])
  await settle(world)
  const restarted = follow(api, 'h1')
  restarted.link.deliver = ({ topics }, send) =>
    topics.some(({ name }) => name.startsWith('floating/')) ? Promise.reject(new Error('no route to Berth')) : send()
  await expect(restarted.sync()).rejects.toThrow('no route to Berth')
  expect(desiredOf(restarted.follower, desired, options)).toEqual(desired)
})

test("a host's storage is the same wherever its pages end, and for its own host only", async () => {
  const ganesha = { driver: 'ganesha', host: 's1' }
  const site = await createSite({
    alpha: flatBackend({ ...ganesha, availability_zone: 'az1' }),
    beta: managedBackend({ ...ganesha, availability_zone: 'az2', network_helper: 'routed' }),
    routed: SERVICE,
  })
  const { world } = site
  await createServicePools(world.admin)
  await reportHost(world.admin, 's1', { bridgeMappings: { front: 'br0' }, tunnelTypes: ['vxlan'] })
  const api = openApi(world)
  const admin = await api.client()
  for (const [n, zone] of ['az1', 'az2', 'az2'].entries()) {
    const network = await site.network(idsOf((await plainNetwork(site.as(), `10.${n}.0.0/24`)).subnet))
    for (const name of ['one', 'two']) await site.share(network, { zone, name })
  }
  await settle(world)
  const whole = await admin.shares.storage('s1')
  const server = { interfaces: [{}], exports: [{}, {}] }
  expect(whole).toMatchObject({ servers: [server, server, server], forwarders: [{}, {}] })
  const { client, cursors } = await inShortPages(api)
  expect(await client.shares.storage('s1')).toEqual(whole)
  expect(cursors).toHaveLength(3 + 6 + 2 - 1)

  const foreign = await api.as(agent('s2')).get(`/v1/hosts/s2/storage?after=server:${whole.servers[0].id}`)
  expect(foreign.body.servers).toEqual([])
})

test('peers and credentials come in pages, which the client follows', async () => {
  const world = await createWorld()
  const api = openApi(world)
  const { identity } = await api.client()
  for (const n of [1, 2, 3, 4])
    await reportHost(world.admin, `h${n}`, { tunnelTypes: ['vxlan'], tunnelIp: `192.0.2.${n}` })
  const made = await Promise.all(['h1', 'h1', 'h2'].map((host) => identity.createHostCredential(host)))
  const { client, cursors } = await inShortPages(api)
  expect((await client.hosts.peers('h2')).map(({ name }) => name)).toEqual(['h1', 'h3', 'h4'])
  expect((await client.identity.listHostCredentials()).map(({ id }) => id)).toEqual(made.map(({ id }) => id).sort())
  expect(await client.identity.listHostCredentials('h1')).toMatchObject([{ host: 'h1' }, { host: 'h1' }])
  expect(cursors).toHaveLength(2 + 2 + 1)
})
