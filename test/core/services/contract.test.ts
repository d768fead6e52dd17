import { describe, expect, test } from 'vitest'
import { renderFirewall } from '../../../agent/render/firewall.ts'
import { renderInterfaces } from '../../../agent/render/interfaces.ts'
import { renderLibvirtInterface } from '../../../agent/render/libvirt.ts'
import { reader } from '../../support/api.ts'
import { losePort } from '../../support/lost-port.ts'
import { settle } from '../../support/worker.ts'
import { openSite, refused } from './site.ts'

const SERVICES = [
  { service: 'flat', addressed: true, injects: true, nat: false, vpn: false },
  { service: 'flat_dhcp', addressed: true, injects: false, nat: true, vpn: false },
  { service: 'vlan', addressed: true, injects: false, nat: true, vpn: true },
  { service: 'l2_only', addressed: false, injects: false, nat: false, vpn: false },
]

describe.each(SERVICES)('$service', ({ service, addressed, injects, nat, vpn }) => {
  const root = `/services/v1/${service}`
  async function start() {
    const site = await openSite()
    const own = await site.project('aa', service)
    return { ...site, own, networkId: await own.addNetwork() }
  }

  test('takes an instance from the legacy call to a host and back, and leaves nothing', async () => {
    const { own, admin, api, networkId, traces } = await start()
    const [instance] = await own.calls.createLegacyInstances()
    const [id] = instance.vnic_ids
    const [bound] = await own.calls.bind([id])
    expect(bound).toMatchObject({ service, network_id: networkId, instance_id: instance.id, host: null })
    expect(bound.addresses).toHaveLength(addressed ? 1 : 0)
    expect(await own.calls.bind([id])).toEqual([bound])

    await admin.setUp('h1', [id])
    const { port } = (await api.admin.get(`/network/v2.0/ports/${bound.port_id}`)).body
    expect(port).toMatchObject({ mac_address: bound.mac_address, device_id: instance.id, 'binding:host_id': 'h1' })
    const info = await own.calls.networkInfo(id)
    expect(info).toMatchObject({ ip_address: bound.addresses[0] ?? null, requires_file_injection: injects })
    expect(renderInterfaces([info])).toContain(`eth0 inet ${addressed ? (injects ? 'static' : 'dhcp') : 'manual'}`)
    expect(renderFirewall([info])).toContain(`ether saddr ${bound.mac_address}`)
    const [segment] = (await admin.plumbing('h1')).segments
    expect(segment.vnics).toMatchObject([{ id, tap: info.tap, allowed: info.allowed }])
    expect(segment.gateway !== null).toBe(nat)
    expect(renderLibvirtInterface(info)).toContain(`bridge="${segment.bridge}"`)

    await refused(own.calls.deleteInstance(instance.id), 409, 'vnic_in_use', /host h1/)
    await admin.tearDown('h1', [id])
    await admin.tearDown('h1', [id])
    await own.calls.deleteInstance(instance.id)
    expect(await own.ports.list()).toEqual([])
    expect(await traces(id)).toEqual([])
  })

  test('plugs the two VNICs of an instance into different networks', async () => {
    const { own, networkId } = await start()
    const ids = [(await own.calls.defaultVnic()).id, (await own.vnics.create({})).id]
    await own.calls.createInstance({ vnic_ids: ids })
    await refused(own.calls.bind(ids), 409, 'no_service_network', /is not on yet/)
    await refused(own.vnics.plug(ids[1], { network_id: networkId }), 409, 'network_used_twice')
    const second = await own.addNetwork()
    expect((await own.calls.bind(ids)).map((vnic) => vnic.network_id)).toEqual([networkId, second])
    expect(await own.ports.list()).toHaveLength(2)
  })

  test('keeps a port of its own, and its address, while VNICs come and go', async () => {
    const { own } = await start()
    const port = await own.ports.create({})
    const vnic = await own.vnics.create({ port_id: port.id })
    expect(await own.ports.get(port.id)).toMatchObject({ mac_address: vnic.mac_address, addresses: port.addresses })
    await refused(own.vnics.create({ port_id: port.id }), 409, 'port_in_use')
    await refused(own.ports.delete(port.id), 409, 'port_in_use')
    await own.vnics.unplug(vnic.id)
    expect((await own.vnics.create({ port_id: port.id })).addresses).toEqual(port.addresses)
    expect((await own.vnics.plug(vnic.id, { network_id: port.network_id })).mac_address).toBe(vnic.mac_address)
  })

  test('refuses a project that uses another service', async () => {
    const { project, admin } = await start()
    const other = await project('bb', service === 'flat' ? 'vlan' : 'flat')
    for (const noun of ['networks', 'ports', 'vnics']) {
      expect((await other.http.get(`${root}/${noun}`)).body.error).toMatchObject({ status: 403, code: 'wrong_service' })
    }
    await refused(other.calls.of(service).vnics.create({}), 403, 'wrong_service')
    await refused(admin.of(service).ports.create({ project_id: 'bb' }), 403, 'wrong_service')
  })

  test("hides a project's VNICs and ports from others, and lets readers only read", async () => {
    const { own, project, api, networkId } = await start()
    const vnic = await own.vnics.create({ network_id: networkId })
    const free = await own.ports.create({})
    const other = await project('bb', service)
    expect([await other.vnics.list(), await other.ports.list()]).toEqual([[], []])
    await refused(other.vnics.delete(vnic.id), 404, 'vnic_not_found')
    await refused(other.calls.networkInfo(vnic.id), 404, 'vnic_not_found')
    await refused(other.calls.bind([vnic.id]), 404, 'vnic_not_found')
    await refused(other.vnics.create({ port_id: free.id }), 404, 'port_not_found')
    await refused(other.vnics.list({ project_id: 'aa' }), 403, 'forbidden')
    const looking = (await api.client(reader('aa'))).services
    expect(await looking.of(service).vnics.list()).toEqual([vnic])
    await refused(looking.of(service).vnics.delete(vnic.id), 403, 'forbidden')
    await refused(looking.bind([vnic.id]), 403, 'forbidden')
    expect((await api.anonymous.get(`${root}/vnics`)).status).toBe(401)
  })

  test('speaks XML', async () => {
    const { own, networkId } = await start()
    const body = `<vnic><name>a &amp; b</name><network_id>${networkId}</network_id></vnic>`
    const created = await own.http.post(`${root}/vnics`, body, { 'Content-Type': 'application/xml' })
    expect([created.status, created.headers.get('Content-Type')]).toEqual([201, 'application/xml; charset=utf-8'])
    const [vnic] = await own.vnics.list()
    expect(vnic).toMatchObject({ name: 'a & b', network_id: networkId })
    const listed = await own.http.get(`${root}/vnics`, { Accept: 'application/xml' })
    expect(listed.text).toContain(`<vnics><vnic><id>${vnic.id}</id><name>a &#38; b</name>`)
  })

  test.each(['vnic', 'port'])('creates a %s once under one idempotency key', async (noun) => {
    const { own, networkId } = await start()
    const send = (name) =>
      own.http.post(`${root}/${noun}s`, { [noun]: { name, network_id: networkId } }, { 'Idempotency-Key': 'k' })
    const [first, second] = await Promise.all([send('a'), send('a')])
    expect([first.status, second.body]).toEqual([201, first.body])
    expect(await own.ports.list()).toHaveLength(1)
    await own.http.delete(`${root}/${noun}s/${first.body[noun].id}`)
    expect((await send('a')).body).toEqual(first.body)
    expect((await send('b')).body.error.code).toBe('idempotency_key_reused')
  })

  test("leaves nothing dangling when its port is lost and Neutron's API deletes its network", async () => {
    const { own, api, admin, world, networkId, traces } = await start()
    const vnic = await own.vnics.create({ network_id: networkId })
    await own.calls.createInstance({ vnic_ids: [vnic.id] })
    await admin.setUp('h1', [vnic.id])
    expect((await own.http.delete(`/network/v2.0/ports/${vnic.port_id}`)).status).toBe(409)
    await losePort(world.admin, vnic.port_id)
    expect((await api.admin.delete(`/network/v2.0/networks/${networkId}`)).status).toBe(204)
    for (const _ of ['at once', 'when the changes have been delivered']) {
      expect(await own.vnics.get(vnic.id)).toMatchObject({ port_id: null, addresses: [] })
      expect(await own.networks.list()).toEqual([])
      expect(await admin.plumbing('h1')).toMatchObject({ segments: [], blocked_taps: [`tap${vnic.id.slice(0, 11)}`] })
      await settle(world)
    }
    expect([...(await traces(networkId)), ...(await traces(vnic.port_id))]).toEqual([])
  })

  test('has floating addresses and a VPN only if it says so', async () => {
    const { own } = await start()
    expect((await own.http.get(`${root}/floating_ips`)).status).toBe(nat ? 200 : 404)
    expect((await own.calls.vpn('aa')) !== null).toBe(vpn)
  })
})

test('three projects use the three services at once on one host', async () => {
  const { project, admin } = await openSite()
  const projects = [await project('aa', 'flat'), await project('bb', 'flat_dhcp'), await project('cc')]
  await Promise.all(projects.slice(0, 2).map((each) => each.addNetwork()))
  await Promise.all(
    projects.map(async ({ calls }) => {
      const made = await calls.createLegacyInstances({ count: 2 })
      await admin.setUp(
        'h1',
        made.flatMap((instance) => instance.vnic_ids),
      )
    }),
  )
  const { segments } = await admin.plumbing('h1')
  expect(Object.fromEntries(segments.map((each) => [each.service, each.vnics.map((vnic) => vnic.project_id)]))).toEqual(
    {
      flat: ['aa', 'aa'],
      flat_dhcp: ['bb', 'bb'],
      vlan: ['cc', 'cc'],
    },
  )
  expect(new Set(segments.map((each) => each.bridge)).size).toBe(3)
})
