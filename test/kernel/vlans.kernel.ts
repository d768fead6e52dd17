import { expect, test } from 'vitest'
import { createSite, eventually } from '../system/agent/site.ts'
import { arrivals } from '../system/agent/traffic.ts'

test("a VLAN segment carries a guest's packets tagged, and no others", async () => {
  const site = await createSite()
  const { network } = await site.routedNetwork(['rack1'], {}, 100)
  const host = await site.host('a', { networks: ['rack1'] })
  await host.startAgent('--plug-ports')
  const port = await site.create('port', { network_id: network.id, 'binding:host_id': host.host })
  const guest = await site.machine({ host, tap: `tap${port.id.slice(0, 11)}` }, port.mac_address)
  expect((await guest.dhcp()).ip_address).toBe(port.fixed_ips[0].ip_address)

  const trunk = await site.machine('rack1')
  const tagged = await arrivals(trunk, 'vlan id 100 vlan type ip')
  await trunk.ip(
    ...[100, 200].map((id) => `link add link eth0 name v${id} up type vlan id ${id}`),
    ...[
      ['v100', 1],
      ['v200', 252],
      ['eth0', 253],
    ].map(([device, n]) => `address add 10.1.0.${n}/24 dev ${device} metric ${n}`),
  )
  await trunk.must('sysctl', '-qw', 'net.ipv4.conf.all.arp_ignore=1')
  await eventually(async () => expect(await guest.reaches('10.1.0.1')).toBe(true))
  expect(await tagged()).toBeGreaterThan(0)
  expect([await guest.reaches('10.1.0.252'), await guest.reaches('10.1.0.253')]).toEqual([false, false])
})

test('the vlan service keeps each project on its own VLAN, across hosts', async () => {
  const site = await createSite()
  const [a, b] = [await site.host('a', { networks: ['trunk'] }), await site.host('b', { networks: ['trunk'] })]
  for (const host of [a, b]) await host.startAgent()
  const { services } = site.berth.client
  const api = services.of('vlan')
  await services.associate('admin', 'vlan')
  const wiring = { physical_network: 'trunk', gateway_host: a.host }
  const network = await api.networks.create({ cidr: '10.0.0.0/24', vlan: 100, ...wiring })
  async function boot(host) {
    const vnic = await api.vnics.create({ network_id: network.id })
    await services.setUp(host.host, [vnic.id])
    const { bridge, tap, mac_address, ip_address } = await services.networkInfo(vnic.id)
    await eventually(() => host.ip(`link show dev ${bridge}`))
    const machine = await site.machine({ host, bridge, tap }, mac_address)
    expect((await machine.dhcp()).ip_address).toBe(ip_address)
    return { ...machine, ip_address }
  }
  const [one, two] = [await boot(a), await boot(b)]
  const [tagged, bare] = [
    await arrivals(b, 'vlan id 100 vlan type ip', 'up-trunk'),
    await arrivals(b, 'ether type ip', 'up-trunk'),
  ]
  await eventually(async () => expect(await one.reaches(two.ip_address)).toBe(true))
  expect([(await tagged()) > 0, await bare()]).toEqual([true, 0])

  const stranger = await site.machine('trunk')
  await stranger.ip('link add link eth0 name v101 up type vlan id 101', 'address add 10.0.0.250/24 dev v101')
  expect(await stranger.reaches(one.ip_address)).toBe(false)
})
