import { expect, test } from 'vitest'
import { createSite, eventually } from './site.ts'

test('a flat_dhcp instance cannot forge its source, and its floating address reaches it by NAT', async () => {
  const site = await createSite()
  const host = await site.host('a', { networks: ['guests', 'others', 'public'], tunnelIp: '192.0.2.1' })
  await host.ip('address add 203.0.113.254/24 dev br-public')
  await host.startAgent()
  const { services } = site.berth.client
  const api = services.of('flat_dhcp')
  await services.associate('admin', 'flat_dhcp')
  const block = { cidr: '10.0.0.0/24', cidr_v6: 'fd00:1::/64', physical_network: 'guests' }
  const guests = await api.networks.create(block)
  const others = await api.networks.create({ cidr: '10.1.0.0/24', physical_network: 'others' })
  const range = { first_address: '203.0.113.10', last_address: '203.0.113.20' }
  await api.floatingPools.create({ cidr: '203.0.113.0/24', physical_network: 'public', ...range })
  const outside = await site.machine('public')
  await outside.ip('address add 203.0.113.100/24 dev eth0')

  /** Each machine answers on a TCP port with the address that the call came from. */
  const mirror = (machine) => machine.start(['socat', 'TCP-LISTEN:7,fork,reuseaddr', 'SYSTEM:echo $SOCAT_PEERADDR'])
  const seenAs = async (from, address) =>
    (await from.must('socat', '-u', `TCP:${address}:7,connect-timeout=2`, '-')).trim()
  const boot = async (network) => {
    const vnic = await api.vnics.create({ network_id: network.id })
    await services.setUp(host.host, [vnic.id])
    const { bridge, tap, mac_address, ip_address, address_v6 } = await services.networkInfo(vnic.id)
    const machine = await site.machine({ host, bridge, tap }, mac_address)
    expect((await machine.dhcp()).ip_address).toBe(ip_address)
    mirror(machine)
    return { ...machine, vnic, ip_address, address_v6, mac_address }
  }
  mirror(outside)
  const [one, two, far] = [await boot(guests), await boot(guests), await boot(others)]
  await eventually(async () => expect(await seenAs(one, two.ip_address)).toBe(one.ip_address))

  // Counted where they would arrive, and with no need of ARP, so that silence on the way back proves nothing.
  await two.must(
    'nft',
    'add table inet t; add chain inet t c { type filter hook input priority 0; }; add rule inet t c icmp type echo-request counter',
  )
  await one.ip(
    `neighbour replace ${two.ip_address} lladdr ${two.mac_address} dev eth0`,
    'address add 10.0.0.250/32 dev eth0',
  )
  const arrived = async (source) => {
    await one.reaches(two.ip_address, '-I', source)
    return Number(/packets (\d+)/.exec(await two.must('nft', 'list', 'ruleset'))[1])
  }
  expect(await arrived('10.0.0.250')).toBe(0)
  expect(await arrived(one.ip_address)).toBe(1)

  const floating = await api.floatingIps.create({ vnic_id: one.vnic.id })
  await eventually(async () => expect(await seenAs(outside, floating.address)).toBe('203.0.113.100'))
  expect(await seenAs(one, '203.0.113.100')).toBe(floating.address)
  expect(await seenAs(two, '203.0.113.100')).toBe('203.0.113.254')
  expect(await seenAs(two, floating.address)).toBe('10.0.0.1')
  expect(await far.reaches(floating.address)).toBe(true)
  expect(await far.reaches(one.ip_address)).toBe(false)

  await eventually(async () => expect(await one.must('ip', '-6', 'route', 'show', 'default')).toContain('via fe80::'))
  await eventually(async () => expect(await one.reaches(two.address_v6)).toBe(true))

  await host.must('nft', 'flush', 'ruleset')
  await eventually(async () => expect(await seenAs(one, '203.0.113.100')).toBe(floating.address))
  expect(await arrived('10.0.0.250')).toBe(1)

  await api.floatingIps.delete(floating.id)
  await eventually(async () => expect(await host.ip('address show dev br-public')).not.toContain(floating.address))
  await site.call('PUT', `/network/v2.0/ports/${one.vnic.port_id}`, { port: { admin_state_up: false } })
  await eventually(async () => expect(await one.reaches(two.ip_address)).toBe(false))
})
