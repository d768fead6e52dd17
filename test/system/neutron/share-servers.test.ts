import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { deleteShareServer, retryShareServer } from '../../../core/share/servers/servers.ts'
import { deleteShare } from '../../../core/share/shares/shares.ts'
import { send } from '../../../openstack/request.ts'
import { must } from '../../support/namespaces.ts'
import { createSite, iniOf, managedBackend, OTHER_PROJECT, PROJECT, TENANTS } from '../../support/shares.ts'
import { settle } from '../../support/worker.ts'
import { type KeystonePeer, startKeystone } from '../keystone/peer.ts'

const PEER = 'test/differential/neutron-peer'
const folder = mkdtempSync(join(tmpdir(), 'berth-neutron-'))
let keystone: KeystonePeer
let url: string
let token: string

async function listening(handler?) {
  const server = createServer(handler)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { server, port: server.address().port }
}

beforeAll(async () => {
  keystone = await startKeystone()
  const login = 'auth_type = password\nuser_domain_name = Default\nproject_domain_name = Default\n'
  writeFileSync(join(folder, 'keystone.conf'), keystone.section() + login)
  const { server, port } = await listening()
  await once(server.close(), 'close')
  await must('env', [`PEER_KEYSTONE=${join(folder, 'keystone.conf')}`, PEER, 'start', folder, String(port)])
  url = `http://127.0.0.1:${port}`
  await keystone.endpoint('network', url)
  token = await (await keystone.user('operator', 'admin', ['admin'])).token()
}, 300_000)

afterAll(async () => {
  await must(PEER, ['stop', folder])
  await keystone?.stop()
  rmSync(folder, { recursive: true })
})

const neutron = async (method: string, path: string, body?: object) =>
  JSON.parse((await send(method, `${url}/v2.0/${path}`, { body, headers: { 'X-Auth-Token': token } })).text)
const create = async (kind: string, fields: object) => (await neutron('POST', `${kind}s`, { [kind]: fields }))[kind]
const portsOn = async ({ id }) => (await neutron('GET', `ports?network_id=${id}`)).ports

async function subnetOn({ id, project_id }, cidr: string, more = {}) {
  const fields = { network_id: id, project_id, cidr, ip_version: cidr.includes(':') ? 6 : 4, ...more }
  return { neutronNetId: id, neutronSubnetId: (await create('subnet', fields)).id }
}

async function outsideSite(settings = '') {
  const site = await createSite(
    `${iniOf({ alpha: managedBackend({ host: 'storage1' }), front: TENANTS })}\n${keystone.section('neutron')}${settings}`,
  )
  /** Lets every retry come due. */
  async function patiently() {
    for (let round = 0; round < 12; round++) {
      await settle(site.world)
      site.world.advance(70_000)
    }
  }
  async function remove(share) {
    await deleteShare(site.as(), share.id)
    await deleteShareServer(site.world.admin, share.serverId)
    await patiently()
  }
  return { ...site, patiently, remove }
}

test('a server gets an IPv4 and then an IPv6 port in Neutron, and its deletion leaves none', async () => {
  const site = await outsideSite()
  const network = await create('network', { project_id: PROJECT })
  const shareNetwork = await site.network(await subnetOn(network, '10.0.0.0/24'))
  const share = await site.share(shareNetwork)
  const addresses = async () => (await portsOn(network)).map((port) => port.fixed_ips[0].ip_address).sort()
  const exported = async () =>
    (await site.shareNow(share)).exportLocations.map(({ path }) => /^\[?(.+?)\]?:\//.exec(path)[1]).sort()
  expect(await portsOn(network)).toMatchObject([
    { device_id: share.serverId, device_owner: 'manila:share', project_id: PROJECT },
  ])

  await site.addSubnet(shareNetwork, await subnetOn(network, 'fd00::/64'))
  expect(await addresses()).toEqual([expect.stringMatching(/^10\.0\.0\./), expect.stringMatching(/^fd00::/)])
  expect([await exported(), await site.ports()]).toEqual([await addresses(), []])
  expect((await site.networkNow(shareNetwork)).subnets.map(({ link }) => link.cidr)).toEqual([
    '10.0.0.0/24',
    'fd00::/64',
  ])
  await site.remove(share)
  expect([await portsOn(network), await site.servers()]).toEqual([[], []])
})

test("another project's network is refused until it is shared, and a full subnet is called that", async () => {
  const site = await outsideSite()
  const network = await create('network', { project_id: OTHER_PROJECT })
  const ids = await subnetOn(network, '10.0.0.0/30')
  const attempt = async () => site.share(await site.network(ids))
  expect((await site.messages(await attempt()))[0].text).toContain('may not use it')
  const grant = { object_type: 'network', object_id: network.id, action: 'access_as_shared', target_tenant: PROJECT }
  await neutron('POST', 'rbac-policies', { rbac_policy: grant })
  expect((await attempt()).status).toBe('available')
  expect((await site.messages(await attempt()))[0].text).toContain('No more IP addresses')
})

test("on a routed network a server takes one address, in its host's rack", async () => {
  const site = await outsideSite()
  await reportHost(site.world.admin, 'storage1', { bridgeMappings: { rack2: 'br-ex' } })
  const wiring = {
    'provider:network_type': 'vlan',
    'provider:physical_network': 'rack1',
    'provider:segmentation_id': 7,
  }
  const network = await create('network', { project_id: PROJECT, ...wiring })
  const [first] = (await neutron('GET', `segments?network_id=${network.id}`)).segments
  const second = await create('segment', {
    network_id: network.id,
    network_type: 'vlan',
    physical_network: 'rack2',
    segmentation_id: 8,
  })
  const shareNetwork = await site.network(await subnetOn(network, '10.1.0.0/24', { segment_id: first.id }))
  const own = await subnetOn(network, '10.2.0.0/24', { segment_id: second.id })
  const share = await site.share(shareNetwork)
  await site.addSubnet(shareNetwork, own)
  expect((await site.serverOf(share)).allocations).toMatchObject([
    { cidr: '10.2.0.0/24', physicalNetwork: 'rack2', segmentationId: 8 },
  ])
  expect(await portsOn(network)).toHaveLength(1)
})

test('a lost answer makes no second port, and an outage leaves none behind', async () => {
  let fault: 'none' | 'answer' | 'outage' = 'none'
  const { server, port } = await listening((asked, answer) => {
    if (fault === 'outage') return answer.writeHead(503).end()
    const onward = request(url + asked.url, { method: asked.method, headers: asked.headers }, (reply) => {
      if (fault !== 'answer' || asked.method !== 'POST')
        return reply.pipe(answer.writeHead(reply.statusCode, reply.headers))
      fault = 'outage'
      reply.resume()
      answer.destroy()
    })
    asked.pipe(onward)
  })
  onTestFinished(() => server.close().closeAllConnections())
  const site = await outsideSite(`neutron_url = http://127.0.0.1:${port}\n`)
  const network = await create('network', { project_id: PROJECT })
  const ids = await subnetOn(network, '10.0.0.0/24')

  fault = 'answer'
  const brief = await site.share(await site.network(ids))
  fault = 'none'
  await site.patiently()
  expect([(await site.shareNow(brief)).status, (await portsOn(network)).length]).toEqual(['available', 1])

  fault = 'answer'
  const long = await site.share(await site.network(ids))
  await site.patiently()
  expect([(await site.shareNow(long)).status, (await portsOn(network)).length]).toEqual(['error', 2])
  for (const share of [brief, long]) await site.remove(share)
  fault = 'none'
  for (const { id } of await site.servers()) await retryShareServer(site.world.admin, id)
  expect([await portsOn(network), await site.servers()]).toEqual([[], []])
})

test('a wrong password is refused when the configuration is applied', async () => {
  const config = `${iniOf({ alpha: managedBackend(), front: TENANTS })}\n${keystone.section('neutron')}`
  await expect(createSite(config.replace(keystone.password, 'wrong'))).rejects.toThrow(
    'Check the credentials in [neutron]',
  )
})
