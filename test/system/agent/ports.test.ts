import { expect, test } from 'vitest'
import { createSite, eventually, type Host } from './site.ts'
import { connection, expectTraffic, ping, serve, tcp } from './traffic.ts'

async function twoRacks() {
  const site = await createSite()
  const { network, subnets } = await site.routedNetwork(['rack1', 'rack2'], { dns_domain: 'dc.example.' })
  await site.router({ rack1: ['10.1.0.1/24'], rack2: ['10.2.0.1/24'] })
  const [a, b] = [await site.host('a', { networks: ['rack1'] }), await site.host('b', { networks: ['rack2'] })]
  for (const host of [a, b]) await host.startAgent('--plug-ports')
  const show = async (id: string) => (await site.call('GET', `/network/v2.0/ports/${id}`)).port
  const change = async (id: string, port: object) =>
    (await site.call('PUT', `/network/v2.0/ports/${id}`, { port })).port

  /** Makes the port's tap, as a hypervisor would. */
  async function start(host: Host, port) {
    const machine = await site.machine({ host, tap: `tap${port.id.slice(0, 11)}` }, port.mac_address)
    await eventually(async () => expect((await show(port.id)).status).toBe('ACTIVE'))
    const lease = await machine.dhcp()
    expect(lease.ip_address).toBe(port.fixed_ips[0].ip_address)
    return { ...machine, id: port.id, address: lease.ip_address, lease }
  }
  const boot = async (host: Host, fields: object) =>
    start(host, await site.create('port', { network_id: network.id, 'binding:host_id': host.host, ...fields }))
  return { site, subnets, a, b, show, change, start, boot }
}

test('security groups hold across racks, and follow their members', async () => {
  const { site, subnets, a, b, change, start, boot } = await twoRacks()
  const [web, clients] = [await site.create('security_group', {}), await site.create('security_group', {})]
  const allow = (port: number, remote: object) =>
    site.create('security_group_rule', {
      ...{ security_group_id: web.id, direction: 'ingress', protocol: 'tcp' },
      ...{ port_range_min: port, port_range_max: port, ...remote },
    })
  const server = await boot(a, { security_groups: [web.id] })
  const [member, other] = [await boot(b, { security_groups: [clients.id] }), await boot(b, {})]
  await serve(server, 22, 81, 83)
  await allow(22, { remote_group_id: clients.id })
  const byPrefix = await allow(81, { remote_ip_prefix: `${other.address}/32` })
  const to = (from, port: number, address = server.address) => tcp(from, address, port)
  await eventually(() =>
    expectTraffic({
      passes: { member: to(member, 22), prefix: to(other, 81) },
      stopped: {
        stranger: to(other, 22),
        source: to(member, 81),
        port: to(member, 83),
        ping: ping(member, server.address),
      },
    }),
  )

  const [ofMember, ofRule] = [await connection(member, server.address, 22), await connection(other, server.address, 81)]
  await change(member.id, { security_groups: [web.id] })
  await change(other.id, { security_groups: [clients.id] })
  await site.call('DELETE', `/network/v2.0/security-group-rules/${byPrefix.id}`)
  await eventually(() =>
    expectTraffic({ passes: { joined: to(other, 22) }, stopped: { left: to(member, 22), removed: to(other, 81) } }),
  )
  await Promise.all([ofMember.silent(), ofRule.silent()])

  // Each changes racks, and so its address.
  const move = async (machine, host: Host, subnet) => {
    await machine.ip('link delete eth0')
    return start(
      host,
      await change(machine.id, { 'binding:host_id': host.host, fixed_ips: [{ subnet_id: subnet.id }] }),
    )
  }
  const [movedServer, movedClient] = [await move(server, b, subnets[1]), await move(other, a, subnets[0])]
  await serve(movedServer, 22, 81)
  const { address } = movedServer
  await eventually(() =>
    expectTraffic({
      passes: { member: to(movedClient, 22, address) },
      stopped: { stranger: to(member, 22, address), port: to(movedClient, 81, address) },
    }),
  )
})

test('a port gets its name by DHCP, and is DOWN while its tap is gone or it is disabled', async () => {
  const { a, show, change, boot } = await twoRacks()
  const [named, own] = [await boot(a, { dns_name: 'ignore' }), await boot(a, { dns_domain: 'team.example.' })]
  expect(named.lease).toMatchObject({ host_name: 'ignore', domain_name: 'dc.example' })
  expect([own.lease.host_name, own.lease.domain_name]).toEqual([undefined, 'team.example'])
  await eventually(async () => expect(await named.reaches(own.address)).toBe(true))

  await change(own.id, { admin_state_up: false })
  await eventually(async () => expect(await named.reaches(own.address)).toBe(false))
  await named.ip('link delete eth0')
  for (const { id } of [named, own]) await eventually(async () => expect((await show(id)).status).toBe('DOWN'))
})
