import { expect, test } from 'vitest'
import { deleteHost, reportHost, updateHost } from '../../../../core/hosts/reports.ts'
import { updateNetwork } from '../../../../core/network/networks.ts'
import { createPort, deletePort, updatePort } from '../../../../core/network/ports/ports.ts'
import { updateSubnet } from '../../../../core/network/subnets/subnets.ts'
import { openApi } from '../../../support/api.ts'
import { follow, fullRead } from '../../../support/follow.ts'
import { plainNetwork } from '../../../support/network.ts'
import { createServicePools, createSite, flatBackend, idsOf, managedBackend, SERVICE } from '../../../support/shares.ts'
import { settle } from '../../../support/worker.ts'
import { createWorld } from '../../../support/world.ts'
import { openSite } from '../../services/site.ts'
import { dhcpHost, PROJECT, routed } from '../site.ts'

/** Gives a function that makes a change, and checks that the host sees one and ends where a full read does. */
async function following(world, name: string) {
  const api = openApi(world)
  const [host, client] = [follow(api, name), await api.client()]
  await settle(world)
  await host.sync()
  return async (change: () => Promise<unknown>) => {
    const before = host.desired()
    const result = await change()
    await settle(world)
    await host.sync()
    expect(host.desired()).toEqual(await fullRead(client, name))
    expect(host.desired()).not.toEqual(before)
    return result
  }
}

test('a DHCP host follows its servers, their subnets and their leases', async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const after = await following(world, 'h1')
  const network = await after(() => routed(world, 2))
  const port = await after(() => createPort(world.admin, { networkId: network.id, projectId: PROJECT, host: 'h1' }))
  await after(() => updatePort(world.admin, port.id, { deviceId: 'other' }))
  await after(() => updateSubnet(world.admin, network.subnetIds[0], { dnsServers: ['192.0.2.53'] }))
  await after(() => network.subnet('10.9.0.0/24', { segmentId: network.segmentIds[1] }))
  await after(() => updateNetwork(world.admin, network.id, { mtu: 1400 }))
  await after(async () =>
    (await openApi(world).client()).config.apply('[dhcp]\nmetadata_upstream = http://nova.example\n'),
  )
  await after(() => deletePort(world.admin, port.id))
  await after(() => dhcpHost(world, 'h1', ['rack1', 'rack2']))
  await after(() => updateHost(world.admin, 'h1', { enabled: false }))
})

test('a host with a tunnel to plug follows its peers', async () => {
  const world = await createWorld()
  const peer = (name, tunnelIp, more = {}) =>
    reportHost(world.admin, name, { tunnelTypes: ['vxlan'], tunnelIp, ...more })
  await peer('h1', '192.0.2.1', { dhcp: true })
  await peer('h2', '192.0.2.2')
  const after = await following(world, 'h1')
  await after(() => plainNetwork(world.admin, '10.0.0.0/24', { dhcp: true }))
  await after(() => peer('h3', '192.0.2.3'))
  await after(() => peer('h3', '192.0.2.33'))
  await after(() => peer('h3', '192.0.2.33', { tunnelTypes: ['gre'] }))
  await after(() => deleteHost(world.admin, 'h2'))
})

test('a compute host follows its VNICs, gateways and floating addresses', async () => {
  const { world, admin, project } = await openSite()
  const own = await project('aa', 'flat_dhcp')
  await admin.of('flat_dhcp').floatingPools.create({ cidr: '203.0.113.0/24', physical_network: 'public' })
  const after = await following(world, 'h1')
  const guest = async () => {
    const vnic = await own.vnics.create({ network_id: await own.addNetwork() })
    await admin.setUp('h1', [vnic.id])
    return vnic
  }
  const [one, two] = [await after(guest), await after(guest)]
  const floating = await after(() => own.floatingIps.create({ vnic_id: one.id }))
  await after(() => own.floatingIps.update(floating.id, { vnic_id: two.id }))
  await after(() => updatePort(world.admin, one.port_id, { adminStateUp: false }))
  await after(() => reportHost(world.admin, 'h1', { bridgeMappings: { physnet1: 'br1', public: 'br-ex' } }))
  await after(() => own.floatingIps.delete(floating.id))
  await after(() => admin.tearDown('h1', [two.id]))
})

test('a storage host follows its servers, forwarders and exports', async () => {
  const ganesha = { driver: 'ganesha', host: 's1' }
  const site = await createSite({
    alpha: flatBackend({ ...ganesha, availability_zone: 'az1' }),
    beta: managedBackend({ ...ganesha, availability_zone: 'az2', network_helper: 'routed' }),
    routed: SERVICE,
  })
  const { world } = site
  await createServicePools(world.admin)
  await reportHost(world.admin, 's1', { bridgeMappings: { front: 'br0' }, tunnelTypes: ['vxlan'] })
  const after = await following(world, 's1')
  for (const [n, zone] of ['az1', 'az2'].entries()) {
    const network = await site.network(idsOf((await plainNetwork(site.as(), `10.${n}.0.0/24`)).subnet))
    for (const name of ['one', 'two']) await after(() => site.share(network, { zone, name }))
  }
})
