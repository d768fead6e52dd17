import { describe, expect, test } from 'vitest'
import { createNetwork, listNetworks } from '../../../core/network/networks.ts'
import { refusal } from '../../../core/platform/errors.ts'
import { setQuotas } from '../../../core/platform/quota/quotas.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { buildNetwork } from '../../../core/services/networks/create.ts'
import { flat } from '../../../core/services/plugins/built-in.ts'
import { projectNetwork } from '../../../core/services/plugins/project-network.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, type World } from '../../support/world.ts'
import { callsOf } from '../hosts/site.ts'
import { openSite, refused } from './site.ts'

describe('vlan', () => {
  test('gives projects that arrive together one VLAN, subnet and VPN endpoint each', async () => {
    const { project, admin, world } = await openSite()
    await world.configure({ services: { vpn_address: '203.0.113.1', vlan_fixed_range_v6: '2001:db8::/48' } })
    await createNetwork(world.admin, { segments: [{ type: 'vlan', physicalNetwork: 'physnet1', segmentationId: 101 }] })
    const projects = [await project('aa'), await project('bb'), await project('cc')]
    await Promise.all([...projects, ...projects].map(async ({ calls }) => calls.bind([(await calls.defaultVnic()).id])))
    const networks = (await admin.of('vlan').networks.list()).toSorted((a, b) => a.vlan - b.vlan)
    expect(networks.map((each) => [each.vlan, each.cidr, each.cidr_v6, each.vpn_port])).toEqual([
      [100, '10.128.0.0/24', '2001:db8::/64', 1000],
      [102, '10.128.1.0/24', '2001:db8:0:1::/64', 1001],
      [103, '10.128.2.0/24', '2001:db8:0:2::/64', 1002],
    ])
    for (const { id, calls, networks: own, vnics } of projects) {
      const network = networks.find((each) => each.project_id === id)
      expect(await own.list()).toEqual([network])
      expect(await calls.vpn(id)).toEqual({ address: '203.0.113.1', port: network.vpn_port })
      const foreign = networks.find((each) => each !== network)
      await refused(vnics.create({ network_id: foreign.id }), 404, 'network_not_found')
      await refused(own.get(foreign.id), 404, 'network_not_found')
    }
  })

  test("keeps the VPN server's address for whoever asks for it by name", async () => {
    const { project, world } = await openSite()
    await world.configure({ services: { vlan_prefix_length: '29' } })
    const { calls, ports } = await project('aa')
    expect(await calls.vpn('aa')).toEqual({ address: '10.128.0.2', port: 1194 })
    for (let n = 0; n < 4; n++) await ports.create({})
    await refused(ports.create({}), 409, 'addresses_exhausted')
    expect((await ports.create({ address: '10.128.0.2' })).addresses).toEqual(['10.128.0.2'])
  })

  test('refuses a VLAN id, block or VPN endpoint that is taken', async () => {
    const { project } = await openSite()
    const [first, second] = [await project('aa'), await project('bb')]
    const endpoint = { vpn_address: '203.0.113.1', vpn_port: 4000 }
    await first.addNetwork({ vlan: 7, cidr: '10.9.0.0/16', ...endpoint })
    await refused(second.addNetwork({ vlan: 7 }), 409, 'vlan_in_use')
    await refused(second.addNetwork({ cidr: '10.9.4.0/24' }), 409, 'service_subnet_overlaps')
    await refused(second.addNetwork(endpoint), 409, 'vpn_endpoint_taken')
    await refused(first.addNetwork({ vpn_port: 4001 }), 409, 'vpn_endpoint_taken')
    await refused(second.addNetwork({ vpn_port: 70000 }), 400, 'invalid', /70000/)
    await refused(second.addNetwork({ cidr: '10.8.0.0/30' }), 400, 'invalid', /\/29/)
    expect(await second.networks.list()).toEqual([])
  })

  test.each([
    ['vlan_range', '5:5'],
    ['vlan_fixed_range', '10.0.0.0/24'],
  ])('says when %s is used up, and reuses what a deleted network held', async (key, value) => {
    const { project, world } = await openSite()
    await world.configure({ services: { [key]: value } })
    const [first, second] = [await project('aa'), await project('bb')]
    const id = await first.addNetwork()
    await refused(second.calls.vpn('bb'), 409, 'no_service_network', new RegExp(key))
    await first.http.delete(`/network/v2.0/networks/${id}`)
    expect(await second.calls.vpn('bb')).not.toBeNull()
  })
})

describe('shared networks', () => {
  test('serve every project of the service, and a full one is passed over', async () => {
    const { project, world } = await openSite()
    const [first, second] = [await project('aa', 'flat'), await project('bb', 'flat')]
    await refused(first.calls.bind([(await first.calls.defaultVnic()).id]), 409, 'no_service_network')
    const small = await first.addNetwork({ first_address: '10.1.0.9', last_address: '10.1.0.9' })
    const large = await first.addNetwork()
    const bind = async ({ calls }) => (await calls.bind([(await calls.defaultVnic()).id]))[0]
    expect((await projectNetwork(world.admin, 'bb')).network.id).toBe(small)
    expect(await bind(second)).toMatchObject({ network_id: small, addresses: ['10.1.0.9'] })
    expect(await bind(first)).toMatchObject({ network_id: large })
    expect((await projectNetwork(world.admin, 'bb')).network.id).toBe(large)
    await refused(first.networks.create({ cidr: '10.7.0.0/24' }), 403, 'forbidden')
    await refused(first.networks.delete(large), 403, 'forbidden')
  })

  test.each([
    [{}, /needs addresses/],
    [{ cidr: '10.1' }, /network.cidr/],
    [{ cidr: '2001:db8::/64' }, /not an IPv4 CIDR/],
    [{ cidr: '10.1.0.0/24', first_address: '10.1.0.5' }, /half a range/],
    [{ cidr: '10.1.0.0/24', gateway_v6: '2001:db8::1' }, /needs an IPv6 CIDR/],
    [{ cidr: '10.1.0.0/24', vpn_port: 5 }, /no VPN endpoint/],
    [{ cidr: '10.1.0.0/24', gateway_host: 'h1' }, /no gateway host/],
    [{ cidr: '10.1.0.0/24', bridge: 'br100' }, /Unknown field network.bridge/],
  ])('refuse %j', async (fields, message) => {
    const { admin } = await openSite()
    await refused(admin.of(flat.name).networks.create(fields), 400, 'invalid', message)
  })

  test('are deleted only without ports', async () => {
    const { project, admin, traces } = await openSite()
    const own = await project('aa', 'flat')
    const id = await own.addNetwork()
    const port = await own.ports.create({})
    await refused(admin.of('flat').networks.delete(id), 409, 'network_in_use')
    await refused(admin.of('vlan').networks.delete(id), 404, 'network_not_found')
    await own.ports.delete(port.id)
    await admin.of('flat').networks.delete(id)
    expect(await traces(id)).toEqual([])
  })
})

describe('building a network', () => {
  const writesOf = async (work: () => Promise<unknown>, world: World) =>
    (await callsOf(world, work)).filter(({ writeUnits }) => writeUnits > 0)

  test('writes nothing when it can know that a step would be refused', async () => {
    const { admin, world, project } = await openSite()
    const [own, wired] = [await project('aa'), await project('bb', 'l2_only')]
    const { networks, floatingPools } = admin.of('flat_dhcp')
    const cidr = '10.1.0.0/24'
    const wire = async (name: string) => {
      const { status, body } = await wired.http.post('/services/v1/l2_only/wires', { wire: { name } })
      if (body.error) throw { status, ...body.error }
    }
    await floatingPools.create({ cidr: '203.0.113.0/24', physical_network: 'public' })
    await networks.create({ cidr: '10.9.0.0/24', vlan: 9 })
    await wire('first')
    const refuses = async (status: number, code: string, create: () => Promise<unknown>) => {
      expect(await writesOf(() => refused(create(), status, code), world), code).toEqual([])
    }

    const outside = { first_address: '10.2.0.1', last_address: '10.2.0.9' }
    await refuses(400, 'pool_out_of_bounds', () => networks.create({ cidr, ...outside }))
    await refuses(400, 'invalid_segment', () => networks.create({ cidr, vlan: 5000 }))
    await refuses(400, 'invalid_mtu', () => networks.create({ cidr, cidr_v6: '2001:db8::/64', mtu: 1000 }))
    await refuses(409, 'vlan_in_use', () => networks.create({ cidr, vlan: 9 }))
    await refuses(409, 'flat_network_in_use', () => floatingPools.create({ cidr, physical_network: 'public' }))
    await refuses(409, 'record_exists', () => wire('first'))
    await setQuotas(world.admin, 'aa', { network: 0 })
    await refuses(409, 'over_quota', () => own.calls.vpn('aa'))
    await setQuotas(world.admin, 'aa', { network: 1, subnet: 1 })
    await refuses(409, 'over_quota', () => own.addNetwork({ cidr_v6: '2001:db8::/64' }))
    expect(await own.calls.vpn('aa')).not.toBeNull()
  })

  test('writes nothing when no segmentation id is left', async () => {
    const { world } = await openSite()
    await world.configure({ segments: { vxlan_ranges: '1:1' } })
    await createNetwork(world.admin, {})
    const build = () => buildNetwork(world.admin, ADMIN.projectId, { reserve: async () => ({}) })
    const refuse = () => expect(build()).rejects.toMatchObject({ code: 'no_segmentation_id' })
    expect(await writesOf(refuse, world)).toEqual([])
  })

  test('is undone when a later step is refused', async () => {
    const { world } = await openSite()
    const building = buildNetwork(world.admin, ADMIN.projectId, {
      reserve: async () => ({ subnets: [{ cidr: '10.1.0.0/24' }] }),
      finish: () => Promise.reject(refusal('conflict', 'Another request came first.')),
    })
    await expect(building).rejects.toMatchObject({ code: 'conflict' })
    expect(await collect(listNetworks(world.admin, {}))).toEqual([])
  })

  test('is undone when the request dies before its last step', async () => {
    const { world } = await openSite()
    await new Promise<void>((died) => {
      const finish = () => new Promise<void>(() => died())
      buildNetwork(world.admin, ADMIN.projectId, {
        reserve: async () => ({ subnets: [{ cidr: '10.1.0.0/24' }] }),
        finish,
      })
    })
    expect(await collect(listNetworks(world.admin, {}))).toHaveLength(1)
    await settle(world, { retries: true })
    expect(await collect(listNetworks(world.admin, {}))).toEqual([])
  })

  test.each([
    ['network', { cidr: '10.1.0.0/24' }],
    ['floating_pool', { cidr: '203.0.113.0/24' }],
  ])('makes one %s for one idempotency key, even for two requests at once', async (noun, fields) => {
    const { api, world } = await openSite()
    const send = () => api.admin.post(`/services/v1/flat_dhcp/${noun}s`, { [noun]: fields }, { 'Idempotency-Key': 'k' })
    const [first, second] = await Promise.all([send(), send()])
    expect([first.status, second.body, (await send()).body]).toEqual([201, first.body, first.body])
    expect(await collect(listNetworks(world.admin, {}))).toHaveLength(1)
  })
})

test('a project whose networks have no addresses has none for servers', async () => {
  const { project, world } = await openSite()
  await (await project('aa', 'l2_only')).addNetwork()
  await expect(projectNetwork(world.admin, 'aa')).rejects.toMatchObject({ code: 'no_service_network' })
})
